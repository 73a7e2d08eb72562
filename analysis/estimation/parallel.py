"""Independent tasks on every core or on a cluster, resumed after an interruption.

Each task carries its own seed and gets one thread, so where it runs changes nothing.
"""

import contextlib
import os
import signal
import sys
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypeVar

from analysis.output.progress import track
from kstep import Refusal, catalogue

if TYPE_CHECKING:
    from analysis.estimation.journal import Journal

T = TypeVar("T")
Task = tuple[Any, ...]
Backend = Literal["auto", "threading", "loky", "sequential"]
STARTED = time.time()
START_UP = 2.5  # seconds that a new process needs to import the numerical libraries


@dataclass
class Machines:
    cores: int = -1  # as joblib counts them: -1 is all
    cluster: bool = False
    journals: "list[Journal]" = field(default_factory=list)


MACHINES: ContextVar[Machines | None] = ContextVar("machines", default=None)
IN_TASK = ContextVar("in_task", default=False)


@contextlib.contextmanager
def computing(cores: int | None = None, cluster: Any = None) -> Iterator[None]:
    """Says where the work inside runs. Finished parts are kept until all of it has succeeded.

    Args:
        cores: How many to use; by default, all.
        cluster: A Dask scheduler's address, "local", or a Client.

    Example:
        >>> with analysis.computing(cores=2):
        ...     analysis.compare(None, table)
    """
    if cores is not None and cores < 1:
        raise Refusal(f"cores must be 1 or more, not {cores}")
    with contextlib.ExitStack() as stack:
        if cluster:
            from analysis.estimation.dask_cluster import connected

            stack.enter_context(connected(cluster, cores))
        machines = Machines(-1 if cluster else cores or -1, bool(cluster))
        stack.callback(MACHINES.reset, MACHINES.set(machines))
        yield
    for journal in machines.journals:
        journal.discard()


def in_parallel(
    function: Callable[..., T],
    tasks: Iterable[Task],
    description: str = "",
    using: Backend = "auto",
) -> list[T]:
    """`function(*task)` for each task, in order.

    By default, processes are started only once the work is seen to repay them. Say "threading"
    if `function` releases the GIL, or "loky" to start processes at once. A cluster overrides both.
    """
    tasks = list(tasks)
    if IN_TASK.get() or len(tasks) < 2:
        return [function(*task) for task in tasks]
    from analysis.estimation.journal import Journal
    from analysis.estimation.search import thread_pools

    machines, journal = MACHINES.get(), Journal((function, tasks), STARTED)
    results = journal.earlier()
    if results:
        print(f"Resuming: {len(results):,} of {len(tasks):,} tasks were done.", file=sys.stderr)
    waiting = [(index, task) for index, task in enumerate(tasks) if index not in results]
    finished = perform(function, deque(waiting), using, machines or Machines())
    shown = track(waiting, description) if description else waiting
    try:
        with thread_pools().limit(limits=1), contextlib.closing(finished):
            for _, (index, result) in zip(shown, finished, strict=True):
                results[index] = result
                journal.add(index, result)
    except KeyboardInterrupt:
        if journal.folder.exists():
            print("Interrupted. Run the same again to go on from here.", file=sys.stderr)
        raise
    if machines:
        machines.journals.append(journal)
    else:
        journal.discard()
    return [results[index] for index in range(len(tasks))]


def perform(
    function: Callable[..., T], waiting: deque[tuple[int, Task]], using: Backend, machines: Machines
) -> Generator[tuple[int, T], None, None]:
    """Each task's number and result, as it finishes."""
    if using == "auto" and not machines.cluster:
        seconds: list[float] = []
        while waiting and not worth_processes(seconds, len(waiting)):
            began = time.process_time()  # on a busy machine, processes start slowly too
            yield numbered(function, *waiting.popleft())
            seconds.append(time.process_time() - began)
    if waiting:
        from joblib import Parallel, delayed

        backend = None if machines.cluster else "loky" if using == "auto" else using
        start = {"initializer": start_worker, "initargs": (Path.cwd(),)}
        pool = Parallel(machines.cores, backend, return_as="generator_unordered", **start)
        yield from pool(delayed(numbered)(function, *task) for task in waiting)


def start_worker(folder: Path) -> None:
    """joblib starts new workers when `folder` changes, so each has the caller's study."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # or each would answer Ctrl-C with a traceback
    os.chdir(folder)
    catalogue.extensions()


def worth_processes(seconds: list[float], left: int) -> bool:
    """Whether even two would finish sooner. The first task also pays for imports and compiling."""
    if not seconds or left < 2:
        return False
    warm = seconds[1:] or [seconds[0] - 2 * START_UP]
    return sum(warm) > 0.2 and sum(warm) / len(warm) * left / 2 > START_UP


def numbered(function: Callable[..., T], index: int, task: Task) -> tuple[int, T]:
    token = IN_TASK.set(True)
    try:
        return index, function(*task)
    finally:
        IN_TASK.reset(token)
