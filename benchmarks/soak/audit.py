"""Everyone's points, draw and pay, worked out again from an export alone.

It follows the manual, and shares no code with kstep.
"""

import hashlib
import math
from collections.abc import Iterator
from fractions import Fraction

Row = dict[str, str]
Tables = dict[str, list[Row]]
IN_THE_DRAW = ("answered", "timed out")
REAL_TIME = ("cursor_bargaining", "shrinking_pie")


def digest(*parts: object) -> int:
    return int(hashlib.sha256(":".join(map(str, parts)).encode()).hexdigest(), 16)


def exact(text: str) -> Fraction:
    return Fraction(text).limit_denominator(10**6)


def cents(amount: Fraction) -> Fraction:
    return Fraction(math.floor(amount * 100 + Fraction(1, 2)), 100)


class Game:
    """One game of one session in an export, as in `Game(tables, "x1y2z3", "entry_game")`."""

    def __init__(self, tables: Tables, session: str, name: str) -> None:
        self.name, self.setting = name, settings(tables, session, name)
        rows = tables.get(name, []) + tables.get(f"{name}_sellers", [])
        self.rows = [row for row in rows if row["session"] == session]
        two_blocks = self.setting.get("treatments", "hidden") not in ("hidden", "visible")
        self.blocks, self.block_rounds = 1 + two_blocks, int(self.setting["rounds"])
        self.rounds = self.blocks * self.block_rounds
        self.block_paid = int(self.setting["paid_rounds"]) or self.block_rounds

    def rows_of(self, participant: str) -> list[Row]:
        return [row for row in self.rows if row["participant"] == participant]

    def draw(self, participant: str, seed: str) -> list[Row]:
        rows = [row for row in self.rows_of(participant) if row["status"] in IN_THE_DRAW]
        rows.sort(key=lambda row: digest(seed, self.name, row["round"]))
        blocks = (
            [row for row in rows if (int(row["round"]) - 1) // self.block_rounds == block]
            for block in range(self.blocks)
        )
        return [row for block in blocks for row in block[: self.block_paid]]

    def others(self, row: Row) -> list[Row]:
        """The answers that this one is scored against."""
        answers = [
            other
            for other in self.rows
            if other["status"] == "answered" and other["participant"] != row["participant"]
        ]
        if row["matching"] != "strangers":
            return [r for r in answers if (r["round"], r["group"]) == (row["round"], row["group"])]
        same = {"entry_game": "capacity", "matrix_games": "game"}.get(self.name, "round")
        answers.sort(key=lambda other: int(other["round"]))
        return [
            next(r for r in answers if r["participant"] == code and r[same] == row[same])
            for code in row["drawn_with"].split()
        ]

    def points(self, row: Row, seed: str) -> Fraction:
        if self.name == "shrinking_pie":
            partner = [r for r in self.rows_of(row["partner"]) if r["round"] == row["round"]]
            return shrinking_pie(row, cut_off=any(r["status"] != "answered" for r in partner))
        if row["status"] == "timed out":
            return Fraction(-1 if self.name == "crowd_advice" else 0)
        match self.name:
            case "beauty_contest":
                return beauty_contest(row, self.others(row))
            case "entry_game":
                return entry_game(row, self.others(row))
            case "matrix_games":
                return matrix_games(row, self.others(row))
            case "alternating_offers":
                return alternating_offers(row)
            case "risky_choice":
                return risky_choice(row, seed)
            case "crowd_advice":
                return exact(row[f"reward_{row['action']}"])
        return cursor_bargaining(row)

    def missed(self, participant: str) -> int:
        return sum(row["status"] == "timed out" for row in self.rows_of(participant))

    def ran_to_its_end(self, participant: str) -> bool:
        rows = self.rows_of(participant)
        return any(int(r["round"]) == self.rounds and r["status"] != "interrupted" for r in rows)

    def earnings(self, participant: str, seed: str) -> Fraction:
        drawn = [self.points(row, seed) for row in self.draw(participant, seed)]
        if not drawn:
            drawn = [
                exact(self.setting.get("stranded_points", "0")) * self.ran_to_its_end(participant)
            ]
        points = sum(drawn, Fraction(0)) / len(drawn) * self.blocks * self.block_paid
        worth = exact(self.setting["point_value"])
        return cents(max(exact(self.setting["endowment"]) + points, Fraction(0)) * worth)


def beauty_contest(row: Row, others: list[Row]) -> Fraction:
    guesses = [Fraction(r["guess"]) for r in (row, *others)]
    target = exact(row["p"]) * sum(guesses) / len(guesses)
    distances = [abs(guess - target) for guess in guesses]
    best = min(distances)
    return (distances[0] == best) * exact(row["prize"]) / distances.count(best)


def entry_game(row: Row, others: list[Row]) -> Fraction:
    free_places = int(row["capacity"]) - sum(int(r["entered"]) for r in (row, *others))
    gain = exact(row["entry_slope"]) * free_places
    return exact(row["stay_out_pay"]) + int(row["entered"]) * gain


def matrix_games(row: Row, others: list[Row]) -> Fraction:
    columns = [r["action"] for r in others] or ["1", "2"]
    return sum((exact(row[f"own_{row['action']}{j}"]) for j in columns), Fraction(0)) / len(columns)


def alternating_offers(row: Row) -> Fraction:
    for stage, proposer in enumerate("121", 1):
        if row[f"accepted_{stage}"] == "1":
            offer = Fraction(row[f"offer_{stage}"])
            return int(row[f"pie_{stage}"]) - offer if row["role"] == proposer else offer
    return Fraction(0)


def risky_choice(row: Row, seed: str) -> Fraction:
    budget = int(row["budget"])
    price = 1 + digest(seed, "price", row["round"]) % budget
    ticket = Fraction(1 + digest(seed, "ticket", row["round"]) % 100, 100)
    high, low = exact(row["p_x2"]), exact(row["p_x1"])
    prize = exact(row["x2"] if ticket <= high else row["x1"] if ticket <= high + low else "0")
    return budget + (price <= exact(row["wtp"])) * (prize - price)


def cursor_bargaining(row: Row) -> Fraction:
    if row["deal"] != "1":
        return Fraction(0)
    agreed = exact(row["agreed"])
    return exact(row["pie"]) - agreed if row["role"] == "informed" else agreed


def shrinking_pie(row: Row, cut_off: bool) -> Fraction:
    """A buyer is fined for each price left unanswered, unless they were cut off for it."""
    buys, profit = row["role"] == "buyer", Fraction(0)
    stages = [stage for stage in ("", "2") if row[f"price{stage}"]]
    answers = [row[f"accepted{stage}"] for stage in stages]
    if "1" in answers:
        price = int(row[f"price{stages[-1]}"])
        factor = exact(row["discount"]) ** (len(stages) - 1)
        profit = factor * (int(row["value"]) - price if buys else price)
    fined = answers[:-1] if cut_off else answers
    return profit - buys * fined.count("") * exact(row["penalty"])


def settings(tables: Tables, session: str, app: str = "") -> dict[str, str]:
    rows = (row for row in tables["settings"] if (row["session"], row["app"]) == (session, app))
    return {row["setting"]: row["value"] for row in rows}


def games_of(tables: Tables, session: str) -> list[Game]:
    names = {row["app"]: None for row in tables["settings"] if row["session"] == session}
    return [Game(tables, session, name) for name in names if name]


def has_begun(tables: Tables, game: Game, payment: Row) -> bool:
    """A real-time game begins with a briefing and practice, which have no row in its table."""
    if game.name in REAL_TIME and payment["ending"] == "finished":
        return True
    return bool(game.rows_of(payment["participant"]))


def pay(tables: Tables, payment: Row) -> dict[str, Fraction]:
    """The money columns of someone who has an ending."""
    code, ending, study = (
        payment["participant"],
        payment["ending"],
        settings(tables, payment["session"]),
    )
    games = games_of(tables, payment["session"])
    bonus, rounds_done = Fraction(0), 0
    for game in (game for game in games if has_begun(tables, game, payment)):
        rounds_done += game.rounds - game.missed(code)
        if ending != "dropped out" or game.missed(code) < game.rounds:
            bonus += game.earnings(code, payment["draw_seed"])
    share = Fraction(ending in ("finished", "no partner"))
    if study["panel"] == "lab":
        share = Fraction(ending != "study full")
    elif ending == "dropped out":
        share = Fraction(rounds_done, sum(game.rounds for game in games))
    fee = cents(share * exact(study["participation_fee"]))
    [waited] = (row["waited"] for row in tables["participants"] if row["participant"] == code)
    wait_pay = cents(exact(study["wait_pay_per_minute"]) * exact(waited) / 60)
    return {"fee": fee, "wait_pay": wait_pay, "bonus": bonus, "total": fee + wait_pay + bonus}


def differences(tables: Tables, payment: Row) -> Iterator[str]:
    """Where the export differs from the rules, for someone whose pay is settled."""
    code, seed = payment["participant"], payment["draw_seed"]
    for game in games_of(tables, payment["session"]):
        rows, drawn = game.rows_of(code), game.draw(code, seed)
        numbers = sorted(int(row["round"]) for row in rows)
        if len(set(numbers)) < len(numbers):
            yield f"rounds: {game.name} has {numbers}"
        if payment["ending"] == "dropped out" and rows and game.rounds not in numbers:
            yield f"rounds: left {game.name}, but only {numbers} of {game.rounds} have rows"
        for row in rows:
            place, status = f"{game.name} round {row['round']} ({row['status']})", row["status"]
            unscored = row.get("matching") == "strangers" and status == "answered"
            if status in IN_THE_DRAW and (row in drawn or not unscored):
                points = game.points(row, seed)
                if not row["points"] or exact(row["points"]) != points:
                    yield f"points: {place} has {row['points']!r}, not {points}"
        earns = payment["ending"] != "dropped out" or game.missed(code) < game.rounds
        paid = sorted(int(row["round"]) for row in rows if row["paid"] == "1")
        if paid != (due := sorted(int(row["round"]) for row in drawn if earns)):
            yield f"draw: {game.name} pays rounds {paid}, not {due}"
    for column, amount in pay(tables, payment).items():
        if Fraction(payment[column]) != amount:
            yield f"pay: {column} is {payment[column]}, not {float(amount):.2f}"
