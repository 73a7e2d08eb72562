"""Each game's declaration: its settings, moves, payoffs and columns. Standard library only."""

from kstep.games.settings import (
    DecisionSettings,
    GameSettings,
    GroupSettings,
    Record,
    Seat,
    setting,
)
from kstep.tables import Column

__all__ = [
    "Column",
    "DecisionSettings",
    "GameSettings",
    "GroupSettings",
    "Record",
    "Seat",
    "setting",
]
