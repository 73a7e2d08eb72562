"""Simulates a study many times, and fits each as the real one would be fitted."""

import itertools
import math
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from analysis.estimation.fits import Fit, difference
from analysis.estimation.model import Model, Unfixed
from analysis.estimation.parallel import in_parallel
from analysis.planning.designs import Design, FromGame, FromTable, Prices
from analysis.planning.results import Power, summarise
from analysis.reading import Paths, read_table
from kstep import Refusal, catalogue
from kstep.games.settings import GameSettings, convert

BATCH = 5  # runs in a task
MOST_DECISIONS = 2_000_000  # in one simulated study
PRICED = 5000  # decisions of each size that are scored by the game's rules, for the cost
MOST_RUNS = 100_000


@dataclass(frozen=True)
class Replication:
    rows: tuple[tuple[str, float, float, float, float], ...]  # name, truth, estimate, low, high
    bonuses: tuple[float, ...]  # each treatment's, if this run was priced
    notes: tuple[str, ...] = ()
    failure: str = ""


@dataclass(frozen=True)
class Simulation:
    design: Design
    truths: tuple[Model, ...]  # one a treatment
    model: Model  # what is fitted
    seed: int
    priced: bool

    def run(self, participants: int, trials: int, number: int) -> Replication:
        """Its seed follows from its own size and number, so the rest of the grid is no matter."""
        rng = np.random.default_rng([self.seed, participants, trials, number])
        played = [
            truth.simulate(self.design.draw(participants, trials, rng), int(rng.integers(2**62)))
            for truth in self.truths
        ]
        priced = self.priced and number * participants * trials < PRICED
        bonus = tuple(self.design.bonus(data, participants, trials) for data in played if priced)
        try:
            fits = [self.model.fit(data, seed=int(rng.integers(2**31))) for data in played]
        except Refusal as refusal:  # a small study may well give data that cannot be fitted
            return Replication((), bonus, failure=str(refusal))
        if not all(fit.converged for fit in fits):
            return Replication((), bonus, failure="the fit did not converge")
        return Replication(tuple(self.estimates(fits)), bonus, fits[0].notes)

    def estimates(self, fits: list[Fit]) -> Iterable[tuple[str, float, float, float, float]]:
        first, given = fits[0], self.truths[0].fixed
        for name, truth in given.items():
            if name in first.intervals:
                yield name, truth, first.params[name], *first.intervals[name]
        for later, earlier in itertools.permutations(given, 2):
            if contrast := first.details.get("contrasts", {}).get(name := f"{later} - {earlier}"):
                low, high = contrast.get("interval", (-np.inf, np.inf))
                yield name, given[later] - given[earlier], contrast["estimate"], low, high
        for second, truth_there in zip(fits[1:], self.truths[1:], strict=True):
            for name, truth in truth_there.fixed.items():
                if truth != given[name] and name in first.intervals and name in second.intervals:
                    estimate, ends = difference(second, first, name)
                    yield f"{name}[B] - {name}[A]", truth - given[name], estimate, *ends

    def runs(self, participants: int, trials: int, numbers: range) -> list[Replication]:
        return [self.run(participants, trials, number) for number in numbers]


