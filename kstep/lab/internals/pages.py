"""What kstep's pages and players need from inside oTree's."""

from datetime import UTC, datetime
from typing import Any

from otree.api import BasePlayer
from otree.common import ADMIN_SECRET_CODE, get_models_module
from otree.lookup import get_min_idx_for_app
from otree.templating import render
from starlette.responses import Response

from kstep.lab.internals.forms import FormPage
from kstep.lab.internals.text import LANGUAGE
from kstep.lab.play import clock


class LabPlayer(BasePlayer):
    __abstract__ = True

    @property
    def app(self) -> str:
        return self.get_folder_name()

    def in_round(self, round_number: int) -> Any:
        return self.objects_get(participant=self.participant, round_number=round_number)

    def new_group(self, number: int) -> Any:
        """`set_group_matrix` would delete and rebuild every group of the round, slowly."""
        keys = ("session_id", "subsession_id", "round_number")
        place = {name: getattr(self, name) for name in keys}
        return get_models_module(self.app).Group.objects_create(id_in_subsession=number, **place)


class LabPage(FormPage):
    """Subclasses override `get` and `post`, which the admin's "advance" button also calls."""

    @property
    def session(self) -> Any:
        return self.player.session  # oTree's own properties query at every use

    @property
    def subsession(self) -> Any:
        return Lazy(self.player, "subsession")

    @property
    def group(self) -> Any:
        return Lazy(self.player, "group")

    @property
    def forced(self) -> bool:
        """Whether the experimenter, or a bot that tests time-outs, submitted the page."""
        return self.posted.get("admin_secret_code") == ADMIN_SECRET_CODE

    def set_attributes(self, participant: Any) -> None:
        super().set_attributes(participant)
        participant._last_request_timestamp = round(clock.now())

    def render_page(self, context: dict[str, Any]) -> Response:
        if self.must_redirect():  # oTree's way to refuse a page that has no fields
            return self.form_invalid(context["form"])
        response: Response = render(self.get_template_name(), {"language": LANGUAGE, **context})
        response.headers["Cache-Control"] = "no-store"
        response.headers["Referrer-Policy"] = "same-origin"  # the address is a password
        return response

    def move_on(self) -> Response:
        self._increment_index_in_pages()
        return self.stay()

    def detour(self) -> str:
        """The app to go straight to, if any. oTree's way walks through every page between."""
        return ""

    def submitted(self) -> None:
        """Called once the page is accepted, after the app's `before_next_page`."""

    def _record_page_completion_time(self) -> None:
        self.submitted()
        super()._record_page_completion_time()

    def _increment_index_in_pages(self) -> None:
        self.participant.is_on_wait_page = False
        if app := self.detour():
            self.participant._index_in_pages = get_min_idx_for_app(self.session.code, app)
        else:
            super()._increment_index_in_pages()

    def as_wait_page(self, response: Response) -> Response:
        """Tell oTree's bots and monitor that this page ends by itself."""
        self.participant.is_on_wait_page = True
        response.headers["oTree-Wait-Page"] = "1"
        return response


class Lazy:
    """Stands for the player's group or subsession in templates, and loads it only if used."""

    def __init__(self, player: Any, name: str) -> None:
        self._target = (player, name)

    def __getattr__(self, attribute: str) -> Any:
        return getattr(getattr(*self._target), attribute)


def is_bot(participant: Any) -> bool:
    return bool(participant._is_bot)


def started(participant: Any) -> datetime | None:
    text = participant.time_started_utc
    return datetime.fromisoformat(text).replace(tzinfo=UTC) if text else None


def page_index(participant: Any) -> int:
    return participant._index_in_pages


def last_request(participant: Any) -> float:
    return participant._last_request_timestamp or participant._last_page_timestamp or 0


def whereabouts(participant: Any) -> dict[str, Any]:
    return {
        "app": participant._current_app_name or "",
        "round": participant._round_number or "",
        "page": participant._current_page_name or "",
        "since": participant._last_page_timestamp,
        "waiting": participant.is_on_wait_page,
    }


def has_answered_a_page(participant: Any) -> bool:
    """False for a seat that was only opened, where nobody has said yes or no to taking part."""
    return page_index(participant) > 1


def stored(participant: Any, name: str, default: Any = None) -> Any:
    """One of the participant's fields. Reading it as an attribute would write the row back."""
    return participant._vars.get(name, default)


def start_url(participant: Any) -> str:
    return participant._start_url()


def is_closed(session: Any) -> bool:
    return session._vars["closed"]  # reading `session.vars` would write the row back
