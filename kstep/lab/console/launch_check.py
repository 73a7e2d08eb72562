"""`kstep check`: what would go wrong at launch, and what the study will take and cost."""

import statistics
import sys
from fractions import Fraction
from typing import Any

from kstep import Refusal
from kstep.lab import endings, formats
from kstep.lab.console import simulation
from kstep.lab.internals import sessions
from kstep.lab.sessions import games_of, rules_of, study_of
from kstep.lab.study import Ending

MIN_PASSWORD = 8
OVERHEAD_MINUTES = 2  # consent and receipt


def run(
    configs: list[str], seats: int | None, changes: dict[str, Any], server: dict[str, Any]
) -> None:
    problems = list(server_problems(**server))
    for name in configs or sessions.CONFIGS:
        try:
            found = session_problems(simulation.play(name, seats, 1, changes))
        except Refusal as refusal:
            found = [str(refusal)]
        problems += [f"{name}: {problem}" for problem in found]
    for problem in problems:
        print(f"FAIL {problem}")
    if problems:
        sys.exit(f"kstep: not ready to launch: {len(problems)} problem(s), first: {problems[0]}")
    print("Ready to launch.")


def server_problems(debug: bool, auth_level: str, admin_password: str) -> list[str]:
    checks = {
        "debug mode is on, and shows participants what the design hides": debug,
        f"the admin pages are open: the auth level is {auth_level!r}": auth_level != "STUDY",
        f"the admin password has under {MIN_PASSWORD} characters": len(admin_password)
        < MIN_PASSWORD,
    }
    return [problem for problem, holds in checks.items() if holds]


def session_problems(session: Any) -> list[str]:
    """The session has been played by bots, so every page has been seen to work."""
    study, panel = study_of(session), study_of(session).recruiter
    games = [rules_of(session, app) for app in games_of(session)]
    minutes = OVERHEAD_MINUTES + sum(rules.minutes() for rules in games)
    totals = [Fraction(endings.pay_of(person).total or 0) for person in session.get_participants()]
    hourly = study.participation_fee * 60 / Fraction(minutes)

    def money(amount: Any) -> str:
        return formats.money(round(Fraction(amount), study.places), study.currency)

    print(
        f"{session.config['name']}: about {minutes:.0f} minutes, without waiting. With simulated "
        f"players, {len(totals)} people cost {money(sum(totals))} before any panel's charges: "
        f"{money(statistics.mean(totals))} each, from {money(min(totals))} to {money(max(totals))}."
    )
    minimum = panel.hourly_minimum.get(study.currency, 0)
    fees = [study.fee(ending) for ending in Ending]
    checks = {
        f"the fee alone is {money(hourly)} an hour, under {panel.title}'s minimum of "
        f"{money(minimum)}": hourly < minimum,
        f"{panel.title} pays in {' or '.join(panel.hourly_minimum)}, not {study.currency}": (
            panel.hourly_minimum and not minimum
        ),
        f"{panel.title} pays its whole reward or nothing, so no fee may lie between": (
            panel.returns_by_form and any(0 < fee < study.participation_fee for fee in fees)
        ),
        "with decision_seconds at 0, one absent person stops a group for good": study.online
        and any(getattr(r, "decision_seconds", 1) == 0 and getattr(r, "waits", 0) for r in games),
        "the group is the whole session, which online will never be there at once": study.online
        and any(
            getattr(r, "waits", 0) and max(r.group_size, r.cohort_size) == len(totals) > 2
            for r in games
        ),
    }
    return [problem for problem, holds in checks.items() if holds]
