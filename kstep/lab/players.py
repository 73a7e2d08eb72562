"""What the lobby, the payment and the export ask of every game's Player."""

from collections.abc import Sequence
from itertools import takewhile
from typing import Any, Self

from otree.api import models

from kstep.games.draws import shuffled
from kstep.lab import export
from kstep.lab.charts import Chart
from kstep.lab.internals import database, pages
from kstep.lab.internals.database import shared_field
from kstep.lab.internals.pages import LabPlayer
from kstep.lab.play import absence
from kstep.lab.sessions import rules_of, study_of
from kstep.lab.study import Study
from kstep.tables import Status


class GamePlayer(LabPlayer):
    """A decision is any row with `round_number`, `status`, `points` and `paid`: a Player in a
    game of pages, a trial in a real-time one."""

    __abstract__ = True

    lobby_since = shared_field(models.FloatField, initial=0)
    cohort = shared_field(models.IntegerField, initial=0)

    @property
    def rules(self) -> Any:
        """The game's settings in this session: an instance of the app's `C.RULES`."""
        return rules_of(self.session, self.app)

    @property
    def study(self) -> Study:
        """The settings that all of this session's games share, such as the fee."""
        return study_of(self.session)

    def seed(self, *purpose: object) -> str:
        """A seed of its own for each use of chance in the design.

        Args:
            purpose: Whatever tells this use from the others.

        Example:
            `random.Random(player.seed("order", player.cohort))`
        """
        return ":".join(map(str, (self.study.seed, self.app, *purpose)))

    @classmethod
    def start(cls, players: Sequence[Self]) -> None:
        """The lobby has gathered these people, in random order, as one cohort."""
        cohort = database.highest(cls.cohort, subsession_id=players[0].subsession_id) + 1
        for place, player in enumerate(players, 1):
            player.cohort, player.id_in_group = cohort, place

    @classmethod
    def resume(cls, session: Any) -> None:
        """The server has restarted while this session was under way."""

    def begun(self) -> bool:
        """Whether this game has started for this person. Asked of their first round's Player."""
        return bool(self.cohort)

    def withdraw(self, status: Status) -> None:
        """This person has reached an ending. Give `status` to any decision under way. If it is
        `timed out` they have left, and every round still to come is missed too."""

    def come_back(self) -> None:
        absence.set_away(self.participant, False)

    def stakes(self) -> dict[str, Any]:
        """What `kstep/Missed.html` tells someone who is away. `meanwhile` is paused, goes on,
        waits or over."""
        since = list(takewhile(lambda d: d.status == Status.TIMED_OUT, reversed(self.decisions())))
        return {
            "missed": len(since) or 1,
            "points": sum(decision.points for decision in since),
            "meanwhile": "over" if self.completed() else "paused",
            "seconds": round(max(absence.seconds_to_return(self.participant), 0)),
        }

    def decisions(self) -> list[Any]:
        """This person's decisions that are over and count for pay, in order."""
        raise NotImplementedError

    def completed(self) -> bool:
        """Whether this person has played the game to its end."""
        raise NotImplementedError

    def draw_paid(self, played: Sequence[Any]) -> list[Any]:
        seed = f"{self.participant.draw_seed}:{self.app}"
        drawn = shuffled(played, seed, name=lambda decision: decision.round_number)
        return drawn[: self.rules.rounds_to_pay]

    def score_paid(self, paid: Sequence[Any], final: bool) -> bool:
        """Whether these decisions have their points. If `final`, they must get them now."""
        return True

    def note_model(self) -> None:
        """A bot has chosen by the session's `bot_model`, which its rows will then name."""
        followed = pages.stored(self.participant, "followed_model", [])
        if self.app not in followed:
            self.participant.vars["followed_model"] = [*followed, self.app]

    @classmethod
    def chart(cls, session: Any) -> Chart | None:
        """The results so far, for the live view. `<app>/chart.html` holds the caption."""
        return None

    def added_fields(self) -> dict[str, Any]:
        """Whatever fields the app declares are exported, whether or not its table names them."""
        lab = next(base for base in type(self).__mro__ if base.__module__.startswith("kstep."))
        return export.declared_fields(self, beyond=lab)
