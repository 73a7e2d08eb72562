"""Models by name, as the command line and a session's `bot_model` write them."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from kstep import Refusal, catalogue

if TYPE_CHECKING:
    from analysis.estimation.model import Model


def model_class(name: str) -> "type[Model]":
    """The class of the model that the command line calls `name`, as in `model_class("qre")`."""
    return catalogue.MODELS.named(name if name in catalogue.MODELS else name.lower())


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
