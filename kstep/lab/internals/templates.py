"""What kstep adds to oTree's templates."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from otree.templating import filters
from otree.templating.context import Context
from otree.templating.loader import FileLoader, ibis_loader

from kstep import shipped

otree_find = FileLoader.search_template


def find(loader: Any, template: str) -> Path:
    name = f"_templates/{template}"
    return (
        shipped.in_use(Path(), name) if name in shipped.shared() else otree_find(loader, template)
    )


def add_filter(function: Callable[..., str]) -> None:
    filters.register(function)


def render_block(name: str, block: str, outer: Any, variables: dict[str, Any]) -> str:
    """One block of another template, or nothing if it has none. `outer` is the page's `context`."""
    template = ibis_loader.load(name)
    context = Context(variables, template)
    context.data.stack[2:2] = outer.data.stack[2:]  # beneath its own variables
    return "".join(node.render(context) for node in template.block_registry.get(block, [])[:1])
