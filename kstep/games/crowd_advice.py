"""Chains of people who choose between two actions with fixed, unknown rewards."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

from kstep.games.cascades import CostlySignals
from kstep.games.draws import shuffled
from kstep.games.exploration import POLICIES, Planner
from kstep.games.priors import FORMS
from kstep.games.settings import MAX_ROUNDS, DecisionSettings, Record, Seat, exact, setting
from kstep.tables import Column

__all__ = ["Chain", "CostlySignals", "CrowdAdvice", "Planner", "exploration_thresholds"]

DECIMALS = 2  # of a reward
UNLUCKY = 0.001  # a normal prior has no lowest value, so the reward at this rank stands for it


def exploration_thresholds(first: Any, second: Any, agents: int) -> list[float]:
    """The first reward up to which agents 2, 3, ... are sent to try the second action.

    The list ends with the last agent who may be, and is empty if exploration is impossible.
    """
    return [threshold.value for threshold in Planner(first, second, agents).thresholds()]


@dataclass(frozen=True)
class Chain:
    """One draw of both rewards. Actions are 1 and 2, and `earlier` holds those taken so far."""

    planner: Planner
    policy: str
    rank: float  # of the first reward
    rewards: tuple[float, float]

    def advice(self, earlier: Sequence[int]) -> int:
        """The recommendation, or else the action that is best given what the policy shows."""
        tried = set(earlier)
        if self.policy == "none" or not tried:
            return 1
        if self.policy == "threshold" and tried != {1, 2}:
            explorer = self.planner.explorer(self.rank)
            return 2 if tried == {1} and explorer and len(earlier) + 1 >= explorer else 1
        first = self.rewards[0] if 1 in tried else self.planner.first.mean
        second = self.rewards[1] if 2 in tried else self.planner.second.mean
        return 2 if second > first or (second == first and tried == {1}) else 1

    def equilibrium(self, position: int) -> int:
        """The action in this place, had everyone before followed their advice."""
        actions: list[int] = []
        for _ in range(position):
            actions.append(self.advice(actions))
        return actions[-1]


COLUMNS = (
    Column("first_prior", str, "The distribution of reward_1."),
    Column("second_prior", str, "The distribution of reward_2."),
    Column("chain_length", int, "People in a full chain."),
    Column("policy", str, "none, transparent or threshold."),
    Column("chain", int, "Chain within session and policy. Equal numbers have equal rewards."),
    Column("position", int, "Place in the chain. Someone else takes it if it is not answered."),
    Column("reward_1", float, "What action 1 pays in this chain.", "points"),
    Column("reward_2", float, "What action 2 pays.", "points"),
    Column("earlier", str, "The chain's earlier actions, in order: `1 1 2`."),
    Column(
        "advice",
        int,
        "threshold: the recommendation. Otherwise not shown: the action with the higher "
        "expected reward, given what was shown.",
    ),
    Column("equilibrium_action", int, "The advice, had everyone earlier followed theirs."),
    Column("action", int, "The action chosen."),
)


@dataclass(frozen=True)
class CrowdAdvice(DecisionSettings):
    """People choose in turn, and a policy decides what each learns of those before.

    Example:
        >>> game = CrowdAdvice(policy="threshold", chain_length=6)
    """

    procedure = (
        "In crowd advice, each person joined {rounds} chains of up to {chain_length} people. The "
        "two rewards had the priors {first_prior} and {second_prior} (policies: {policy})."
    )
    assumptions = "Advice is what each place in a chain would get had everyone before obeyed."
    row = "one choice in a chain; action 1 is shown as A and 2 as B"
    choice = "action"
    columns = COLUMNS

    rounds: int = setting(10, "Rounds for pay, each in another chain.", low=1, high=MAX_ROUNDS)
    point_value: Fraction = setting(Fraction(1, 4), "Money for one point.", low=0, high=10**6)
    endowment: Fraction = setting(Fraction(5), "Points given to cover losses.", low=0, high=10**9)
    bot_model: str = setting(
        "obedience follow_1=0.95 follow_2=0.85", "The model that simulated players follow."
    )
    policy: str = setting(
        "all",
        "none: people learn nothing of those before them. transparent: they see every earlier "
        "choice and reward. threshold: they get the optimal recommendation. "
        "all: each person is drawn into one of these.",
        choices=("all", *POLICIES),
    )
    chain_length: int = setting(10, "People in a full chain.", low=2, high=1000)
    first_prior: str = setting("uniform -1 5", f"The reward of A, in points: {FORMS}.")
    second_prior: str = setting("uniform -5 5", "The same for B, whose mean may not be higher.")

    def check(self) -> None:
        super().check()
        self.planner.thresholds()  # refuses priors that it cannot use

    @cached_property
    def planner(self) -> Planner:
        return Planner(self.first_prior, self.second_prior, self.chain_length)

    @cached_property
    def limits(self) -> list[tuple[int, float, float]]:
        """The thresholds as the instructions state them: place, reward, chance at that reward."""
        thresholds = enumerate(self.planner.thresholds(), 2)
        return [(place, round(value, DECIMALS), chance) for place, (value, chance) in thresholds]

    def safe_points(self) -> Fraction:
        priors = (self.planner.first, self.planner.second)
        lowest = (prior.value(UNLUCKY * (prior.kind == "normal")) for prior in priors)
        return exact(round(max(lowest), DECIMALS))

    def policy_of(self, seat: int, seed: str) -> str:
        """Every three seats hold one of each, so that a half-full session is balanced too."""
        block, place = divmod(seat - 1, len(POLICIES))
        return shuffled(POLICIES, f"{seed}:{block}")[place] if self.policy == "all" else self.policy

    def chain(self, policy: str, seed: str) -> Chain:
        rng, planner = random.Random(seed), self.planner
        ranks = [(rng.getrandbits(50) + 0.5) / 2**50 for _ in range(2)]  # never 0 or 1
        first, second = planner.first.value(ranks[0]), planner.second.value(ranks[1])
        return Chain(planner, policy, ranks[0], (round(first, DECIMALS), round(second, DECIMALS)))

    def stimuli(self, seat: Seat, seed: int) -> list[Record]:
        rng = random.Random(f"{seed}:{seat.participant}")
        policy = self.policy_of(seat.participant, str(seed))
        chains = (self.chain(policy, str(rng.random())) for _ in range(self.rounds))
        return [
            {"policy": policy, "advice": chain.equilibrium(rng.randint(1, self.chain_length))}
            | dict(zip(("reward_1", "reward_2"), chain.rewards, strict=True))
            for chain in chains
        ]

    def round_points(self, group: Sequence[Record]) -> Sequence[float]:
        return [row[f"reward_{row['action']:.0f}"] for row in group]

    def minutes(self) -> float:
        return 4 + self.rounds * 0.3
