"""Every game, model, kind of table and report section: kstep's own, and the study's.

A study adds its own by listing modules of its folder in `study.toml`, as in
`extensions = ["my_games"]`. Nothing built in is imported until it is asked for.

Example:
    >>> from kstep import catalogue
    >>> catalogue.game("entry_game").title
    'Entry game'
"""

import dataclasses
import functools
import importlib
import importlib.util
import inspect
import os
import sys
import tomllib
import traceback
from collections.abc import Iterator, Mapping
from pathlib import Path
from pkgutil import resolve_name
from types import ModuleType
from typing import Any

from kstep import Refusal
from kstep.games import GameSettings
from kstep.tables import PARTICIPANTS, PAYMENT, SETTINGS, Table


class Listing(Mapping[str, Any]):
    """Things of one sort by name. `base` and the built-in ones are given as `module:name`."""

    def __init__(self, noun: str, base: str, built_in: dict[str, str]) -> None:
        self.noun, self.base, self.built_in = noun, base, built_in

    def __getitem__(self, name: str) -> Any:
        own = self.own()
        return own[name] if name in own else imported(self.built_in[name])

    def __iter__(self) -> Iterator[str]:
        return iter(self.built_in | self.own())

    def __contains__(self, name: object) -> bool:
        return name in self.own() or name in self.built_in

    def __len__(self) -> int:
        return len(list(iter(self)))

    def named(self, name: str) -> Any:
        """As `listing[name]`, but an unknown name is refused with those that there are."""
        if name not in self:
            raise Refusal(
                f"there is no {self.noun} {name!r}; choose from {', '.join(sorted(self))}, "
                "or list the module of your own under extensions in study.toml"
            )
        return self[name]

    def own(self) -> dict[str, Any]:
        """Those that the study's extensions add."""
        found: dict[str, Any] = {}
        for module in extensions():
            for value in filter(self.holds, list(vars(module).values())):
                name = value.name
                taken = imported(self.built_in[name]) if name in self.built_in else None
                if (taken or found.setdefault(name, value)) is not value:
                    owner = "kstep" if taken else "another extension"
                    raise Refusal(
                        f"the extension {module.__name__} has a {self.noun} named {name}, and so "
                        f"has {owner}; give yours another name"
                    )
        return found

    def holds(self, value: Any) -> bool:
        if self.base.partition(":")[0] not in sys.modules:  # then nothing derives from it
            return False
        if not isinstance(value, type):
            return type(value) is imported(self.base)
        ours = value.__module__.startswith(("kstep.", "analysis."))
        unfinished = inspect.isabstract(value) or value.__name__.startswith("_")
        return issubclass(value, imported(self.base)) and not (ours or unfinished)


imported = functools.cache(resolve_name)

GAMES = Listing(
    "game",
    "kstep.games.settings:GameSettings",
    {
        "beauty_contest": "kstep.games.beauty_contest:BeautyContest",
        "entry_game": "kstep.games.entry_game:EntryGame",
        "matrix_games": "kstep.games.matrix_games:MatrixGames",
        "risky_choice": "kstep.games.risky_choice:RiskyChoice",
        "cursor_bargaining": "kstep.games.cursor_bargaining:CursorBargaining",
        "shrinking_pie": "kstep.games.shrinking_pie:ShrinkingPie",
        "alternating_offers": "kstep.games.alternating_offers:AlternatingOffers",
        "crowd_advice": "kstep.games.crowd_advice:CrowdAdvice",
    },
)


def games() -> dict[str, type[GameSettings]]:
    """Every game's class, by name."""
    return {name: game(name) for name in GAMES}


def game(name: str) -> type[GameSettings]:
    """The class of the game that has this name, such as `entry_game`."""
    found = GAMES.named(name)
    if any(isinstance(value, dataclasses.Field) for value in vars(found).values()):
        raise Refusal(f"the game {found.__name__} needs @dataclass(frozen=True) above its class")
    return found


def tables() -> dict[str, Table]:
    """Every table that an export may hold, by name: the games', then the people's."""
    of_games = (table for each in games().values() for table in tables_of(each))
    return {table.name: table for table in (*of_games, PARTICIPANTS, PAYMENT, SETTINGS)}


@functools.cache
def tables_of(declared: Any) -> tuple[Table, ...]:
    return declared.tables()


def study_folder(start: Path | None = None) -> Path | None:
    """The study that the working directory is in. An export is none, whatever it holds."""
    start = start or Path.cwd()
    for folder in (start, *start.parents):
        is_export = (folder / "manifest.json").exists() and not (folder / "settings.py").exists()
        if (folder / "study.toml").is_file() and not is_export:
            return folder
    return None


def study_file(folder: Path | None) -> dict[str, Any]:
    """What a study's `study.toml` says."""
    try:
        return tomllib.loads((folder / "study.toml").read_text("utf-8-sig")) if folder else {}
    except ValueError as error:
        raise Refusal(f"{folder}{os.sep}study.toml: {error}") from None


def extensions() -> list[ModuleType]:
    """The modules that the study lists, imported."""
    return [sys.modules.get(name) or load(name) for name in listed(Path.cwd())]


@functools.lru_cache(1)
def listed(start: Path) -> list[str]:
    folder = study_folder(start)
    names = study_file(folder).get("extensions", [])
    if not (isinstance(names, list) and all(str(name).isidentifier() for name in names)):
        raise Refusal(
            'study.toml: extensions lists modules without .py, as in extensions = ["my_games"]'
        )
    if folder is None or not names:
        return []
    if str(folder) not in sys.path:
        sys.path.append(str(folder))  # last, so that no file of the study hides a package
    importlib.invalidate_caches()
    for name in names:
        files = [folder / f"{name}.py", folder / name / "__init__.py"]
        if not any(file.is_file() for file in files):
            raise Refusal(f"study.toml lists the extension {name}, but there is no {files[0]}")
        spec = importlib.util.find_spec(name)
        origin = Path(spec.origin or "") if spec else Path()
        if name == "analysis" or origin.resolve() not in [file.resolve() for file in files]:
            raise Refusal(f"the extension {name} has the name of another module; rename it")
    return names


def load(name: str) -> ModuleType:
    try:
        return importlib.import_module(name)
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if Path(frame.filename).stem == name]
        place = f"{name}.py, line {lines[-1]}" if lines else name
        raise Refusal(
            f"an extension cannot be loaded: {place}: {type(error).__name__}: {error}"
        ) from error
