"""Tables in, estimates out.

Every name is imported on first use, so one model never pays for another's libraries.

Example:
    >>> data = analysis.read("data")
    >>> fit = analysis.QuantalHierarchy().fit(data.matrix_games)
    >>> fit.summary(), fit.table, fit.plot()
"""

from typing import Any

import lazy_loader

from kstep import catalogue

_built_in, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def __getattr__(name: str) -> Any:
    """A study's own models are here too, by the names of their classes."""
    if name not in __all__ and name[:1].isupper():
        for model in catalogue.MODELS.own().values():
            if model.__name__ == name:
                return model
    return _built_in(name)
