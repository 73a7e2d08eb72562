"""Designs from the games' own settings, drawn and paid by the rules that the apps use."""

import dataclasses
import random
from collections.abc import Mapping
from fractions import Fraction
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from analysis.planning.designs import Design, seats
from analysis.reading.kinds import matrix_games
from kstep import Refusal
from kstep.files import read_rows
from kstep.games.alternating_offers import AlternatingOffers
from kstep.games.beauty_contest import BeautyContest
from kstep.games.crowd_advice import CrowdAdvice
from kstep.games.entry_game import EntryGame, entry_gain
from kstep.games.matrix_games import MatrixGames
from kstep.games.pay import earnings
from kstep.games.risky_choice import RiskyChoice
from kstep.games.settings import GameSettings
from kstep.games.shrinking_pie import ORDERS, ShrinkingPie


class FromGame(Design):
    RULES: ClassVar[type[GameSettings]]

    def __init__(self, rules: Any) -> None:
        self.rules, self.trials = rules, rules.rounds

    def lasting(self, trials: int) -> Any:
        paid = min(self.rules.paid_rounds, trials)
        return dataclasses.replace(self.rules, rounds=trials, paid_rounds=paid)

    def draw(self, participants: int, trials: int, rng: np.random.Generator) -> pd.DataFrame:
        rules = self.lasting(trials).with_files(read_rows).for_session(participants)
        return self.rows(rules, participants, rng)

    def rows(self, rules: Any, participants: int, rng: np.random.Generator) -> pd.DataFrame:
        raise NotImplementedError

    def points(self, played: pd.DataFrame) -> float:
        """The mean that a person wins in a round."""
        raise NotImplementedError

    def minutes(self, trials: int) -> float:
        return self.lasting(trials).minutes()

    def bonus(self, played: pd.DataFrame, trials: int) -> float:
        return float(earnings(self.lasting(trials), [Fraction(float(self.points(played)))]))


