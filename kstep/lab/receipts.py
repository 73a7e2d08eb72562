"""The figures on a person's receipt: every step from their paid rounds to their money."""

from decimal import Decimal
from fractions import Fraction
from typing import Any

from kstep.games import pay
from kstep.games.draws import fingerprint
from kstep.lab import entrance, formats
from kstep.lab.internals.text import label_of
from kstep.lab.play import earnings
from kstep.lab.sessions import first_players, study_of
from kstep.lab.study import Ending


def receipt(participant: Any) -> dict[str, Any]:
    """The variables of `payment/Receipt.html`."""
    study, owed = study_of(participant.session), earnings.pay_of(participant)
    amounts = {"fee": owed.fee, "wait_pay": owed.wait_pay, "total": owed.total or Decimal(0)}
    players = first_players(participant)
    games = [game(player) for player in players if player.app in (participant.bonus or ())]
    in_part = participant.status == Ending.DROPPED_OUT and study.online and owed.fee
    return {
        "ending": participant.status,
        "closed_early": not all(player.completed() for player in players),
        "stranded": any(line["unplayed"] for line in games),
        "pay": owed,
        "money": {name: formats.money(x, study.currency) for name, x in amounts.items()},
        "share": in_part and not study.fee_dropped_out and earnings.rounds_done(participant),
        "waited": round(participant.waited),
        "games": games,
        "drawn": [line for line in games if line["rules"].has_draw and line["paid"]],
        "fingerprint": fingerprint(participant.draw_seed),
        "label": label_of(participant),
        "exit": entrance.exit_of(participant),
    }


def game(player: Any) -> dict[str, Any]:
    rules, currency, decisions = player.rules, player.study.currency, player.decisions()
    paid = [decision for decision in decisions if decision.paid]
    points = earnings.points_of(player, paid)
    drawn, unplayed = sum(points[: len(paid)], Fraction(0)), rules.rounds_to_pay - len(paid)
    total = pay.total_points(rules, points)
    return {
        "app": player.app,
        "title": rules.title,
        "template": f"{player.app}/outcome.html",
        "rules": rules,
        "paid": paid,
        "drawable": len(earnings.drawable(decisions)),
        "cut_short": not player.completed(),
        "drawn": drawn,
        "unplayed": unplayed,
        "average": pay.average(points),
        "made_up": unplayed * pay.average(points),
        "below_zero": total < 0,
        "points": max(total, 0),
        "exchange": formats.exchange(rules.point_value, currency),
        "amount": formats.money(Decimal(player.participant.bonus[player.app]), currency),
    }
