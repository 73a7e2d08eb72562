"""The pages that every game shares. Their wording is in `_templates/kstep/`."""

from typing import Any

from starlette.responses import Response

from kstep.games.draws import fingerprint
from kstep.games.settings import LobbySettings
from kstep.lab import endings, entrance, formats
from kstep.lab.console import live
from kstep.lab.internals import templates
from kstep.lab.internals.fields import DECIMAL_MARK
from kstep.lab.internals.pages import LabPage, is_bot, is_closed, stored
from kstep.lab.internals.sessions import app_module
from kstep.lab.play import lobby, presence, watch
from kstep.lab.play.numbers import read_number
from kstep.lab.sessions import study_of
from kstep.lab.study import Ending

ROUTES = (entrance, live)  # imported for the addresses that they serve
QUIZ_TOLERANCE = 0.01
QUIZ_MEMORY = 20  # sets of wrong answers that are known again


class StudyPage(LabPage):
    """Sends anyone who has reached an ending to their receipt. Templates get `study`."""

    def detour(self) -> str:
        return "payment" if self.participant.status else ""

    def get(self) -> Response:
        watch.keep(self.player.session_id)
        if is_closed(self.session):
            endings.end(self.participant, Ending.STUDY_FULL)
        return self.move_on() if self.detour() else self.on_get()

    def post(self) -> Response:
        return self.move_on() if self.detour() else self.on_post()

    def on_get(self) -> Response:
        return super().get()

    def on_post(self) -> Response:
        return super().post()

    def seconds_left(self) -> float | None:
        """For the countdown. The page is submitted as timed out when it ends."""
        return self.remaining_timeout_seconds()

    def get_context_data(self, **context: Any) -> dict[str, Any]:
        study, left = study_of(self.session), self.seconds_left()
        return super().get_context_data(
            study=study,
            fee=formats.money(study.participation_fee, study.currency),
            decimal_mark=DECIMAL_MARK,
            presence_url=presence.page_sent(self.participant),
            seconds_left="" if left is None else f"{max(left, 0):.3f}",
            **context,
        )


class GamePage(StudyPage):
    """Templates get `rules`, and can show the game's `rules.html` again as a reminder."""

    def get_context_data(self, **context: Any) -> dict[str, Any]:
        return super().get_context_data(
            rules=self.player.rules,
            rules_template=f"{self.player.app}/rules.html",
            outcome_template=f"{self.player.app}/outcome.html",
            exchange=formats.exchange(self.player.rules.point_value, self.player.study.currency),
            fingerprint=fingerprint(self.participant.draw_seed),
            **context,
        )


class InstructionsPage(GamePage):
    """Shown once, before the first round.

    `kstep/Instructions.html` shows the app's `rules.html`, then the terms of pay and absence.

    Example:
        ```python
        class Instructions(InstructionsPage):
            template_name = "kstep/Instructions.html"
        ```
    """

    @staticmethod
    def is_displayed(player: Any) -> bool:
        return player.round_number == 1

    def submitted(self) -> None:
        self.participant.missed = 0  # an earlier game's misses do not count against this one


def terms(context: Any) -> str:
    """A filter for `kstep/reminder.html`: the instructions' part on company, pay and absence."""
    player = context["player"]
    for page in app_module(player.app).page_sequence:
        if issubclass(page, InstructionsPage):
            name = page.template_name or f"{player.app}/{page.__name__}.html"
            return templates.render_block(name, "terms", context, page.vars_for_template(player))
    return ""


templates.add_filter(terms)


class QuizPage(InstructionsPage):
    """The questions are in the template, which gets each one's state in `questions`.

    A try is used by each different set of wrong answers, but not by a number that cannot be read.

    Example:
        ```python
        class Quiz(QuizPage):
            @staticmethod
            def answers(rules):
                return {"keep_all": rules.tokens, "who_gains": "everyone"}
        ```
    """

    @staticmethod
    def answers(rules: Any) -> dict[str, Any]:
        """The right answer to each question, by the name of its input."""
        raise NotImplementedError

    def on_post(self) -> Response:
        answers = self.answers(self.player.rules)
        given = {name: self.read(name, answers[name]) for name in answers if name in self.posted}
        wrong = [name for name in answers if not is_right(given.get(name), answers[name])]
        if self.forced or not wrong:
            return super().on_post()
        texts = {name: self.posted_text(name) for name in answers}
        if unreadable := [name for name in given if given[name] is None]:
            return self.refuse(given=texts, unreadable=unreadable)
        self.use_try(given)
        return self.refuse(given=texts, wrong=wrong)

    def read(self, name: str, answer: Any) -> str | float | None:
        text = self.posted_text(name)
        if isinstance(answer, str):
            return text
        number = read_number(text, "." if is_bot(self.participant) else DECIMAL_MARK)
        return None if number is None else float(number)

    def use_try(self, given: dict[str, Any]) -> None:
        participant, attempt = self.participant, (self.player.app, given)
        tried = stored(participant, "quiz_tried", [])
        if attempt not in tried:
            participant.vars["quiz_tried"] = [*tried, attempt][-QUIZ_MEMORY:]
            participant.quiz_failures[self.player.app] = self.failures() + 1
            if self.failures() == self.player.study.quiz_limit:
                endings.end(participant, Ending.FAILED_QUIZ)

    def failures(self) -> int:
        return self.participant.quiz_failures.get(self.player.app, 0)

    def get_context_data(self, **context: Any) -> dict[str, Any]:
        refusal = self.refusal()
        wrong, unreadable = refusal.get("wrong", ()), refusal.get("unreadable", ())
        questions = {
            name: {
                "name": name,
                "given": refusal.get("given", {}).get(name, ""),
                "wrong": name in wrong,
                "unreadable": name in unreadable,
            }
            for name in self.answers(self.player.rules)
        }
        limit = self.player.study.quiz_limit
        tries_left = limit and limit - self.failures()
        return super().get_context_data(
            questions=questions,
            wrong=wrong,
            unreadable=unreadable,
            tries_left=tries_left,
            **context,
        )


def is_right(given: Any, answer: Any) -> bool:
    if given is None or isinstance(answer, str):
        return given == answer
    return abs(given - float(answer)) < QUIZ_TOLERANCE


class WaitingPage(GamePage):
    """Ends only when it is no longer displayed; the server tells the browser when."""

    def on_get(self) -> Response:
        response = super().on_get()
        return self.as_wait_page(response) if response.status_code == 200 else response

    def on_post(self) -> Response:
        return self.stay()


class Lobby(WaitingPage):
    """Gathers people into cohorts before the first round. Put it after the quiz."""

    template_name = "kstep/Lobby.html"

    @staticmethod
    def is_displayed(player: Any) -> bool:
        rules = player.rules
        gathers = isinstance(rules, LobbySettings) and rules.waits
        return gathers and player.round_number == 1 and not player.cohort

    def on_get(self) -> Response:
        if self.is_displayed(self.player):
            lobby.enter(self.player)
        return self.move_on() if self.detour() else super().on_get()

    def seconds_left(self) -> float:
        return lobby.seconds_left(self.player.lobby_since, self.player.study)

    @staticmethod
    def vars_for_template(player: Any) -> dict[str, Any]:
        study = player.study
        return {
            "wait_pay": formats.money(study.wait_pay_per_minute, study.currency),
            "no_partner_fee": formats.money(study.fee(Ending.NO_PARTNER), study.currency),
        }
