"""Simulated people for each app's `tests.py`. They follow the session's `bot_model`."""

import random
import sys
from collections.abc import Callable, Iterable
from importlib.machinery import PathFinder
from importlib.util import module_from_spec
from typing import TYPE_CHECKING, Any

from otree.api import Bot

from kstep import shipped
from kstep.games.draws import digest
from kstep.lab import export
from kstep.tables import Status

if TYPE_CHECKING:
    import pandas as pd


def import_analysis() -> None:
    """oTree looks in the study folder first, where `analysis.py` may be the researcher's own."""
    spec = PathFinder.find_spec("analysis", [str(shipped.PACKAGE.parent)])
    if spec and spec.loader and "analysis" not in sys.modules:
        spec.loader.exec_module(sys.modules.setdefault("analysis", module_from_spec(spec)))


import_analysis()


class ModelBot(Bot):
    """The base of an app's `PlayerBot`: an oTree bot that can choose by a model.

    Example:
        ```python
        class PlayerBot(ModelBot):
            def play_round(self):
                if self.round_number == 1:
                    yield Instructions
                if self.can_decide():
                    yield Give, {"gift": self.choice("gift")}
                    yield Results
        ```
    """

    def person_seed(self, *purpose: object) -> int:
        return int(
            digest(self.player.seed("bot", self.participant.id_in_session, *purpose))[:15], 16
        )

    def quiz_answers(self, page: Any) -> dict[str, str]:
        """The right answers to a `QuizPage`, as in `yield Quiz, self.quiz_answers(Quiz)`."""
        answers = page.answers(self.player.rules).items()
        return {
            name: right if isinstance(right, str) else f"{float(right):.3f}"
            for name, right in answers
        }

    def can_decide(self) -> bool:
        """False for a bot that was left over in the lobby, or has nobody to play this round."""
        return not self.participant.status and self.player.is_open()

    def model(self) -> Any:
        """The session's `bot_model`. The export names it only for a bot that has asked for it."""
        import analysis

        self.player.note_model()
        return analysis.model_from_text(self.player.rules.bot_model)

    def choice(self, column: str, stimulus: Callable[[int], dict[str, Any]] = lambda _: {}) -> Any:
        """This round's choice, drawn from the session's `bot_model`.

        Args:
            column: The column of the game's table that holds the choice.
            stimulus: Gives, for a round's number, those of its columns that are not settings.
        """
        player, model = self.player, self.model()
        if model.learns:
            return model.next_choice(self.table(self.history(stimulus)), self.person_seed())
        if not (plan := self.memory()):  # all rounds at once, so that a person keeps their type
            design = self.table(
                {"round": n} | stimulus(n) for n in range(1, player.rules.rounds + 1)
            )
            plan += model.simulate(design, seed=self.person_seed())[column].tolist()
        return plan[player.round_number - 1]

    def memory(self) -> list[Any]:
        """Lasts through this game, unlike the bot, which oTree makes anew in each round."""
        return self.participant_bot.__dict__.setdefault(f"memory_{self.player.app}", [])

    def history(self, stimulus: Callable[[int], dict[str, Any]]) -> list[dict[str, Any]]:
        """This person's earlier rounds as they will be exported, then the present one."""
        player, earlier = self.player, self.memory()
        now = player.round_number
        earlier += [player.in_round(n).export_row() for n in range(len(earlier) + 1, now)]
        rows = [row for row in earlier if row["status"] == Status.ANSWERED]
        rows.append(player.export_row() | stimulus(now))
        return [row | {"last_round": player.rules.rounds} for row in rows]

    def table(self, rows: Iterable[dict[str, Any]]) -> "pd.DataFrame":
        import pandas as pd

        rules = self.player.rules
        shared = export.settings_in(rules.tables()[0], rules) | {"participant": 1}
        return pd.DataFrame([{k: export.cell(v) for k, v in (shared | r).items()} for r in rows])

    def thinking_time(self) -> str:
        """Log-normal around 8 s, unrelated to the choice."""
        rng = random.Random(self.person_seed("time", self.round_number))
        return f"{rng.lognormvariate(2.1, 0.5):.3f}"
