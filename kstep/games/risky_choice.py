"""Willingness to pay for gambles (Peysakhovich and Naecker 2017), paid by the BDM rule."""

import dataclasses
import json
import random
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Self

from kstep import Refusal
from kstep.games.draws import digest
from kstep.games.settings import MAX_ROUNDS, DecisionSettings, Record, Seat, setting
from kstep.games.sheets import Reader, Row
from kstep.tables import Column


@dataclass(frozen=True)
class Gamble:
    """Two prizes and their chances in whole per cent. Otherwise it pays nothing."""

    low: int
    high: int
    low_percent: int
    high_percent: int

    @classmethod
    def drawn(cls, rng: random.Random, max_prize: int) -> Self:
        """Every pair of prizes, and every split of 100% into three, is equally likely."""
        low, high = sorted(rng.sample(range(1, max_prize + 1), 2))
        first, second = sorted(rng.sample(range(1, 100), 2))
        return cls(low, high, second - first, first)

    @property
    def zero_percent(self) -> int:
        return 100 - self.low_percent - self.high_percent

    def prize(self, ticket: int) -> int:
        """Of the tickets 1 to 100, the first win the high prize and the next the low one."""
        if ticket <= self.high_percent:
            return self.high
        return self.low if ticket <= self.high_percent + self.low_percent else 0

    def columns(self) -> dict[str, float]:
        """Under the exported names."""
        chances = {"p_x1": self.low_percent / 100, "p_x2": self.high_percent / 100}
        return {"x1": self.low, "x2": self.high, **chances}


COLUMNS = (
    Column("budget", int, "What the person could bid from; the highest price.", "points"),
    Column("x1", float, "The gamble's low prize.", "points"),
    Column("x2", float, "Its high prize.", "points"),
    Column("p_x1", float, "The chance of the low prize."),
    Column("p_x2", float, "The chance of the high prize. The remaining chance pays 0."),
    Column("wtp", float, "The most that the person would pay for the gamble.", "points"),
    Column("price", int, "The random price, hidden until the receipt.", "points"),
    Column("bought", bool, "1 if the price was no higher than wtp."),
    Column("ticket", int, "From 1 to 100; the lowest win x2, the next x1."),
    Column("prize", int, "What the ticket won, or would have won if bought.", "points"),
)


@dataclass(frozen=True)
class RiskyChoice(DecisionSettings):
    """Each person bids for gambles against a random price.

    Example:
        >>> game = RiskyChoice(rounds=20, budget=50)
    """

    procedure = (
        "Participants stated what they would pay, up to {budget} points, for each of {rounds} "
        "gambles, under the Becker-DeGroot-Marschak rule."
    )
    row = "one valuation of a gamble"
    choice = "wtp"
    columns = COLUMNS

    rounds: int = setting(10, "Gambles to value.", low=1, high=MAX_ROUNDS)
    point_value: Fraction = setting(Fraction(1, 50), "Money for one point.", low=0, high=10**6)
    bot_model: str = setting(
        "pt curvature=0.8 weighting=0.65 noise=5", "The model that simulated players follow."
    )
    budget: int = setting(
        100, "Points to bid from in each round; also the top price and prize.", low=10, high=10**6
    )
    gambles: str = setting(
        "own",
        "own: random ones for each person. shared: the same random ones for all. "
        "Or the path of a CSV file with x1, x2, p_x1 and p_x2.",
    )
    gamble_list: str = setting("", "The file's gambles when the session began.", editable=False)

    def with_files(self, read_rows: Reader) -> Self:
        if self.gambles.lower() in ("own", "shared"):
            return self
        if not (path := Path(self.gambles)).suffix:
            raise Refusal(f"gambles must be own, shared or a CSV file, not {self.gambles!r}")
        listed = [dataclasses.astuple(self.gamble_in(row)) for row in read_rows(path, "x1")]
        if not self.rounds <= len(listed) <= MAX_ROUNDS:
            raise Refusal(
                f"{path.name} lists {len(listed)} gambles, but needs from {self.rounds} "
                f"(the rounds setting) to {MAX_ROUNDS}"
            )
        return dataclasses.replace(self, gamble_list=json.dumps(listed))

    def gamble_in(self, row: Row) -> Gamble:
        if missing := [c for c in ("x1", "x2", "p_x1", "p_x2") if not row.cells.get(c)]:
            raise Refusal(f"{row.place}: a gamble needs a number under {missing[0]}")
        prizes = [(row.number(x), 100 * row.number(f"p_{x}")) for x in ("x1", "x2")]
        (low, low_percent), (high, high_percent) = sorted(prizes)
        if low < 0 or high > self.budget or low % 1 or high % 1:
            raise Refusal(f"{row.place}: prizes must be whole numbers from 0 to {self.budget}")
        percents = (low_percent, high_percent, 100 - low_percent - high_percent)
        if any(percent < 0 or percent % 1 for percent in percents):
            raise Refusal(f"{row.place}: chances must be multiples of 0.01 that add to 1 or less")
        return Gamble(int(low), int(high), int(low_percent), int(high_percent))

    def schedule(self, seed: str, person: int) -> list[Gamble]:
        """A gamble for each round, in this person's own order."""
        own = random.Random(f"{seed}:{person}")
        if self.gamble_list:
            gambles = [Gamble(*listed) for listed in json.loads(self.gamble_list)]
        else:
            rng = own if self.gambles.lower() == "own" else random.Random(seed)
            gambles = [Gamble.drawn(rng, self.budget) for _ in range(self.rounds)]
        return own.sample(gambles, self.rounds)

    def luck(self, seed: str, round_number: int) -> tuple[int, int]:
        """The price and the ticket. A person can check both against their sealed seed."""
        price, ticket = (int(digest(seed, use, round_number), 16) for use in ("price", "ticket"))
        return 1 + price % self.budget, 1 + ticket % 100

    def payoff(self, wtp: float, price: float, prize: float) -> float:
        return self.budget + (prize - price if buys(wtp, price) else 0)

    def stimuli(self, seat: Seat, seed: int) -> list[Record]:
        return [gamble.columns() for gamble in self.schedule(str(seed), seat.participant - 1)]

    def round_points(self, group: Sequence[Record]) -> Sequence[float]:
        """The mean over every price, of which those up to the bid buy the gamble."""
        (row,) = group
        worth = row["x1"] * row["p_x1"] + row["x2"] * row["p_x2"]
        bid, mean_price = row["wtp"], (row["wtp"] + 1) / 2
        gain = self.payoff(bid, min(mean_price, bid), worth) - self.budget
        return [self.budget + gain * bid / self.budget]


def buys(wtp: float, price: float) -> bool:
    """Becker, DeGroot and Marschak (1964): a bid decides whether one buys, never what one pays."""
    return price <= wtp
