"""What someone who has reached an ending is owed."""

from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from typing import Any

from kstep.games import pay
from kstep.games.settings import exact
from kstep.lab.internals import pages
from kstep.lab.sessions import first_players, study_of
from kstep.lab.study import Ending
from kstep.tables import Status


@dataclass(frozen=True)
class Pay:
    fee: Decimal
    wait_pay: Decimal
    bonus: Decimal | None  # None until it is settled

    @property
    def total(self) -> Decimal | None:
        return None if self.bonus is None else self.fee + self.wait_pay + self.bonus


def pay_of(participant: Any) -> Pay:
    study, earned = study_of(participant.session), participant.bonus
    fee = study.fee(Ending(participant.status), Fraction(*rounds_done(participant)))
    minutes = exact(round(participant.waited)) / 60
    return Pay(
        pay.to_money(fee, study.places),
        pay.to_money(study.wait_pay_per_minute * minutes, study.places),
        None
        if earned is None
        else pay.to_money(sum(map(exact, earned.values()), Fraction(0)), study.places),
    )


def rounds_done(participant: Any) -> tuple[int, int]:
    """Of someone who dropped out: the rounds that they did not miss, and all the rounds."""
    return pages.stored(participant, "rounds_done") or (0, 1)


def count_rounds(participant: Any) -> tuple[int, int]:
    players = first_players(participant)
    done = sum(rounds_not_missed(player) for player in players if player.begun())
    return done, sum(player.rules.all_rounds for player in players) or 1


def rounds_not_missed(player: Any) -> int:
    return player.rules.all_rounds - sum(d.status == Status.TIMED_OUT for d in player.decisions())


def drawable(decisions: list[Any]) -> list[Any]:
    """A missed round stays in the draw, or leaving would be a way to keep only good rounds."""
    return [d for d in decisions if d.status in (Status.ANSWERED, Status.TIMED_OUT)]


def points_of(player: Any, paid: list[Any]) -> list[Fraction]:
    if not paid and player.completed():
        return [player.rules.points_if_stranded]
    return [pay.from_stored(decision.points) for decision in paid]


def settle(participant: Any, final: bool) -> bool:
    """Draw the paid rounds and fix the bonus, unless it still depends on others' choices."""
    study, bonus = study_of(participant.session), {}
    left = participant.status == Ending.DROPPED_OUT
    for player in first_players(participant):
        if not player.begun() or (left and not rounds_not_missed(player)):
            continue
        paid = player.draw_paid(drawable(player.decisions()))
        if not player.score_paid(paid, final):
            return False
        for decision in paid:
            decision.paid = True
        earned = pay.earnings(player.rules, points_of(player, paid))
        bonus[player.app] = f"{pay.to_money(earned, study.places):f}"
    participant.bonus = bonus
    # oTree's Payments tab adds the participation fee to this, and so shows the same total.
    total = pay_of(participant).total or Decimal(0)
    participant.payoff = total - pay.to_money(study.participation_fee, study.places)
    return True
