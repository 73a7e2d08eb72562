"""A game laid out for `board.html`: the decider's rows, then the opponent's columns, by letter."""

from dataclasses import dataclass
from string import ascii_uppercase
from typing import Any

from kstep.games.matrix import Game
from kstep.lab import formats


@dataclass(frozen=True)
class Board:
    game: Game
    row_order: list[int]
    column_order: list[int]
    action: int | None = None
    other_action: int | None = None

    @property
    def column_letters(self) -> str:
        return ascii_uppercase[len(self.row_order) :][: len(self.column_order)]

    @property
    def columns(self) -> list[tuple[str, int]]:
        return list(zip(self.column_letters, self.column_order, strict=True))

    @property
    def digits(self) -> int:
        """The length of the longest payoff, which every cell must have room for."""
        rows = (*self.game.own, *self.game.other)
        return max(len(formats.number(points)) for row in rows for points in row)

    @property
    def rows(self) -> list[dict[str, Any]]:
        return [
            {"letter": letter, "action": i, "cells": [self.cell(i, j) for j in self.column_order]}
            for letter, i in zip(ascii_uppercase, self.row_order, strict=False)
        ]

    def cell(self, i: int, j: int) -> dict[str, Any]:
        return {
            "own": self.game.own[i - 1][j - 1],
            "other": self.game.other[i - 1][j - 1],
            "own_box": f"own_{i}{j}",
            "other_box": f"other_{i}{j}",
            "played": (i, j) == (self.action, self.other_action),
        }

    @property
    def own_letter(self) -> str:
        return ascii_uppercase[self.row_order.index(self.action)] if self.action else ""

    @property
    def other_letter(self) -> str:
        other = self.other_action
        return self.column_letters[self.column_order.index(other)] if other else ""
