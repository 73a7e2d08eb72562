"""Two-player games in normal form: named, random (Zhu et al. 2025) or from the user's file."""

import dataclasses
import itertools
import json
import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from pathlib import Path
from typing import ClassVar, Self

from kstep import Refusal
from kstep.games import lookups
from kstep.games.beliefs import BELIEF, PRIZE, BeliefSettings
from kstep.games.draws import shuffled
from kstep.games.matrix import NAMED, Game
from kstep.games.matrix_file import MAX_GAMES, read_games
from kstep.games.settings import MAX_ROUNDS, Record, Seat, exact, setting
from kstep.games.sheets import Reader
from kstep.tables import Column, Table

# Games in which 0, 1 or 2 players have a dominant action are kept with these chances, because
# an unthinned draw is mostly made of the last two kinds.
KEEP = (1, 1 / 2, 1 / 4)


def random_games(seed: int, max_payoff: int = 50) -> Iterator[Game]:
    """Distinct 2x2 games with a pure equilibrium. Each player's payoffs have their own scale."""
    rng = random.Random(seed)
    seen = set()

    def payoffs() -> tuple[tuple[float, ...], ...]:
        top = rng.randint(1, max_payoff)
        return tuple((rng.randint(1, top), rng.randint(1, top)) for _ in range(2))

    while True:
        own, other = payoffs(), payoffs()
        game = Game("g" + "_".join(map(str, itertools.chain(*own, *other))), own, other)
        dominant = game.has_dominant_action() + game.seen_by(2).has_dominant_action()
        if game.pure_equilibria() and rng.random() < KEEP[dominant] and game.name not in seen:
            seen.add(game.name)
            yield game


COLUMNS = (
    Column("game", str, "The game's name; for a random game, made from its payoffs."),
    Column("role", int, "1 for the game's row player, 2 for its column player."),
    Column("own_ij", float, "The decider's payoff for action i against action j.", "points"),
    Column("other_ij", float, "The opponent's payoff in that same cell.", "points"),
    Column("row_order", str, "The decider's actions as shown, top to bottom: `2 1`."),
    Column("column_order", str, "The opponent's actions as shown, left to right."),
    Column("action", int, "The action chosen, as i; not its position on the screen."),
    Column("partner", str, "The opponent's participant code."),
    Column("other_action", int, "The opponent's action, as j."),
    *BELIEF,
    Column("belief", str, "The stated chance of each action j, in per cent: `70 30`."),
    Column("covered", bool, "1 if payoffs were in boxes; matrix_games_lookups has each look."),
    Column("looks", int, "Openings of a box."),
    Column("own_seconds", float, "Time for which one of the decider's payoffs was open.", "s"),
    Column("other_seconds", float, "The same for the opponent's payoffs.", "s"),
    Column("own_seen", float, "Share of own payoffs that were open for 0.2 s or more at once."),
    Column("other_seen", float, "The same for the opponent's payoffs."),
)


