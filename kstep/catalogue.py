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

    def __init__(
        self, noun: str, base: str, built_in: dict[str, str], instances: bool = False
    ) -> None:
        self.noun, self.base, self.built_in, self.instances = noun, base, built_in, instances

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
        if self.instances or not isinstance(value, type):
            return self.instances and isinstance(value, imported(self.base))
        ours = value.__module__.startswith(("kstep.", "analysis."))
        unfinished = inspect.isabstract(value) or value.__name__.startswith("_")
        return issubclass(value, imported(self.base)) and not (ours or unfinished)


imported = functools.cache(resolve_name)
tables_of: Any = functools.cache(lambda declared: declared.tables())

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
MODELS = Listing(
    "model",
    "analysis.estimation.model:Model",
    {
        "ewa": "analysis.learning.ewa:EWA",
        "reinforcement": "analysis.learning.ewa:Reinforcement",
        "fictitious-play": "analysis.learning.ewa:FictitiousPlay",
        "self-tuning-ewa": "analysis.learning.ewa:SelfTuningEWA",
        "sophisticated-ewa": "analysis.learning.teaching:SophisticatedEWA",
        "teaching": "analysis.learning.teaching:Teaching",
        "nash": "analysis.games.equilibrium_models:Nash",
        "uniform": "analysis.games.equilibrium_models:Uniform",
        "neural": "analysis.neural.models:NeuralPlay",
        "neural-bundled": "analysis.neural.models:BundledNetwork",
        "neural-qlk": "analysis.neural.models:NeuralLevelK",
        "neural-qre": "analysis.neural.models:NeuralQRE",
        "qre": "analysis.games.equilibrium_models:QRE",
        "qlk": "analysis.games.quantal_level_k:QuantalLevelK",
        "ch": "analysis.games.thinking_steps:CognitiveHierarchy",
        "level-k": "analysis.games.thinking_steps:LevelK",
        "qch": "analysis.games.thinking_steps:QuantalHierarchy",
        "prompted": "analysis.games.prompted:PromptedHierarchy",
        "eu": "analysis.risk.models:ExpectedUtility",
        "pt": "analysis.risk.models:ProspectTheory",
        "ddm": "analysis.diffusion.model:DriftDiffusion",
        "lookahead": "analysis.bargaining.lookahead:Lookahead",
        "obedience": "analysis.advice.model:Obedience",
    },
)
KINDS = Listing(
    "kind of table",
    "analysis.reading.kind:Kind",
    {
        "alternating_offers": "analysis.bargaining.kinds:ALTERNATING_OFFERS",
        "beauty_contest": "analysis.games.kinds:BEAUTY_CONTEST",
        "choice_and_time": "analysis.diffusion.kinds:KIND",
        "crowd_advice": "analysis.advice.kinds:KIND",
        "cursor_bargaining": "analysis.bargaining.kinds:CURSOR_BARGAINING",
        "entry_game": "analysis.games.kinds:ENTRY_GAME",
        "risky_choice": "analysis.risk.kinds:VALUATIONS",
        "gamble_pairs": "analysis.risk.kinds:CHOICES",
        "matrix_games": "analysis.games.kinds:MATRIX_GAMES",
        "shrinking_pie": "analysis.bargaining.kinds:SHRINKING_PIE",
    },
    instances=True,
)
SECTIONS = Listing(
    "report section",
    "analysis.reporting.document:Section",
    {
        "Data and exclusions": "analysis.reporting.overview:OVERVIEW",
        "Beauty contest": "analysis.games.sections.one_shot:BEAUTY",
        "Entry game": "analysis.games.sections.one_shot:ENTRY",
        "Matrix games": "analysis.games.sections.one_shot:MATRIX",
        "Networks and complexity": "analysis.neural.section:SECTION",
        "Belief prompts": "analysis.games.sections.beliefs:SECTION",
        "Learning": "analysis.learning.section:SECTION",
        "Look-ups in matrix games": "analysis.games.sections.lookups:SECTION",
        "Cursor bargaining": "analysis.bargaining.sections.cursor_bargaining:SECTION",
        "Predicting strikes": "analysis.bargaining.sections.strikes:SECTION",
        "Alternating offers": "analysis.bargaining.sections.alternating_offers:SECTION",
        "Shrinking pie": "analysis.bargaining.sections.shrinking_pie:SECTION",
        "Drift diffusion": "analysis.diffusion.section:SECTION",
        "Crowd advice": "analysis.advice.section:SECTION",
        "Risky choice": "analysis.risk.section:VALUATIONS",
        "Choices between gambles": "analysis.risk.section:PAIRS",
        "Parameter recovery": "analysis.reporting.overview:RECOVERY",
        "Methods": "analysis.reporting.methods:METHODS",
        "References": "analysis.reporting.methods:REFERENCES",
    },
    instances=True,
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


def table(name: str) -> Table | None:
    """The table of that name, if there is one. Only its own game is imported."""
    owners = (game(each) for each in GAMES if f"{name}_".startswith(f"{each}_"))
    found = (
        *(table for each in owners for table in tables_of(each)),
        PARTICIPANTS,
        PAYMENT,
        SETTINGS,
    )
    return next((table for table in found if table.name == name), None)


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
    return [sys.modules.get(name) or load(name) for name in listed(os.getcwd())]  # noqa: PTH109


@functools.lru_cache(1)
def listed(start: str) -> list[str]:
    folder = study_folder(Path(start))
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
        frames = inspect.trace(0)
        lines = [frame.lineno for frame in frames if Path(frame.filename).stem == name]
        place = f"{name}.py, line {lines[-1]}" if lines else name
        raise Refusal(
            f"an extension cannot be loaded: {place}: {type(error).__name__}: {error}"
        ) from error
