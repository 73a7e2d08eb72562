"""Models by name, as the command line and a session's `bot_model` write them."""

import math
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from kstep import Refusal, catalogue

if TYPE_CHECKING:
    from analysis.estimation.model import Model


def model_class(name: str) -> "type[Model]":
    """The class of the model that the command line calls `name`, as in `model_class("qre")`."""
    return catalogue.MODELS.named(name if name in catalogue.MODELS else name.lower())


def absent_model(name: str, parameters: Iterable[str], options: Iterable[str]) -> "type[Model]":
    """Stands for a study's own model in a result that is loaded outside that study."""

    def refuse(*_: object) -> None:
        raise Refusal(f"the model {name} is a study's own; load this result in that study")

    option = catalogue.imported("analysis.estimation.model:Option")
    members: dict[str, Any] = {"name": name, "kinds": (name,), "kind": refuse}
    members["ranges"] = lambda _: dict.fromkeys(parameters, (-math.inf, math.inf))
    members["OPTIONS"] = tuple(option(each, None, "") for each in options)
    return type("AbsentModel", (catalogue.imported(catalogue.MODELS.base),), members)


def model_from_text(text: str) -> "Model":
    """The model that `text` names, with its values. `str(model)` is the inverse.

    Example:
        >>> analysis.model_from_text("qch tau=1.5 precision=0.3")
    """
    name, *words = text.split() or [""]
    return model_class(name)(**assignments(words))


def assignments(words: Iterable[str]) -> dict[str, str]:
    pairs: dict[str, str] = {}
    for word in words:
        name, equals, value = (part.strip() for part in word.partition("="))
        if not (name and equals and value):
            raise Refusal(f"expected NAME=VALUE, not {word!r}")
        if pairs.setdefault(name, value) != value:
            raise Refusal(f"{name} is given twice, as {pairs[name]} and as {value}")
    return pairs
