"""Time logit QRE beside pygambit, on the same simulated games, and check that the answers agree.

python benchmarks/qre/run.py PYTHON_WITH_PYGAMBIT_AND_SCIPY
"""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import analysis
from analysis.games.theory.bimatrix import Bimatrix
from analysis.games.theory.equilibria import Branch

# What to do, the games' size, how many, and the precision at which people play them.
TASKS = (
    ("solve", 2, 2416, 0.1),
    ("solve", 2, 2416, 1.0),
    ("fit", 2, 2416, 0.1),
    ("solve", 3, 200, 0.3),
    ("solve", 5, 200, 0.3),
    ("solve", 9, 200, 0.3),
    ("fit from matrices", 2, 1, 0.1),
    ("fit from matrices", 3, 1, 0.1),
    ("fit from matrices", 5, 1, 0.1),
    ("fit", 3, 1, 0.1),
    ("fit", 5, 1, 0.1),
    ("fit", 3, 20, 0.1),
)


def simulate(size: int, count: int, precision: float) -> dict[str, Any]:
    """Payoffs from 1 to a ceiling that differs by game, and 40 choices in each role."""
    rng = np.random.default_rng(size)
    own, other = rng.integers(1, rng.integers(10, 51, (count, 1, 1)) + 1, (2, count, size, size))
    shares = Branch(Bimatrix.of(own, other)).at(precision).transpose(2, 0, 1)
    return {
        "own": own,
        "other": other,
        "counts": rng.multinomial(40, shares),
        "precision": precision,
    }


def as_table(own: np.ndarray, other: np.ndarray, counts: np.ndarray) -> pd.DataFrame:
    columns = {"game": np.tile(np.arange(len(own)), 2)}
    for name, mine, theirs in (("own", own, other), ("other", other, own)):
        for i, j in np.ndindex(own.shape[1:]):
            columns[f"{name}_{i + 1}{j + 1}"] = np.r_[mine[:, i, j], theirs[:, j, i]]
    chosen = {f"count_{i}": both.ravel() for i, both in enumerate(counts.T, 1)}
    return pd.DataFrame(columns | chosen)


def fastest(work: Callable[[], Any]) -> tuple[float, Any]:
    answer, times = work(), [0.0]
    while sum(times) < 1:
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times[1:]), answer


def measure(peer: str, task: str, size: int, count: int, precision: float) -> str:
    games = simulate(size, count, precision)
    with tempfile.TemporaryDirectory() as folder:
        np.savez(file := Path(folder) / "games.npz", **games)
        script = Path(__file__).with_name("peer_gambit.py")
        command = [peer, str(script), task.split()[0], str(file)]
        theirs = json.loads(subprocess.check_output(command, timeout=120))
    own, other = games["own"], games["other"]
    if task == "solve":
        seconds, shares = fastest(lambda: Branch(Bimatrix.of(own, other)).at(precision))
        gaps = np.abs(shares.transpose(2, 0, 1) - theirs["answer"]).max(axis=(1, 2))
        agreement = f"{(gaps < 1e-6).sum():,} of {count:,} within 1e-6"
        task = f"solve at {precision}"
    elif task == "fit from matrices":
        seconds, one = fastest(lambda: analysis.qre_of_game(own[0], other[0], *games["counts"][0]))
        agreement = f"{one.precision:.5f} and {theirs['answer']:.5f}"
    else:
        table = as_table(own, other, games["counts"])
        seconds, fit = fastest(lambda: analysis.QRE().fit(table, intervals=False))
        agreement = f"{fit.params['precision']:.5f} and {theirs['answer']:.5f}"
    return (
        f"| {task} | {count:,} of {size}x{size} | {theirs['seconds'] * 1000:,.1f} | "
        f"{seconds * 1000:,.2f} | {theirs['seconds'] / seconds:,.1f} | {agreement} |"
    )


if __name__ == "__main__":
    print("| Task | Games | pygambit (ms) | kstep (ms) | Ratio | Answers |\n" + "|---" * 6 + "|")
    for job in TASKS:
        print(measure(sys.argv[1], *job), flush=True)
