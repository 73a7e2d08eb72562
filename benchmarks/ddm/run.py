"""Time the drift-diffusion model beside its peers, in CPU time on one thread.

python benchmarks/ddm/run.py density|fit|sample|sizes [--hssm|--pyddm|--wfpt PYTHON]

Each PYTHON is the interpreter of an environment that holds that peer. Without it, kstep runs alone.
"""

import argparse
import json
import os
import statistics
import subprocess
import tempfile
import time
import timeit
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import tasks
from threadpoolctl import threadpool_limits

from analysis import DriftDiffusion
from analysis.diffusion.theory import wiener

SEEDS = range(1, 6)
# The two that did best at one seed, and then the rest, which are run at that seed only.
HSSM_BEST = [("nutpie-numba", "mixed"), ("nutpie-jax", "mixed")]
HSSM_OTHERS = [("nutpie-numba", "centred"), ("nutpie-numba", "non-centred"), ("numpyro", "mixed")]
ONE_THREAD = {
    **dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMBA_NUM_THREADS"), "1"),
    "XLA_FLAGS": "--xla_cpu_multi_thread_eigen=false intra_op_parallelism_threads=1",
}


def peer(python: str, name: str, table: pd.DataFrame, *words: Any) -> dict[str, Any]:
    """`FILE` among the words stands for the table."""
    with tempfile.TemporaryDirectory() as folder:
        table.to_csv(file := Path(folder, "trials.csv"), index=False)
        script = Path(__file__).with_name(f"peer_{name}.py")
        command = [python, script, *(file if word == "FILE" else str(word) for word in words)]
        done = subprocess.run(command, env=os.environ | ONE_THREAD, capture_output=True, check=True)
    return json.loads(done.stdout.splitlines()[-1])


def fastest(work: Callable[[], Any], number: int = 1, repeat: int = 20) -> float:
    work()
    return min(timeit.repeat(work, timer=time.process_time, number=number, repeat=repeat)) / number


def density(args: argparse.Namespace) -> None:
    table = tasks.pooled()
    t, upper, drift = (
        table.rt.to_numpy(),
        table.accepted.to_numpy(),
        0.03 * table.surplus.to_numpy(),
    )
    boundary, start = np.full(len(t), 2.2), np.full(len(t), 0.5)
    ours = fastest(lambda: wiener.log_density(t, upper, drift, boundary, start), 10) / len(t) * 1e9
    print(f"kstep: {ours:.1f} ns a trial")
    for mode, theirs in (
        peer(args.hssm, "hssm", table, "density", "FILE") if args.hssm else {}
    ).items():
        print(f"HSSM, {mode}: {theirs:,.0f} ns, {theirs / ours:.0f} times kstep's")


def fit(args: argparse.Namespace) -> None:
    table, model = tasks.pooled().drop(columns="participant"), DriftDiffusion(contaminants=0.02)
    ours = fastest(lambda: model.fit(table, intervals=False))
    print(f"kstep: {ours * 1e3:.1f} ms, log-likelihood {model.fit(table).loglik:.3f}")
    print(f"kstep, with intervals: {fastest(lambda: model.fit(table)) * 1e3:.1f} ms")
    for name in ("wfpt", "pyddm"):
        if python := getattr(args, name):
            theirs = peer(python, name, table, "FILE")
            print(
                f"{name}: {theirs['seconds']:.3f} s, {theirs['seconds'] / ours:,.0f} times kstep's,"
                f" log-likelihood {theirs['loglik']:.3f}"
            )


def sample(args: argparse.Namespace) -> None:
    """One chain of 400 warm-up and 1,000 kept draws. kstep's time includes its approximation."""
    from analysis.diffusion.hierarchical import Problem
    from analysis.estimation.sampling import ATTEMPTS, array_stats, nuts

    table, model = tasks.hierarchical(), DriftDiffusion(contaminants=0.05)
    settings = {"chains": 1, "tune": 400, "draws": 1000, "target_accept": ATTEMPTS[0][1]}

    def ours(seed: int) -> dict[str, Any]:
        began = time.process_time()
        problem = Problem.of(table, model.options, model.fixed)
        points, stats = nuts(
            problem.log_density(),
            problem.centre,
            problem.spread,
            seed,
            progress_bar=False,
            **settings,
        )
        values = problem.quantities(points[0])
        return {
            "seconds": time.process_time() - began,
            "ess": float(np.min(array_stats.ess(values.T[:, None], method="bulk"))),
            "divergences": int(stats["diverging"].sum()),
            "means": values[:, :10].mean(axis=0).round(3).tolist(),
        }

    def show(name: str, runs: list[dict[str, Any]]) -> None:
        rate = statistics.median(run["ess"] / run["seconds"] for run in runs)
        print(
            f"{name}: median of {len(runs)}, {rate:.2f} ESS a second", *runs, sep="\n  ", flush=True
        )

    ours(0)  # loads the compiled code
    show("kstep", [ours(seed) for seed in SEEDS])
    for setup in HSSM_BEST + HSSM_OTHERS if args.hssm else []:
        seeds = SEEDS if setup in HSSM_BEST else SEEDS[:1]
        runs = [peer(args.hssm, "hssm", table, "sample", "FILE", *setup, seed) for seed in seeds]
        show(f"HSSM, {', '.join(setup)}", runs)


def sizes(_: argparse.Namespace) -> None:
    """The default fit, with its intervals, and a simulation from it."""
    for trials in (200, 2000, 20_000, 200_000):
        table = tasks.pooled(trials).assign(participant=np.arange(trials) % 40)
        fitting = fastest(partial(DriftDiffusion().fit, table), repeat=2)
        simulating = fastest(DriftDiffusion().fit(table).simulate, repeat=2)
        print(
            f"{trials:>7,} trials: fit {fitting * 1e3:,.0f} ms, simulate {simulating * 1e3:.1f} ms"
        )


if __name__ == "__main__":
    TASKS = {task.__name__: task for task in (density, fit, sample, sizes)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", choices=TASKS)
    for name in ("hssm", "pyddm", "wfpt"):
        parser.add_argument(f"--{name}", metavar="PYTHON")
    arguments = parser.parse_args()
    with threadpool_limits(1):
        TASKS[arguments.task](arguments)
