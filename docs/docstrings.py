"""A Griffe extension, so that the Python reference shows what `help` shows."""

import inspect
import re
from pkgutil import resolve_name
from typing import Any

import griffe

from kstep import catalogue

BASES = [f"kstep.games.settings:{kind}Settings" for kind in ("Game", "Decision", "Group")]
# Their keywords, and the help on a model's options, exist only once they are imported.
IMPORTED = {
    place.replace(":", ".")
    for place in (*BASES, *catalogue.GAMES.built_in.values(), *catalogue.MODELS.built_in.values())
}


class AsInHelp(griffe.Extension):
    def on_instance(self, *, obj: griffe.Object, **_: Any) -> None:
        if obj.path in IMPORTED:
            cls = resolve_name(obj.path)
            obj.set_member("__init__", griffe.Function("__init__", parameters=keywords(cls)))
            if obj.docstring:
                obj.docstring.value = inspect.cleandoc(cls.__doc__)
        if obj.docstring:  # only under the plural is a prompt taken as code
            obj.docstring.value = re.sub(r"Example:(?=\s+>>>)", "Examples:", obj.docstring.value)


def keywords(cls: type) -> griffe.Parameters:
    kind = griffe.ParameterKind.keyword_only
    given = inspect.signature(cls).parameters.values()
    return griffe.Parameters(
        griffe.Parameter("self", kind=griffe.ParameterKind.positional_or_keyword),
        *(griffe.Parameter(p.name, kind=kind, default=repr(p.default)) for p in given),
    )
