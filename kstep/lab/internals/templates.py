"""Showing one block of another template, which oTree's `include` cannot do."""

from typing import Any

from otree.templating.context import Context
from otree.templating.loader import ibis_loader


def render_block(name: str, block: str, outer: Any, variables: dict[str, Any]) -> str:
    """`outer` is the `context` of the page that shows it. Empty if there is no such block."""
    template = ibis_loader.load(name)
    context = Context(variables, template)
    context.data.stack[2:2] = outer.data.stack[2:]  # beneath its own variables
    return "".join(node.render(context) for node in template.block_registry.get(block, [])[:1])
