"""Logit equilibrium, Nash equilibrium with errors, and random choice."""

from typing import Any

from analysis.estimation.fits import Fit
from analysis.estimation.likelihood import Parameter
from analysis.estimation.model import Values
from analysis.games.base import Games, Population
from analysis.games.model import ANY, GameModel


class QRE(GameModel):
    """Logit quantal response equilibrium (McKelvey and Palfrey 1995), on the principal branch.

    Args:
        precision: How sharply choices follow expected points; 0 is random.

    Example:
        >>> analysis.QRE().fit(data.matrix_games)
    """

    name = "qre"
    title = "Logit QRE"
    RANGES = {"precision": ANY}

    def parameters(self, games: Games) -> tuple[Parameter, ...]:
        return (games.precision(),)

    def population(self, games: Games, values: Values) -> Population:
        return games.logit_equilibrium(values["precision"])

    def details(self, fit: Fit) -> dict[str, Any]:
        return {"branch": "principal (from uniform play; symmetric at any bifurcation)"}


class Nash(GameModel):
    """Nash equilibrium, with a share `error` of choices made uniformly at random.

    Args:
        error: That share.

    Example:
        >>> analysis.Nash().fit(data.matrix_games)
    """

    name = "nash"
    title = "Nash with errors"
    RANGES = {"error": (0, 1)}
    REPORTING = {"round_1": (0, 1), "round_5": (0, 1)}
    SHARED_ARGS = {"round_1, round_5": "Shares of guesses that are rounded."}

    def parameters(self, games: Games) -> tuple[Parameter, ...]:
        return (Parameter("error", 0, 1),)

    def population(self, games: Games, values: Values) -> Population:
        return games.nash(values["error"])

    def details(self, fit: Fit) -> dict[str, Any]:
        return {"selection": "of several equilibria, the limit of the principal branch of QRE"}


class Uniform(GameModel):
    """Every choice is made at random: the baseline that a model has to beat.

    Args:

    Example:
        >>> analysis.Uniform().fit(data.matrix_games)
    """

    name = "uniform"
    title = "Random choice"
    RANGES = {}
    REPORTING, SHARED_ARGS = Nash.REPORTING, Nash.SHARED_ARGS

    def parameters(self, games: Games) -> tuple[Parameter, ...]:
        return ()

    def population(self, games: Games, values: Values) -> Population:
        return games.hierarchy(0, None, level_k=False)
