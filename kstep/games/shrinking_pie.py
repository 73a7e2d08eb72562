"""Two prices for a buyer with a private value, whose response time the seller may or may not see
(Konovalov and Krajbich 2023)."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, ClassVar

from kstep.games.realtime import (
    LONGEST,
    PAIRING,
    QUALITY,
    ROLES,
    Facts,
    News,
    Period,
    RealTimeSettings,
    Refused,
    Trial,
    milliseconds,
    whole,
)
from kstep.games.settings import MAX_ROUNDS, Record, Seat, setting
from kstep.tables import Column, Status, Table

BUYER, SELLER = ROLES
ORDERS = {  # whether each block is Visible, for a cohort with an even turn
    "counterbalanced": (True, False),
    "hidden first": (False, True),
    "visible first": (True, False),
    "hidden": (False,),
    "visible": (True,),
}
CLOCK_TOLERANCE = 250  # ms by which a browser's response time may exceed the server's


COLUMNS = (
    Column("rt", float, "This person's time for the first price, by the browser's clock.", "s"),
    *PAIRING,
    Column("role", str, "buyer or seller."),
    Column("seller", str, "The seller's participant code."),
    Column("half", int, "The block, 1 or 2. Rounds are numbered on through the second."),
    Column("rt_visible", bool, "1 if the seller saw when the buyer answered."),
    Column("max_value", int, "Values are uniform from 1 to this.", "points"),
    Column("discount", float, "Multiplies both profits at the second price."),
    Column("deadline", float, "The buyer's time for each answer.", "s"),
    Column("penalty", float, "What each missed answer cost the buyer.", "points"),
    Column("value", int, "The buyer's private value.", "points"),
    Column("price", int, "The first price.", "points"),
    Column("surplus", int, "Value minus first price.", "points"),
    Column("accepted", bool, "1 if the first price was accepted; empty if it got no answer."),
    Column("rt_server", float, "The same time as rt, between the server's two messages.", "s"),
    Column("price2", int, "The second price.", "points"),
    Column("accepted2", bool, "1 if the second price was accepted; empty if it got no answer."),
    Column("rt2", float, "This person's time for the second price, by the browser's clock.", "s"),
    Column("rt2_server", float, "The same time as rt2, between the server's two messages.", "s"),
    Column("sold", bool, "1 if the bargain ended in a sale."),
    Column("buyer_profit", float, "After any discount and penalty.", "points"),
    Column("seller_profit", float, "After any discount.", "points"),
    *QUALITY,
)


@dataclass(frozen=True)
class ShrinkingPie(RealTimeSettings):
    """A seller names a price, and after a rejection a second one, for a smaller pie.

    Example:
        >>> game = ShrinkingPie(treatments="visible", discount=0.5)
    """

    procedure = (
        "In the shrinking pie (Konovalov and Krajbich 2023), a seller named a price and a buyer, "
        "whose private value was uniform from 1 to {max_value}, had {answer_seconds} s to answer. "
        "After a rejection came a second price, with profits multiplied by {discount}. The seller "
        "saw the moment of the answer in Visible and not in Hidden (treatments: {treatments}). "
        "Each block had {practice_rounds} practice and {rounds} real rounds, and was paid apart."
    )
    assumptions = (
        "Half the participants are buyers, and trials are per block. First prices are assumed "
        "normal, with a mean of 50% of max_value and a deviation of 10%; for the cost, a second "
        "price is half the first."
    )
    row = "the buyer's side of a bargain"
    choice = "accepted"
    columns = COLUMNS

    ROLE_NAMES: ClassVar[tuple[str, str]] = ("buyer", "seller")

    rounds: int = setting(20, "Rounds played for pay in each block.", low=1, high=MAX_ROUNDS)
    paid_rounds: int = setting(1, "Rounds drawn for payment from each block; 0 is all.", low=0)
    practice_rounds: int = setting(2, "Unpaid rounds before each block.", low=0, high=100)
    point_value: Fraction = setting(Fraction(1, 7), "Money paid for one point.", low=0, high=10**6)
    endowment: Fraction = setting(Fraction(20), "Points given to cover losses.", low=0, high=10**9)
    bot_model: str = setting(
        "ddm condition=rt_visible vary=drift_intercept,boundary drift_intercept[0]=-0.3 "
        "drift_intercept[1]=-0.6 drift_surplus=0.025 boundary[0]=3.2 boundary[1]=2.8 start=0.5 "
        "non_decision=0.8 contaminants=0",
        "The model that simulated buyers follow.",
    )
    feedback_seconds: Fraction = setting(
        Fraction(5), "The least time to read a result.", low=0, high=600
    )
    treatments: str = setting(
        "counterbalanced",
        "counterbalanced: two blocks, in an order that alternates from one cohort to the next. "
        "hidden first, visible first: two blocks. hidden, visible: one.",
        choices=tuple(ORDERS),
    )
    max_value: int = setting(100, "The highest value and price, in points.", low=2, high=10**6)
    discount: Fraction = setting(
        Fraction(4, 5), "Multiplies both profits at the second price.", low=0.01, high=0.99
    )
    answer_seconds: Fraction = setting(Fraction(10), "The buyer's time.", low=0.1, high=600)
    price_seconds: Fraction = setting(Fraction(30), "The seller's time.", low=0.1, high=600)
    penalty: Fraction = setting(Fraction(5), "Points lost for each missed answer.", low=0)

    @classmethod
    def more_tables(cls, main: Table) -> tuple[Table, ...]:
        return (
            main.beside("sellers", "the seller's side of a bargain"),
            main.beside("practice", "one person's side of a practice bargain"),
        )

    @property
    def blocks(self) -> int:
        return len(ORDERS[self.treatments])

    def profits(self, value: int, price: int, stage: int) -> tuple[Fraction, Fraction]:
        """The buyer's and the seller's, from a sale at the first or second price."""
        factor = self.discount ** (stage - 1)
        return factor * (value - price), factor * price

    def trial_seconds(self) -> Fraction:
        return 2 * (self.answer_seconds + self.price_seconds / 3)

    def longest_seconds(self) -> Fraction:
        return 2 * (self.answer_seconds + self.price_seconds)

    def conditions(self, period: Period, turn: int) -> Facts:
        swapped = self.treatments == "counterbalanced" and turn % 2 == 1
        visible = ORDERS[self.treatments][period.block - 1] != swapped
        return {"half": period.block, "rt_visible": visible}

    def trial(self, conditions: Facts, seed: str) -> "Bargain":
        value = random.Random(seed).randint(1, self.max_value)
        return Bargain(self, value, conditions["rt_visible"])

    def stimuli(self, seat: Seat, seed: int) -> list[Record]:
        if seat.role - 1 != BUYER:
            return []
        rng, top, rows = random.Random(f"{seed}:{seat.participant}"), self.max_value, []
        for block in range(1, self.blocks + 1):
            told = self.conditions(Period(0, block, 0, False, False), seat.cohort - 1)
            told["deadline"] = float(self.answer_seconds)
            for _ in range(self.rounds):
                value = 1 + int(top * rng.random())
                price = min(max(round(top * rng.gauss(0.5, 0.1)), 0), top)
                rows.append({**told, "value": value, "price": price, "surplus": value - price})
        return rows

    def round_points(self, group: Sequence[Record]) -> Sequence[Fraction]:
        (row,) = group
        value, stage = int(row["value"]), 1 if row["accepted"] == 1 else 2
        price = int(row["price"]) // stage
        return self.profits(value, price, stage) if stage == 1 or value >= price else [Fraction(0)]


@dataclass
class Turn:
    """One person's turn to name a price or to answer one."""

    role: int
    stage: int
    opened: int
    cut_off: bool  # for any part of it
    shown: int | None = None  # when the browser first drew it; a reload keeps this
    choice: int | None = None
    rt: float | None = None
    rt_server: float | None = None