@dataclass(frozen=True)
class MatrixGames(BeliefSettings):
    """Pairs play a game in normal form in each round.

    Example:
        >>> game = MatrixGames(games="stag_hunt", matching="fixed")
    """

    procedure = "Participants played {rounds} rounds of two-player matrix games."
    row = "one choice in a two-player game"
    choice = "action"
    columns = COLUMNS

    FIXED_ROLES: ClassVar[bool] = True

    rounds: int = setting(20, "Rounds played for pay.", low=1, high=MAX_ROUNDS)
    point_value: Fraction = setting(Fraction(1, 100), "Money for one point.", low=0, high=10**6)
    bot_model: str = setting(
        "qch tau=1.5 precision=0.3", "The model that simulated players follow."
    )
    group_size: int = setting(2, "People in a group.", low=2, high=2, editable=False)
    matching: str = setting(
        "strangers",
        "strangers: nobody waits, and partners are drawn afterwards for pay. "
        "fixed: the same partner every round. random: a new one every round.",
        choices=("strangers", "fixed", "random"),
    )
    games: str = setting(
        "random", f"random, the path of a CSV file, or a list from: {', '.join(NAMED)}."
    )
    pool_size: int = setting(
        0, "Random games to make; 0 is one a round, 1 repeats one game.", low=0, high=MAX_GAMES
    )
    max_payoff: int = setting(50, "The largest payoff in a random game.", low=5, high=10**6)
    shuffle_games: bool = setting(True, "Play the games in random order.")
    shuffle_actions: bool = setting(True, "Show rows and columns in random order.")
    covered: bool = setting(False, "Hide each payoff in a box, and record every look into one.")
    belief_prize: Fraction = setting(Fraction(20), PRIZE, low=0, high=10**6)
    game_list: str = setting("", "The games as they were when the session began.", editable=False)

    @classmethod
    def more_tables(cls, main: Table) -> tuple[Table, ...]:
        return (lookups.table(main.name, "The payoff's column in matrix_games, such as own_12."),)

    def with_files(self, read_rows: Reader) -> Self:
        listed = [dataclasses.astuple(game) for game in self.listed_games(read_rows)]
        return dataclasses.replace(self, game_list=json.dumps(listed) if listed else "")

    def listed_games(self, read_rows: Reader) -> list[Game]:
        if self.games.lower() == "random":
            return []
        if Path(self.games).suffix:
            return read_games(Path(self.games), read_rows)
        names = self.games.lower().replace(",", " ").split() or [""]
        if unknown := [name for name in names if name not in NAMED]:
            raise Refusal(
                f"no game is named {unknown[0]!r}: give random, a CSV file, or {', '.join(NAMED)}"
            )
        return [NAMED[name] for name in names]

    def safe_points(self) -> Fraction:
        """Random games have no losses."""
        games = pool(self, 0) if self.game_list else ()
        sure = (max(map(min, game.seen_by(role).own)) for game in games for role in (1, 2))
        return exact(min(sure, default=0))

    def schedule(self, seed: int, pair: int, player: str) -> list[Game]:
        """A game for each round. Pairs 0, 1, ... take consecutive blocks of a larger pool."""
        games = pool(self, seed)
        start = pair * self.rounds if len(games) > self.rounds else 0
        block = [games[(start + turn) % len(games)] for turn in range(self.rounds)]
        if self.shuffle_games:
            random.Random(f"{seed}:{player}").shuffle(block)
        return block

    def display_order(self, actions: int, seed: str) -> list[int]:
        numbers = range(1, actions + 1)
        return shuffled(numbers, seed) if self.shuffle_actions else list(numbers)

    def stimuli(self, seat: Seat, seed: int) -> list[Record]:
        games = self.schedule(seed, seat.cohort - 1, f"c{seat.cohort - 1}")
        rounds = zip(games, super().stimuli(seat, seed), strict=True)
        return [shown(game, seat.role) | asked for game, asked in rounds]

    def round_points(self, group: Sequence[Record]) -> Sequence[Fraction]:
        pairs = zip(group, reversed(group), strict=True)
        return [exact(own[f"own_{own['action']:.0f}{other['action']:.0f}"]) for own, other in pairs]


@lru_cache(maxsize=2 * MAX_ROUNDS)
def shown(game: Game, role: int) -> Record:
    return {"game": game.name, "role": role, **game.seen_by(role).columns()}


def attention(game: Game, looks: Sequence[lookups.Look]) -> dict[str, float]:
    """The exported summary of one decision's looks."""
    summary: dict[str, float] = {"looks": len(looks)}
    for whose in ("own", "other"):
        boxes = {name for name in game.columns() if name.startswith(whose)}
        summary[f"{whose}_seconds"] = lookups.seconds(looks, boxes)
        summary[f"{whose}_seen"] = len(boxes & lookups.seen(looks)) / len(boxes)
    return summary


@lru_cache(maxsize=32)
def pool(rules: MatrixGames, seed: int) -> Sequence[Game]:
    if rules.game_list:
        return [Game.from_lists(*game) for game in json.loads(rules.game_list)]
    size = rules.pool_size or rules.rounds
    return list(itertools.islice(random_games(seed, rules.max_payoff), size))
