"""The sessions that are played: each game, in each way of matching, in a lab and online."""

import random
from dataclasses import dataclass
from typing import Any

CODE = "SOAK42"  # what Prolific would take as finished
TWO_GAMES = """
SESSION_CONFIGS.append(
    session("two_games", "Two games", RiskyChoice(), seats=2)
    | {"app_sequence": ["intro", "risky_choice", "entry_game", "payment"]}
    | EntryGame().to_config()
)
"""
QUIZZES: dict[str, dict[str, Any]] = {
    "alternating_offers": {"keep": 35, "next": "responder", "none": 0},
    "beauty_contest": {"target": 40, "winner": "target", "tie": 10},
    "crowd_advice": {"same": 1.4, "again": "new", "free": "yes"},
    "cursor_bargaining": {"informed": 4, "uninformed": 2, "strike": 0},
    "entry_game": {"out": 1, "crowded": "less"},
    "matrix_games": {"own": 25, "other": 5},
    "risky_choice": {"bought": 130, "kept": 100, "limit": "whether"},
    "shrinking_pie": {"buyer": 30, "seller": 16, "told": "end"},
}
CURSOR = {"opening_seconds": 1, "bargaining_seconds": 4, "hold_seconds": 0.5}
PIE = {"answer_seconds": 3, "price_seconds": 4}
REAL_TIME = ("cursor_bargaining", "shrinking_pie")
# (config, seats, settings)
DESIGNS: list[tuple[str, int, dict[str, Any]]] = [
    ("beauty_contest", 5, {"group_size": 0}),
    ("beauty_contest", 6, {"matching": "random", "group_size": 3, "cohort_size": 6}),
    ("beauty_contest", 4, {"matching": "strangers", "group_size": 3}),
    ("entry_game", 6, {"matching": "fixed", "group_size": 3}),
    ("entry_game", 4, {"matching": "random", "group_size": 2, "cohort_size": 4, "feedback": True}),
    ("entry_game", 4, {"matching": "strangers", "group_size": 3}),
    ("matrix_games", 4, {"matching": "fixed"}),
    ("matrix_games", 4, {"matching": "random", "cohort_size": 4}),
    ("matrix_games", 4, {"matching": "strangers"}),
    ("alternating_offers", 4, {"matching": "fixed", "rounds": 3}),
    ("alternating_offers", 4, {"matching": "random", "cohort_size": 4, "rounds": 3}),
    ("risky_choice", 3, {}),
    ("crowd_advice", 4, {"policy": "transparent"}),
    ("two_games", 4, {"group_size": 2, "rounds": 3}),
    ("cursor_bargaining", 4, {"cohort_size": 2, "rounds": 6, "practice_rounds": 0} | CURSOR),
    ("cursor_bargaining", 5, {"cohort_size": 5, "rounds": 5, "practice_rounds": 1} | CURSOR),
    ("shrinking_pie", 4, {"cohort_size": 2, "rounds": 2, "practice_rounds": 0} | PIE),
    (
        "shrinking_pie",
        5,
        {"cohort_size": 5, "rounds": 3, "practice_rounds": 1, "treatments": "visible"} | PIE,
    ),
]
SEATS = sum(seats for _, seats, _ in DESIGNS)


@dataclass
class Session:
    """One design as it is run. `code` is set once it exists, and `closed` if it is closed."""

    config: str
    seats: int
    settings: dict[str, Any]
    opens: float  # s into the run
    code: str = ""
    closed: tuple[float, float] = (float("inf"), float("inf"))  # asked, done

    @property
    def online(self) -> bool:
        return self.settings["panel"] != "lab"

    def quiz(self, game: str) -> dict[str, Any]:
        partner = "same" if self.settings.get("matching") == "fixed" else "drawn"
        alone = 2 * self.settings.get("group_size", 0) - 1
        return QUIZZES[game] | {"partner": partner, "alone": alone}


def draw(people: int, pace: float, seed: int) -> list[Session]:
    """Sessions with at least that many seats. The next seed swaps each one's lab and online."""
    rng, sessions = random.Random(seed), list[Session]()
    while sum(session.seats for session in sessions) < people:
        laps, index = divmod(len(sessions), len(DESIGNS))
        config, seats, own = DESIGNS[index]
        minutes = round((12 + 6 * pace) / 60, 3)
        settings = {
            "panel": ("lab", "prolific")[(seed + laps + index) % 2],
            "code_finished": CODE,
            "seed": rng.randrange(1, 2**31),
            "rounds": 4,
            "paid_rounds": rng.choice((0, 1, 2)),
            "max_missed": rng.choice((1, 2)),
            "wait_pay_per_minute": 6,  # so that each second shows in the pay
            **dict.fromkeys(("lobby_minutes", "away_minutes", "settle_minutes"), minutes),
        }
        if config in REAL_TIME:
            settings |= {"feedback_seconds": 1, "briefing_seconds": 5, "return_seconds": 8}
            settings |= {"max_round_trip_ms": 0}
        else:
            settings |= {"return_seconds": 8} if config == "alternating_offers" else {}
            settings["decision_seconds"] = round(3 + 2 * pace)
            if config not in ("risky_choice", "crowd_advice"):
                settings["feedback_seconds"] = round(1 + 2 * pace)
        sessions.append(Session(config, seats, settings | own, rng.uniform(0, 10 + 2 * pace)))
    return sessions