class Bargain(Trial):
    """An answer changes nothing for the seller, but for the Visible signal, until time is up."""

    def __init__(self, rules: ShrinkingPie, value: int, visible: bool) -> None:
        super().__init__()
        self.rules, self.value, self.visible = rules, value, visible
        self.turns: list[Turn] = []
        self.sold = False
        self.open(SELLER, 1, 0)

    @property
    def turn(self) -> Turn:
        return self.turns[-1]

    def taken(self, role: int) -> list[Turn]:
        return [turn for turn in self.turns if turn.role == role]

    def prices(self) -> list[int]:
        return [turn.choice for turn in self.taken(SELLER) if turn.choice is not None]

    def open(self, role: int, stage: int, now: int) -> News:
        self.turns.append(Turn(role, stage, now, role in self.cut))
        seconds = self.rules.answer_seconds if role == BUYER else self.rules.price_seconds
        self.due = now + milliseconds(seconds)
        return [(viewer, self.view(viewer)) for viewer in ROLES]

    def on_due(self) -> News:
        turn = self.turn
        if turn.choice is None and (turn.role == SELLER or turn.cut_off):
            self.leave(turn.role, self.due)
        elif turn.choice or turn.stage == 2:
            self.sold = bool(turn.choice)
            self.end(self.due)
        else:
            return self.open(SELLER, 2, self.due)
        return []

    def cut_off(self, role: int, now: int) -> None:
        """It matters only if their turn then ends unanswered."""
        self.cut.add(role)
        self.falter(role)

    def falter(self, role: int) -> None:
        self.turn.cut_off |= role == self.turn.role

    def needs_action(self) -> bool:
        return self.turn.choice is None

    def act(self, role: int, action: list[Any], now: int) -> News:
        match action:
            case ["shown", stage, time]:
                turn = self.turn_of(role, stage)
                if turn.shown is None:
                    turn.shown = whole(time, -LONGEST, LONGEST)
                return []
            case ["price", stage, price, rt] if role == SELLER:
                self.choose(self.turn_of(role, stage), price, self.rules.max_value, rt, now)
                return self.open(BUYER, self.turn.stage, now)
            case ["answer", stage, accepted, rt] if role == BUYER:
                self.choose(self.turn_of(role, stage), accepted, 1, rt, now)
                return [(SELLER, {"decided": True})] * self.visible + [(BUYER, self.view(BUYER))]
            case ["price" | "answer", _, _, _]:
                raise Refused("out of turn")
        raise Refused("malformed")

    def turn_of(self, role: int, stage: Any) -> Turn:
        turn = self.turn
        if (role, whole(stage, 1, 2)) != (turn.role, turn.stage):
            raise Refused("out of turn")
        if self.over or turn.choice is not None:
            raise Refused("out of turn")
        return turn

    def choose(self, turn: Turn, choice: Any, highest: int, rt: Any, now: int) -> None:
        turn.choice, rt = whole(choice, 0, highest), whole(rt, -LONGEST, LONGEST)
        elapsed = now - turn.opened
        turn.rt = rt / 1000 if 0 <= rt <= elapsed + CLOCK_TOLERANCE else None
        turn.rt_server = elapsed / 1000

    def view(self, role: int) -> Facts:
        turn, prices = self.turn, self.prices()
        view: Facts = {
            "phase": "answer" if turn.role == BUYER else "price",
            "stage": turn.stage,
            "from": turn.opened,
            "until": self.due,
            "prices": prices,
            "shown": turn.shown if role == turn.role else None,
        }
        answered = turn.role == BUYER and turn.choice is not None
        if role == SELLER:
            return view | {"decided": self.visible and answered}
        return view | {
            "value": self.value if prices else None,
            "answer": turn.choice if answered else None,
        }

    def missed(self) -> int:
        """Answers that the buyer failed to give, though their line was up."""
        finished = self.turns[:-1] if self.void else self.turns
        return sum(turn.role == BUYER and turn.choice is None for turn in finished)

    def idle(self, role: int) -> bool:
        answers = [turn.choice for turn in self.taken(BUYER)]
        silent = role == BUYER and not self.void and set(answers) == {None}
        return silent or super().idle(role)

    def status(self, role: int) -> Status:
        if role == BUYER and not self.void and self.taken(BUYER)[0].choice is None:
            return Status.TIMED_OUT
        return super().status(role)

    def points(self, role: int) -> Fraction:
        profit = Fraction(0)
        if self.sold:
            profit = self.rules.profits(self.value, self.prices()[-1], self.turn.stage)[role]
        return profit - (role == BUYER) * self.missed() * self.rules.penalty

    def result(self, role: int) -> Facts:
        result = {"sold": self.sold, "stage": self.turn.stage, "prices": self.prices()}
        if role == SELLER:
            return result
        return result | {"value": self.value if self.prices() else None, "missed": self.missed()}

    def record(self, role: int) -> Facts:
        record: Facts = {"value": self.value}
        if not self.over:
            return record
        record |= dict.fromkeys(("price", "accepted", "price2", "accepted2"))
        for turn in self.turns:
            suffix = "2" * (turn.stage == 2)
            record[("accepted" if turn.role == BUYER else "price") + suffix] = turn.choice
            if turn.role == role:
                record |= {f"rt{suffix}": turn.rt, f"rt{suffix}_server": turn.rt_server}
        for side, name in enumerate(self.rules.ROLE_NAMES):
            if self.status(side) in (Status.ANSWERED, Status.TIMED_OUT):
                record[f"{name}_profit"] = float(self.points(side))
        prices = self.prices()
        return record | {"sold": self.sold, "surplus": self.value - prices[0] if prices else None}
