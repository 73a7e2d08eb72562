"""The base of every model of learning. A subclass says how people play, given their histories."""

from abc import abstractmethod
from dataclasses import replace
from functools import lru_cache
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import pandas as pd
from scipy import special

from analysis.estimation.clusters import clusters
from analysis.estimation.fits import Fit
from analysis.estimation.likelihood import TINY, Likelihood, Parameter
from analysis.estimation.model import Model, Option, Values
from analysis.games.design import played_by
from analysis.games.equilibrium_models import QRE
from analysis.games.guesses import SHARES
from analysis.games.model import ROUNDING
from analysis.learning import record
from analysis.learning.histories import Histories, Players
from analysis.learning.seating import seated
from analysis.reading.cells import filled, replacing
from kstep import Refusal

if TYPE_CHECKING:
    from matplotlib.figure import Figure

UNIT = (0.0, 1.0)
LIMITS = {"tau": (0, 20), "experience": (0.001, 1000)}
CONTENDERS = ("ewa", "reinforcement", "fictitious-play", "self-tuning-ewa", "qre", "uniform")


class NoLearning(Refusal):
    """Nobody played the same game again after feedback."""


class LearningModel(Model):
    kinds = ("matrix_games", "beauty_contest", "entry_game")
    OPTIONS = (
        Option("tau", 1.5, "steps of the hierarchy behind first attractions (default 1.5)", float),
        Option("experience", 1.0, "N(0), the weight of first attractions (default 1)", float),
    )
    RANGES: ClassVar[dict[str, tuple[float, float]]]
    compared = False  # on first responses; `CONTENDERS` are for repeated play
    learns = True
    SHARED_ARGS = ROUNDING

    def __init__(self, **values: Any) -> None:
        super().__init__(**values)
        for name, (low, high) in LIMITS.items():
            if not low <= self.options[name] <= high:
                raise Refusal(f"{name} must be between {low} and {high}, not {self.options[name]}")

    @abstractmethod
    def players(self, past: Histories, first: np.ndarray, values: Values) -> Players:
        """`first` holds the first attractions, [player, row, action]."""

    def ranges(self) -> dict[str, tuple[float, float]]:
        return {**self.RANGES, **SHARES}

    def needed(self, past: Histories) -> list[str]:
        """Those of the model's own parameters that play a part in these games."""
        return list(self.RANGES)

    def parameters(self, past: Histories) -> tuple[Parameter, ...]:
        precision = past.games.precision()
        precision = replace(precision, typical=(precision.span[0], precision.span[1] / 3))
        own = [precision if n == "precision" else Parameter(n, *UNIT) for n in self.needed(past)]
        return *own, *(p for p in past.games.reporting() if p.name in SHARES)

    def checked(self, data: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
        data, notes = QRE().checked(data)  # read alike, so that their likelihoods can be compared
        if "count_1" in data and data["count_1"].notna().any():
            raise Refusal("counts do not say who chose what, so they cannot show learning")
        data, more = record.recorded(data, self.kind(data).name)
        if not data["_record"].iloc[0].histories.experienced.any():
            raise NoLearning(
                "nobody played the same game again after feedback, so there is no learning to fit"
            )
        return data, notes + more

    def select(self, data: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
        keep = could_learn(data)
        if keep.all() or not keep.any():
            return data, []
        note = f"Left out {(~keep).sum():,} decisions made without feedback or by one-shot bots."
        return data[keep], [note]

    def likelihood(self, data: pd.DataFrame) -> Likelihood:
        past, places = record.histories(data)
        parameters, first = self.parameters(past), past.first_attractions(self.options["tau"])
        names = [parameter.name for parameter in parameters]
        notes = []
        if (start := past.rounds.min()) > 1:
            notes.append(f"The table begins at round {start:g}, which is taken as the first.")
        return Likelihood(
            parameters,
            clusters=clusters(data, interacted=True),
            notes=tuple(notes),
            **self.functions(past, places, first, names),
        )

    def functions(
        self, past: Histories, places: np.ndarray, first: np.ndarray, names: list[str]
    ) -> dict[str, Any]:
        """The likelihood's `terms`, and any faster ways that a subclass has."""
        moving = [name for name in names if name in self.RANGES and name != "sophisticated"]

        @lru_cache(16)  # the search often changes only the mixture or the rounding
        def masses(*numbers: float) -> np.ndarray:
            players = self.players(past, first, dict(zip(moving, numbers, strict=True)))
            return covered(past, players(past.rows))

        def terms(array: np.ndarray) -> np.ndarray:
            values = dict(zip(names, array.tolist(), strict=True))
            chances = written(past, masses(*(values[name] for name in moving)), values)
            return np.log((posterior(past, chances, values) * chances).sum(axis=0)[places])

        return {"terms": terms}

    def ready(self, past: Histories) -> Players:
        self.require(*self.needed(past))
        return self.players(past, past.first_attractions(self.options["tau"]), self.fixed)

    def predict(self, data: pd.DataFrame) -> pd.DataFrame:
        """Each row's chances, given that person's earlier rounds."""
        kind = self.kind(data)
        table, notes = record.recorded(record.typed(data, kind), kind.name)
        past, places = record.histories(table)
        plays = self.ready(past)(past.rows)
        if len(plays) > 1:
            chances = written(past, covered(past, plays), self.fixed)
            plays *= posterior(past, chances, self.fixed)[..., None]
        columns = past.predictions(plays.sum(axis=0), self.fixed)
        predictions = pd.DataFrame({k: v[places] for k, v in columns.items()}, index=data.index)
        predictions.attrs["notes"] = notes
        return predictions

    def simulate(self, design: pd.DataFrame, seed: int = 0) -> pd.DataFrame:
        """Learners play each other from the first round. Choices and outcomes are replaced."""
        kind = self.kind(design)
        cls = record.HISTORIES[kind.name]
        table = record.bare(kind.designed(design)).drop(columns=cls.outcome, errors="ignore")
        table, groups = seated(record.placed(table, kind.name), kind.name)
        past, rng = cls(table), np.random.default_rng(seed)
        groups = groups[np.argsort(past.place)]
        players, types = self.ready(past), self.types(past, rng)
        settings = past.data.filter(["p", "statistic"])
        order = np.argsort(past.rounds, kind="stable")
        for rows in np.split(order, np.flatnonzero(np.diff(past.rounds[order])) + 1):
            past.choices[rows] = self.choose(past, rows, players(rows), types, rng)
            met = pd.factorize(groups[rows])[0]
            past.outcomes[rows] = cls.outcomes_in(settings.iloc[rows], past.choices[rows], met)
            past.observe(rows)
        real = past.place[: len(design)]
        drawn = {cls.choice: past.choices[real], cls.outcome: past.outcomes[real]}
        if kind.name != "beauty_contest":
            drawn = {k: v if np.isnan(v).any() else v.astype(int) for k, v in drawn.items()}
        return replacing(design, drawn, *record.CARRIED)

    def next_choice(self, history: pd.DataFrame, seed: int) -> float:
        """One simulated person's choice in the last row of their own, already valid, history.

        The same `seed` in every round keeps their type.
        """
        past = record.HISTORIES[self.kind(history).name](history)
        types, last = self.types(past, np.random.default_rng(seed)), past.rows[-1:]
        plays, rng = self.ready(past)(past.rows), np.random.default_rng([seed, len(history)])
        return float(self.choose(past, last, plays[:, last], types, rng)[0])

    def types(self, past: Histories, rng: np.random.Generator) -> np.ndarray:
        """For each row, 1 if its person is sophisticated."""
        draws = rng.random(past.who.max() + 1)[past.who]
        return (draws < self.fixed.get("sophisticated", 0)).astype(int)

    def choose(
        self,
        past: Histories,
        rows: np.ndarray,
        plays: np.ndarray,
        types: np.ndarray,
        rng: np.random.Generator,
    ) -> np.ndarray:
        reached = plays[types[rows], np.arange(len(rows))].cumsum(axis=1)
        actions = (reached <= rng.random((len(rows), 1)) * reached[:, -1:]).sum(axis=1)
        return past.write(rows, actions, self.fixed, rng)

    def plot(self, fit: Fit) -> "Figure":
        from analysis.learning.figures import paths

        return paths([fit])


def could_learn(data: pd.DataFrame) -> np.ndarray:
    """Rows with feedback, but for those of bots that take no notice of it."""
    return (filled(data, "feedback", 1) == 1) & ~played_by(data, learners=False)


def covered(past: Histories, plays: np.ndarray) -> np.ndarray:
    return np.einsum("tra,wra->twr", plays, past.covers)


def written(past: Histories, masses: np.ndarray, values: Values) -> np.ndarray:
    """From [..., way, row] to the chance of each choice as it was written."""
    weights, floor = past.writing(values)
    return np.maximum((weights * masses).sum(axis=-2) + floor, TINY)


def posterior(past: Histories, chances: np.ndarray, values: Values) -> np.ndarray:
    """[type, row], given that person's earlier choices: people keep their type."""
    if len(chances) == 1:
        return np.ones_like(chances)
    evidence = np.where(np.isnan(past.choices), 0, np.log(chances[1]) - np.log(chances[0]))
    before = evidence.cumsum() - evidence
    odds = special.logit(values["sophisticated"]) + before - before[past.who.searchsorted(past.who)]
    return special.expit([-odds, odds])
