"""Games for the next experiment: chosen by complexity, or where two models disagree most."""

import itertools
from collections.abc import Sequence

import numpy as np
import pandas as pd

from analysis.estimation.model import Model, Unfixed
from analysis.neural.complexity import complexity
from kstep import Refusal
from kstep.games.matrix_file import MAX_GAMES
from kstep.games.matrix_games import random_games

POOL, MOST_POOL = 5000, 200_000
WAYS = ("spread", "high", "low")


def draw_games(
    count: int,
    *,
    by_complexity: str | None = None,
    disagree: Sequence[Model] = (),
    pool: int = POOL,
    seed: int = 0,
) -> pd.DataFrame:
    """`count` of `pool` random games, in the columns that the app's `games` setting reads.

    A game's score is the mean over its two roles: of complexity, or of the gap between the two
    models' chances. `by_complexity` takes the `high`est, the `low`est, or an even `spread`.

    Example:
        >>> analysis.draw_games(20, by_complexity="spread")
    """
    if bool(by_complexity) == bool(disagree) or len(disagree) not in (0, 2):
        raise Refusal("draw games either by complexity or by two models that disagree")
    if by_complexity not in (None, *WAYS):
        raise Refusal(f"by_complexity must be one of {', '.join(WAYS)}, not {by_complexity!r}")
    if not 1 <= count <= min(pool, MAX_GAMES) or pool > MOST_POOL:
        raise Refusal(
            f"draw from 1 to {MAX_GAMES:,} games, from a larger pool of up to {MOST_POOL:,}"
        )
    games = list(itertools.islice(random_games(seed), pool))
    roles = pd.DataFrame([game.seen_by(role).columns() for role in (1, 2) for game in games])
    if by_complexity:
        name, scores = "complexity", complexity(roles).to_numpy()
    else:
        try:
            first, second = (model.predict(roles)["p_1"].to_numpy() for model in disagree)
        except Unfixed as unfixed:
            raise Refusal(f"{unfixed}; give each model in full, as in 'ch tau=1.5'") from None
        name, scores = "disagreement", np.abs(first - second)
    table = roles[:pool].assign(**{name: scores.reshape(2, pool).mean(axis=0).round(6)})
    table.insert(0, "game", [game.name for game in games])
    table = table.sort_values(name, ascending=by_complexity in ("low", "spread"), kind="stable")
    spread = ((np.arange(count) + 0.5) * pool / count).astype(int)
    return table.iloc[spread if by_complexity == "spread" else np.arange(count)].reset_index(
        drop=True
    )
