"""Simulated people play every game, side by side, and the report is built from their tables."""

import csv
import os
import sys
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import analysis
from analysis.output.progress import track
from kstep import Refusal
from kstep.lab.records import export_files
from kstep_cli import study

PROMPTED = "prompted tau=1.5 shift=1"
LEARNING = "ewa delta=0.8 phi=0.7 kappa=0.2 precision=0.2"
# (session config, participants, changed settings)
SESSIONS: list[tuple[str, int, dict[str, Any]]] = [
    ("matrix_games", 40, {"covered": True}),
    ("entry_game", 40, {}),
    ("beauty_contest", 120, {"group_size": 20, "belief_share": 0.5, "bot_model": PROMPTED}),
    ("risky_choice", 30, {}),
    ("cursor_bargaining", 24, {"rounds": 60, "paid_rounds": 9}),
    ("shrinking_pie", 30, {}),
    ("crowd_advice", 30, {"rounds": 7, "chain_length": 6}),
    ("alternating_offers", 24, {"rounds": 4}),
    ("beauty_contest", 60, {"group_size": 20}),
    ("beauty_contest", 16, {"group_size": 8, "rounds": 8, "bot_model": LEARNING}),
]


def run(out: Path) -> None:
    with study.fresh() as folder, ThreadPoolExecutor(os.cpu_count()) as pool:

        def play(seed: int) -> Path:
            config, participants, changes = SESSIONS[seed - 1]
            session = {"config": config, "participants": participants, "changes": changes}
            part = folder / "parts" / str(seed)
            if study.run(folder, "simulate", **session, seed=seed, out=part):
                raise Refusal(f"the simulated {config} session failed")
            return part

        playing = [pool.submit(play, seed) for seed in range(1, len(SESSIONS) + 1)]
        parts = [session.result() for session in track(playing, "Simulated people are playing")]
        export_files.save(out, merged(parts), human_sessions=set())
    print(f"Wrote {analysis.report([out], out / 'report.html')}", file=sys.stderr)


def merged(parts: list[Path]) -> export_files.Tables:
    records: defaultdict[str, list[dict[str, str]]] = defaultdict(list)
    for part in parts:
        for name in export_files.manifest_of(part)["rows"]:
            with (part / name).open(encoding="utf-8", newline="") as file:
                records[Path(name).stem] += csv.DictReader(file)
    tables: export_files.Tables = {}
    for name, rows in records.items():
        header = list({column: None for row in rows for column in row})
        tables[name] = [header, *([row.get(column) for column in header] for row in rows)]
    return tables
