"""A progress bar on stderr, for work that someone is waiting on."""

import sys
from collections.abc import Iterable, Sequence
from typing import TypeVar

T = TypeVar("T")


def track(items: Sequence[T], description: str) -> Iterable[T]:
    if not sys.stderr.isatty():
        return items
    from rich import progress
    from rich.console import Console
    from rich.markup import escape

    return progress.track(items, escape(description), console=Console(stderr=True), transient=True)
