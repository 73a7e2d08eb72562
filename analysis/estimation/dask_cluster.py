"""Points joblib at a Dask cluster."""

import contextlib
import inspect
import logging
import signal
from collections.abc import Iterator
from typing import Any

import joblib

from kstep import Refusal, __version__, catalogue

PATIENCE = 10  # seconds for the scheduler to answer


@contextlib.contextmanager
def connected(cluster: Any, cores: int | None) -> Iterator[None]:
    try:
        from distributed import Client, LocalCluster
    except ImportError:
        raise Refusal(
            "a cluster needs Dask, which cannot share an environment with oTree; install kstep "
            "in another, and there run: pip uninstall -y otree && pip install distributed"
        ) from None
    with contextlib.ExitStack() as stack:
        if isinstance(cluster, Client):
            client = cluster
        elif cluster == "local":
            local = LocalCluster(
                n_workers=cores or joblib.cpu_count(),
                threads_per_worker=1,
                host="127.0.0.1",
                dashboard_address=None,
                silence_logs=logging.CRITICAL,
            )
            client = stack.enter_context(Client(stack.enter_context(local)))
            client.run(leave_interrupts_to_us)
        else:
            try:
                client = stack.enter_context(Client(cluster, timeout=PATIENCE))
            except (OSError, ValueError) as error:
                raise Refusal(f"no Dask scheduler answers at {cluster}: {error}") from None
        check_workers(client)
        with joblib.parallel_config("dask", client=client):
            yield


def leave_interrupts_to_us() -> None:
    """Or each local worker would answer Ctrl-C with a traceback."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)


def check_workers(client: Any) -> None:
    """Workers that join later, as from a batch queue, are waited for but not checked."""

    def installed() -> str:  # nested, so that it is sent whole to a worker without kstep
        try:
            from kstep import __version__ as there
        except ImportError:
            return "no kstep"
        return f"kstep {there}"

    for worker, found in client.run(installed).items():
        if found != f"kstep {__version__}":
            raise Refusal(f"the worker {worker} has {found}; install kstep {__version__} there")
    ours = extension_sources()
    for worker, found in client.run(extension_sources).items():
        if ours and found != ours:
            raise Refusal(f"the worker {worker} lacks your extensions; start it in the study")


def extension_sources() -> list[str]:
    return [inspect.getsource(module) for module in catalogue.extensions()]
