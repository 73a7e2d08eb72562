"""What a gamble is worth under prospect theory, of which expected utility is a special case."""

import numpy as np

Number = float | np.ndarray  # one value, or one for each gamble


class Prospects:
    """Gambles as [outcome, gamble] arrays, with each sign's outcomes ranked from the extreme in."""

    def __init__(self, prizes: np.ndarray, chances: np.ndarray) -> None:
        """From [gamble, outcome] arrays. Equal prizes are merged, since weights do not add up."""
        same = prizes[:, :, None] == prizes[:, None]
        first = same.argmax(axis=2) == np.arange(prizes.shape[1])
        chances = np.einsum("gij,gj->gi", same, chances) * first
        beyond = (np.sign(prizes)[:, :, None] * (prizes[:, None] - prizes[:, :, None])) > 0
        above = np.einsum("gij,gj->gi", beyond, chances)
        counts = (prizes != 0) & (chances > 0)
        kept = counts.any(axis=0)
        self.prizes = np.where(counts, prizes, 0).T[kept]
        self.chances, self.above = chances.T[kept], above.T[kept]
        # Powers are taken of shares of the largest prize, so that they cannot overflow.
        self.scale = np.maximum(np.abs(self.prizes).max(axis=0, initial=0), 1e-300)
        self.sizes = np.abs(self.prizes) / self.scale

    def worth(
        self, curvature: Number, weighting: Number, loss_aversion: Number, cumulative: bool
    ) -> np.ndarray:
        """Certainty equivalents."""
        if cumulative:
            weights = weight(self.above + self.chances, weighting) - weight(self.above, weighting)
        else:
            weights = weight(self.chances, weighting)
        slopes = np.where(self.prizes < 0, -loss_aversion, 1)
        value = (weights * slopes * self.sizes**curvature).sum(axis=0)
        size = np.where(value < 0, -value / loss_aversion, value)
        return np.sign(value) * size ** (1 / curvature) * self.scale


def weight(chance: np.ndarray, weighting: Number) -> np.ndarray:
    """Tversky and Kahneman's (1992) function: below 1, it overweights small chances."""
    chance = np.where(chance > 1 - 1e-12, 1, chance)  # it is so steep there that rounding shows
    power = chance**weighting
    return power / (power + (1 - chance) ** weighting) ** (1 / weighting)
