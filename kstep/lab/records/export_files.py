"""An export on disk: its tables, a codebook, and a manifest that can prove it complete."""

import json
import platform
from collections.abc import Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any

from kstep import Refusal, __version__, catalogue
from kstep.lab.records import codebook, spreadsheets
from kstep.tables import SCHEMA_VERSION, Table

MANIFEST = "manifest.json"
Tables = dict[str, list[list[Any]]]


def manifest_of(folder: Path) -> dict[str, Any]:
    path = folder / MANIFEST
    try:
        return json.loads(path.read_text(encoding="utf-8")) if path.exists() else {}
    except ValueError as error:
        raise Refusal(f"{path} is damaged: {error}") from None


def check_not_older(out: Path, tables: Tables, progress: dict[str, int], *, backup: bool) -> None:
    """`progress` is how far each session has got. A `backup` must also have as many rows."""
    earlier = manifest_of(out)
    then = earlier.get("progress", {})
    behind = any(steps < then.get(session, 0) for session, steps in progress.items())
    rows = {f"{name}.csv": len(table) - 1 for name, table in tables.items()}
    shorter = any(rows.get(name, 0) < count for name, count in earlier.get("rows", {}).items())
    if behind or (backup and shorter):
        raise Refusal(f"{out} holds a newer export, which this would erase; give another --out")


def save(
    out: Path,
    tables: Tables,
    human_sessions: set[str],
    declared: Mapping[str, Table] | None = None,
    **details: object,
) -> None:
    """`declared` gives the codebook, and is by default the catalogue's. `details` go into the
    manifest."""
    declared = declared or catalogue.tables()
    out.mkdir(parents=True, exist_ok=True)
    earlier = manifest_of(out)
    if lost := set(earlier.get("human_sessions", ())) - human_sessions:
        raise Refusal(
            f"{out} holds session {min(lost)}, which this would erase; use another folder"
        )
    for name, rows in tables.items():
        spreadsheets.write(out / f"{name}.csv", rows)
    for path in out.glob("*.csv"):
        if path.name in earlier.get("rows", ()) and path.stem not in tables:
            path.unlink()  # or it would be read as part of this export
    headers = {name: rows[0] for name, rows in tables.items()}
    spreadsheets.write(out / "codebook.csv", codebook.rows(headers, declared))
    (out / "codebook.md").write_text(codebook.markdown(headers, declared), encoding="utf-8")
    contents = {
        "schema_version": SCHEMA_VERSION,
        "versions": {
            "kstep": __version__,
            "otree": version("otree"),
            "python": platform.python_version(),
        },
        "rows": {f"{name}.csv": len(rows) - 1 for name, rows in tables.items()},
        "human_sessions": sorted(human_sessions),
        "study": str(Path.cwd()) if human_sessions else "",  # where `kstep pay` looks first
        **details,
    }
    (out / MANIFEST).write_text(json.dumps(contents, indent=2) + "\n", encoding="utf-8")