def power(
    model: Model,
    design: "pd.DataFrame | GameSettings | Paths",
    *,
    participants: int | Iterable[Any] = (20, 40, 80, 160),
    trials: int | Iterable[Any] | None = None,
    null: Mapping[str, Any] | None = None,
    versus: Mapping[str, Any] | None = None,
    hold: Iterable[str] = (),
    settings: Mapping[str, Any] | None = None,
    runs: int = 200,
    seed: int = 0,
    fee: float = 5.0,
    bonus: float | None = None,
    hourly: float = 0.0,
    commission: float = 0.0,
) -> Power:
    """Power, recovery and cost for each number of participants and of trials.

    Args:
        model: Holds the true values. Any that it lacks are estimated from a pilot's table.
        design: A game's name or settings, or a table or its path.
        participants: The sizes to try.
        trials: The rounds for each person to try; by default, the design's own.
        null: Values to test against.
        versus: The values that differ in a second treatment of as many people.
        hold: Parameters that the fits take as known.
        settings: Changes to the game's settings.
        runs: Simulated studies of each size.
        seed: For all of them.
        fee: Pay for taking part.
        bonus: Mean earnings, in place of the simulated ones.
        hourly: The least pay for an hour.
        commission: The recruiter's share of all pay.

    Example:
        >>> analysis.power(analysis.QRE(precision=0.3), game, null={"precision": 0.2}).table
    """
    if not 2 <= runs <= MOST_RUNS or seed < 0:
        raise Refusal(f"runs must be from 2 to {MOST_RUNS:,}, and the seed 0 or more")
    tariff = Prices(fee, bonus, hourly, commission)
    hold = [hold] if isinstance(hold, str) else list(hold)
    plan, pilot = planned(design, model, settings or {})
    sizes = [
        (people, rounds)
        for rounds in counts("trials", plan.trials if trials is None else trials, 1)
        for people in counts("participants", participants, 2)
    ]
    if math.prod(sizes[-1]) > MOST_DECISIONS:
        raise Refusal(f"a simulated study may have at most {MOST_DECISIONS:,} decisions")
    for size in sizes:  # so that a bad size is refused now, not in an hour
        sample = plan.draw(*size, np.random.default_rng(seed))
    truth, notes = complete(model, sample, pilot, seed)
    nulls = {name: convert(name, value, float) for name, value in (null or {}).items()}
    for name in (*nulls, *(versus or ()), *hold):
        if name not in truth.fixed:
            raise Refusal(f"{name} has no given value; those that do are {', '.join(truth.fixed)}")
        if name in hold and (name in nulls or name in (versus or ())):
            raise Refusal(f"{name} is held fixed, so it cannot be tested")
    truth.replace(**nulls)  # refuses a value out of range
    truths = (truth, truth.replace(**versus)) if versus else (truth,)
    if versus and truths[0] == truths[-1]:
        raise Refusal("the second treatment's values are the same as the first's")
    if not model.ranges():
        raise Refusal(f"{model.name} has no parameter to test or recover")
    if not (free := [name for name in truth.fixed if name not in hold]):
        raise Refusal("there is nothing to estimate: give true values with --given, not --fix")
    simulation = Simulation(
        plan, truths, truth.replace(**dict.fromkeys(free)), seed, tariff.bonus is None
    )

    batches = [range(runs)[start : start + BATCH] for start in range(0, runs, BATCH)]
    tasks = [(*size, numbers) for numbers in batches for size in sizes]
    found: dict[tuple[int, int], list[Replication]] = {size: [] for size in sizes}
    done = in_parallel(simulation.runs, tasks, "Simulating", model.parallel)
    for task, batch in zip(tasks, done, strict=True):
        found[task[0], task[1]] += batch
    every = [run for cell in found.values() for run in cell]
    if not any(run.rows for run in every):
        raise Refusal(every[-1].failure or f"{', '.join(free)} cannot be estimated in this design")

    costs = {
        size: size[0]
        * len(truths)
        * tariff.per_person(
            float(np.mean([b for run in cell for b in run.bonuses] or 0)), plan.minutes(size[1])
        )
        for size, cell in found.items()
    }
    draws = pd.DataFrame(
        [
            (*size, n, *row)
            for size in sizes
            for n, run in enumerate(found[size])
            for row in run.rows
        ],
        columns=["participants", "trials", "run", "parameter", "truth", "estimate", "low", "high"],
    )
    nulls |= {name: 0.0 for name in draws["parameter"].unique() if name not in truth.fixed}
    if idle := [name for name in free if name not in set(draws["parameter"])]:
        notes.append(f"Not estimated in this design: {', '.join(idle)}.")
    if not plan.pays and tariff.bonus is None:
        notes.append("A table has no rules of pay, so the cost has no bonus (see --bonus).")
    notes += [*plan.notes, *remarks(every)]
    table = summarise(draws, nulls, runs, costs)
    if "null" not in table:
        notes.insert(0, "For power, name a test with --null or --versus.")
    if len(truths) > 1:
        notes.insert(0, "Participants are per treatment; the cost is of both.")
    return Power(table, draws, truths, plan.name, runs, seed, tariff, notes=tuple(notes))


def planned(
    design: Any, model: Model, settings: Mapping[str, Any]
) -> tuple[Design, pd.DataFrame | None]:
    """The design, and the table behind it if there is one."""
    if isinstance(design, GameSettings) or (isinstance(design, str) and design in catalogue.GAMES):
        game = FromGame(design, settings)
        lineage = {vars(cls).get("name") for cls in type(game.rules).__mro__}
        if lineage.isdisjoint(model.kinds):
            raise Refusal(
                f"{model.name} does not explain {game.name}: try {', '.join(model.kinds)}"
            )
        return game, None
    if settings:
        raise Refusal("settings change a game's design, not a file's")
    table = design if isinstance(design, pd.DataFrame) else read_table(design, among=model.kinds)
    return FromTable(table, model), table


def counts(name: str, given: Any, least: int) -> list[int]:
    values = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    numbers = sorted({convert(name, value, int) for value in values})
    if not numbers or numbers[0] < least:
        raise Refusal(f"{name} must be one or more numbers of at least {least}")
    return numbers


def complete(
    model: Model, sample: pd.DataFrame, pilot: pd.DataFrame | None, seed: int
) -> tuple[Model, list[str]]:
    """The model with every value that simulating needs."""
    try:
        model.simulate(sample, seed)
    except Unfixed as unfixed:
        if pilot is None or model.kind(pilot).missing(model.kind(pilot).typed(pilot).columns):
            raise Refusal(f"{unfixed}: use --given, or a pilot's file with choices") from None
        note = "The values that you did not give are the file's estimates, taken as exact."
        return model.fit(pilot, seed=seed, intervals=False).fitted, [note]
    return model, []


def remarks(runs: list[Replication]) -> list[str]:
    """The failures, and what a tenth of the fits or more had to say."""
    failures = Counter(run.failure for run in runs if run.failure)
    said = Counter(note for run in runs for note in run.notes).most_common(4)
    notes = [f"In {n / len(runs):.0%} of fits: {note}" for note, n in said if n >= len(runs) / 10]
    if failures:
        notes.append(
            f"{failures.total():,} of {len(runs):,} runs failed, and count as finding nothing; "
            f"most often, {failures.most_common(1)[0][0]}."
        )
    return notes
