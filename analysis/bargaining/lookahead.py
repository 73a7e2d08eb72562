"""First offers in alternating-offer bargaining, by how far ahead the proposer looked."""

import math

import numpy as np
import pandas as pd

from analysis.estimation.likelihood import Parameter
from analysis.estimation.model import Model, Values
from analysis.reading.cells import filled
from kstep import Refusal


class Lookahead(Model):
    """The share of the pie offered is `share + per_stage * lookahead`, with a normal error.

    Args:
        share: What someone offers who sees neither later pie.
        per_stage: The change for each stage that they look ahead.
        noise: The SD of the share.

    Example:
        >>> analysis.Lookahead().fit(data.alternating_offers)
    """

    name = "lookahead"
    title = "Offers by look-ahead"
    kinds = ("alternating_offers",)

    PARAMETERS = (
        Parameter("share", 0, 1, (0.2, 0.6)),
        Parameter("per_stage", -1, 1, (-0.2, 0.2)),
        Parameter("noise", 0.001, 1, (0.02, 0.2), unit=0.01),
    )

    def select(self, data: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
        """Both people's rows hold the offer; the proposer's holds the looks that led to it."""
        made = data[["offer_1", "lookahead"]].notna().all(axis=1) & (filled(data, "role", 1) == 1)
        if not made.any():
            raise Refusal("no first mover made an offer")
        return data[made], []

    def log_probability(self, data: pd.DataFrame, values: Values) -> np.ndarray:
        offered, noise = data["offer_1"].to_numpy(float) / data["pie_1"].to_numpy(), values["noise"]
        misses = (offered - mean_share(data, values)) / noise
        return -(misses**2) / 2 - math.log(noise * math.sqrt(2 * math.pi))

    def draw(self, data: pd.DataFrame, values: Values, rng: np.random.Generator) -> np.ndarray:
        shares = rng.normal(mean_share(data, values), values["noise"])
        return np.round(shares.clip(0, 1) * data["pie_1"].to_numpy())

    def predict(self, data: pd.DataFrame) -> pd.DataFrame:
        self.require("share", "per_stage")
        design = self.kind(data).designed(data)
        return (mean_share(design, self.fixed) * design["pie_1"]).to_frame("predicted_offer")


def mean_share(data: pd.DataFrame, values: Values) -> np.ndarray:
    return values["share"] + values["per_stage"] * data["lookahead"].to_numpy(float)
