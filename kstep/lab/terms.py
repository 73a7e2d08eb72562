"""The part of the instructions that follows the game's rules: company, pay and absence."""

from typing import Any

from kstep.lab.internals import templates, text
from kstep.lab.internals.sessions import app_module


def terms(context: Any) -> str:
    """A filter for `kstep/reminder.html`, so that it repeats the instructions word for word."""
    from kstep.lab.pages import InstructionsPage

    player = context["player"]
    for page in app_module(player.app).page_sequence:
        if issubclass(page, InstructionsPage):
            name = page.template_name or f"{player.app}/{page.__name__}.html"
            return templates.render_block(name, "terms", context, page.vars_for_template(player))
    return ""


text.add_filter(terms)