def grouped(rules: Any, participants: int, rng: np.random.Generator) -> pd.DataFrame:
    """Who meets whom. By default, a fixed group is a cohort; rematched people are all one."""
    size, rounds = rules.group_size, rules.rounds
    if rules.waits and participants % size:
        raise Refusal(f"{participants} participants do not make groups of {size}")
    rows = pd.DataFrame(seats(participants, rounds))
    seat = rows["participant"].to_numpy() - 1
    cohort = seat // (rules.cohort_size or (participants if rules.matching == "random" else size))
    group, role = np.divmod(seat, size)
    if rules.matching == "random":
        sides = role if rules.FIXED_ROLES else np.zeros_like(role)
        order = np.lexsort((rng.random(len(rows)), cohort, sides, rows["round"]))
        place = np.argsort(order)
        group = (
            place % (participants // size) if rules.FIXED_ROLES else place % participants // size
        )
    rows = rows.assign(session=1, cohort=cohort + 1, group=group + 1, role=role + 1)
    if getattr(rules, "belief_share", 0):
        seed = seed_from(rng)
        rows["prompted"] = np.array([rules.prompts(n + 1, seed) for n in range(participants)], int)[
            seat
        ]
    return rows.assign(group_size=size, matching=rules.matching, feedback=int(rules.feedback))


def seed_from(rng: np.random.Generator) -> int:
    return int(rng.integers(2**62))


class Beauty(FromGame):
    name, RULES = "beauty_contest", BeautyContest

    def rows(self, rules: Any, participants: int, rng: np.random.Generator) -> pd.DataFrame:
        stated = {name: float(getattr(rules, name)) for name in ("p", "max_guess", "decimals")}
        rows = grouped(rules, participants, rng).drop(columns="role")
        return rows.assign(**stated, prize=float(rules.prize), statistic=rules.statistic)

    def points(self, played: pd.DataFrame) -> float:
        return (played["prize"] / played["group_size"]).mean()


class Entry(FromGame):
    name, RULES = "entry_game", EntryGame

    def rows(self, rules: Any, participants: int, rng: np.random.Generator) -> pd.DataFrame:
        rows = grouped(rules, participants, rng).drop(columns="role")
        shuffler = random.Random(seed_from(rng))
        orders = np.array([rules.schedule(shuffler) for _ in range(rows["cohort"].max())])
        pay = {name: float(getattr(rules, name)) for name in ("entry_slope", "stay_out_pay")}
        return rows.assign(capacity=orders[rows["cohort"] - 1, rows["round"] - 1], **pay)

    def points(self, played: pd.DataFrame) -> float:
        entrants = played.groupby(["group", "round"])["entered"].transform("sum")
        gains = entry_gain(played["capacity"], entrants, played["entry_slope"])
        return (played["stay_out_pay"] + played["entered"] * gains).mean()


class Matrix(FromGame):
    name, RULES = "matrix_games", MatrixGames

    def rows(self, rules: Any, participants: int, rng: np.random.Generator) -> pd.DataFrame:
        rows, seed = grouped(rules, participants, rng), seed_from(rng)
        cohorts = range(rows["cohort"].max())
        plans = [game for c in cohorts for game in rules.schedule(seed, c, f"c{c}")]
        games = {game.name: game for game in plans}
        views = [
            {"game": n, **g.seen_by(role).columns()} for n, g in games.items() for role in (1, 2)
        ]
        numbers = pd.factorize(np.array([game.name for game in plans], object))[0]
        which = numbers[(rows["cohort"] - 1) * rules.rounds + rows["round"] - 1]
        return rows.join(
            pd.DataFrame(views).iloc[2 * which + rows["role"] - 1].set_index(rows.index)
        )

    def points(self, played: pd.DataFrame) -> float:
        own, action = matrix_games.payoffs(played)[:, 0], played["action"].to_numpy(int) - 1
        order = np.lexsort((played["round"], played["group"]))
        a, b = order[: len(order) // 2 * 2].reshape(-1, 2).T
        met = played["game"].to_numpy()[a] == played["game"].to_numpy()[b]  # all but an odd one
        a, b = a[met], b[met]
        paid = np.r_[own[a, action[a], action[b]], own[b, action[b], action[a]]]
        return float(paid.mean())


class Risky(FromGame):
    name, RULES = "risky_choice", RiskyChoice

    def rows(self, rules: Any, participants: int, rng: np.random.Generator) -> pd.DataFrame:
        seed = str(seed_from(rng))
        gambles = [g.columns() for who in range(participants) for g in rules.schedule(seed, who)]
        return pd.DataFrame(gambles).assign(
            **seats(participants, rules.rounds), budget=rules.budget
        )

    def points(self, played: pd.DataFrame) -> float:
        worth = played["x1"] * played["p_x1"] + played["x2"] * played["p_x2"]
        bid, budget = played["wtp"], played["budget"]
        return (budget + bid / budget * (worth - (bid + 1) / 2)).mean()


class Pie(FromGame):
    name, RULES = "shrinking_pie", ShrinkingPie
    notes = (
        "Half the participants are buyers, and trials are per block. First prices are assumed "
        "normal, with a mean of 50% of max_value and a deviation of 10%; for the cost, a second "
        "price is half the first.",
    )

    def rows(self, rules: Any, participants: int, rng: np.random.Generator) -> pd.DataFrame:
        rows = pd.DataFrame(seats(participants // 2, rules.rounds * rules.blocks))
        block = (rows["round"].to_numpy() - 1) // rules.rounds
        swapped = (rules.treatments == "counterbalanced") & (rows["participant"] % 2 == 0)
        value = rng.integers(1, rules.max_value + 1, len(rows))
        price = np.round(rules.max_value * rng.normal(0.5, 0.1, len(rows)).clip(0, 1))
        return rows.assign(
            half=block + 1,
            rt_visible=(np.array(ORDERS[rules.treatments])[block] != swapped).astype(int),
            value=value,
            price=price,
            surplus=value - price,
            deadline=float(rules.answer_seconds),
        )

    def points(self, played: pd.DataFrame) -> float:
        later = float(self.rules.discount) * (played["value"] >= played["price"] / 2)
        return (played["value"] * later.mask(played["accepted"] == 1, 1)).mean() / 2


class Offers(FromGame):
    name, RULES = "alternating_offers", AlternatingOffers
    notes = (
        "Each proposer is assumed to look 0, 1 or 2 stages ahead with equal chances; for the "
        "cost, every first offer is accepted.",
    )

    def rows(self, rules: Any, participants: int, rng: np.random.Generator) -> pd.DataFrame:
        rows, seed = grouped(rules, participants, rng).query("role == 1"), seed_from(rng)
        return rows.assign(
            pie_1=[rules.pies(f"{seed}:{row}")[0] for row in rows.index],
            lookahead=rng.integers(0, 3, participants)[rows["participant"] - 1],
        )

    def points(self, played: pd.DataFrame) -> float:
        return played["pie_1"].mean() / 2


class Crowd(FromGame):
    name, RULES = "crowd_advice", CrowdAdvice
    notes = ("Advice is what each place in a chain would get had everyone before obeyed.",)

    def rows(self, rules: Any, participants: int, rng: np.random.Generator) -> pd.DataFrame:
        rows, seed = pd.DataFrame(seats(participants, rules.rounds)), str(seed_from(rng))
        policies = [rules.policy_of(seat + 1, seed) for seat in range(participants)]
        chains = [rules.chain(policies[n // rules.rounds], f"{seed}:{n}") for n in rows.index]
        places = rng.integers(1, rules.chain_length + 1, len(rows))
        rows["advice"] = [chain.equilibrium(n) for chain, n in zip(chains, places, strict=True)]
        rows[["reward_1", "reward_2"]] = [chain.rewards for chain in chains]
        return rows

    def points(self, played: pd.DataFrame) -> float:
        return played["reward_1"].where(played["action"] == 1, played["reward_2"]).mean()


GAMES = {game.name: game for game in FromGame.__subclasses__()}


def from_game(game: str | GameSettings, changes: Mapping[str, Any]) -> FromGame:
    """`game` is settings such as `EntryGame(rounds=5)`, or a name for the default ones."""
    for design in GAMES.values():
        if game == design.name or isinstance(game, design.RULES):
            rules = design.RULES() if isinstance(game, str) else game
            names = [field.name for field in dataclasses.fields(rules)]
            if unknown := [name for name in changes if name not in names]:
                raise Refusal(
                    f"{design.name} has no setting {unknown[0]}; it has {', '.join(names)}"
                )
            return design(dataclasses.replace(rules, **changes))
    raise Refusal(f"there is no design for {game}; give a file, or one of {', '.join(GAMES)}")
