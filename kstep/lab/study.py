"""Settings of a session as a whole: recruitment, fees and patience."""

import re
from dataclasses import dataclass
from enum import StrEnum
from fractions import Fraction
from urllib.parse import quote

from babel.numbers import get_currency_precision, is_currency

from kstep import Refusal
from kstep.games.settings import Settings, convert, setting
from kstep.lab.recruiting.panels import PANELS, Panel

PLACEHOLDER = re.compile(r"change.?me|placeholder|todo|xxxx|your.?code|<.*>", re.IGNORECASE)
CODE = "The code shown, or an address to return to, after this ending."
FEE = "Pay for this ending; empty is participation_fee in a lab and 0 online."


class Ending(StrEnum):
    FINISHED = "finished"
    NO_CONSENT = "no consent"
    FAILED_QUIZ = "failed quiz"
    UNSUITABLE_DEVICE = "unsuitable device"
    NO_PARTNER = "no partner"
    STUDY_FULL = "study full"
    DROPPED_OUT = "dropped out"


@dataclass(frozen=True)
class Study(Settings):
    panel: str = setting("lab", "Where people come from.", choices=tuple(PANELS))
    treatment: str = setting("", "A label for this session, exported with every decision.")
    seed: int = setting(0, "Seeds games, orders and groups; 0 draws a seed.", low=0, high=2**63)
    contact: str = setting("", "Whom participants can ask, shown with the consent form.")
    currency: str = setting("USD", "ISO 4217 code of the money paid.")
    participation_fee: Fraction = setting(Fraction(5), "Pay for finishing.", low=0, high=10**9)
    quiz_attempts: int = setting(-1, "Tries at a quiz; 0 is any, -1 is 3 online only.", low=-1)
    min_screen_width: int = setting(0, "Narrower windows, in CSS pixels, are turned away.", low=0)
    lobby_minutes: Fraction = setting(Fraction(15), "The longest wait for a group.", low=0.01)
    wait_pay_per_minute: Fraction = setting(
        Fraction(3, 20), "Pay for time in the lobby, online.", low=0, high=10**6
    )
    away_minutes: Fraction = setting(
        Fraction(30), "Time to come back after missing a round or closing the page.", low=0.01
    )
    settle_minutes: Fraction = setting(
        Fraction(30), "How long a stranger's bonus waits for others to be drawn from.", low=0
    )
    id_parameter: str = setting("", "The link's parameter that holds the ID, if not the panel's.")
    return_url: str = setting("", "Where finishers return; {id} and {code} are filled in.")
    code_finished: str = setting("", CODE)
    code_no_consent: str = setting("", CODE)
    code_failed_quiz: str = setting("", CODE)
    code_unsuitable_device: str = setting("", CODE)
    code_no_partner: str = setting("", CODE)
    code_study_full: str = setting("", CODE)
    code_dropped_out: str = setting("", CODE)
    fee_no_consent: str = setting("", FEE)
    fee_failed_quiz: str = setting("", FEE)
    fee_unsuitable_device: str = setting("", FEE)
    fee_no_partner: str = setting("", "Pay for this ending; empty is participation_fee.")
    fee_study_full: str = setting("", "Pay for this ending; empty is 0.")
    fee_dropped_out: str = setting(
        "",
        "Pay for this ending; empty is participation_fee, online times the share of rounds done.",
    )

    def check(self) -> None:
        if not is_currency(self.currency):
            raise Refusal(f"currency must be a code such as USD or EUR, not {self.currency!r}")
        if self.return_url and not is_address(self.return_url):
            raise Refusal("return_url must start with https://")
        for ending in Ending:
            if self.fee(ending) < 0 or (self.fee(ending) * 10**self.places).denominator != 1:
                raise Refusal(f"the fee for {ending} is not an amount of {self.currency}")

    def check_recruitment(self) -> None:
        """Refuse a study that people could play but not hand in."""
        title = self.recruiter.title
        if self.recruiter.needs_code and not (self.code_finished or self.return_url):
            raise Refusal(f"code_finished is empty: enter the completion code from {title}")
        if self.recruiter.needs_return_url and "{id}" not in self.return_url:
            raise Refusal(f"return_url must be {title}'s completion address, with {{id}} in it")
        for name, value in self.to_config().items():
            if name.startswith(("code_", "return_url")) and PLACEHOLDER.search(value):
                raise Refusal(f"{name} is a placeholder: {value}")

    @property
    def recruiter(self) -> Panel:
        return PANELS[self.panel]

    @property
    def online(self) -> bool:
        return self.panel != "lab"

    @property
    def places(self) -> int:
        return get_currency_precision(self.currency)

    @property
    def quiz_limit(self) -> int:
        return self.quiz_attempts if self.quiz_attempts >= 0 else 3 * self.online

    def fee(self, ending: Ending, done: Fraction = Fraction(0)) -> Fraction:
        """`done` is the share of the rounds that someone who dropped out did not miss."""
        name = f"fee_{ending.name.lower()}"
        if written := getattr(self, name, ""):
            return convert(name, written, Fraction)
        came_to_the_lab = not self.online and ending != Ending.STUDY_FULL
        owed = came_to_the_lab or ending in (Ending.FINISHED, Ending.NO_PARTNER)
        return self.participation_fee * (owed or done)

    def exit(self, ending: Ending, recruiter_id: str) -> tuple[str, str]:
        """The code to show and the address to return to. Either may be empty."""
        code: str = getattr(self, f"code_{ending.name.lower()}")
        if is_address(code):
            code, address = "", code
        else:
            address = self.return_url or self.recruiter.return_url
            if "{code}" in address:
                applies = bool(code)
            else:  # such an address hands in the study, so it is not for those who left it
                applies = ending in (Ending.FINISHED, Ending.NO_PARTNER) or (
                    self.recruiter.returns_by_form and self.fee(ending) > 0
                )
            address *= applies
        filled = address.replace("{id}", quote(recruiter_id, safe=""))
        return code, filled.replace("{code}", quote(code, safe=""))

    def is_rewarded(self, ending: Ending) -> bool:
        """Whether the panel itself pays the fee: to finishers, and to all who hand in like them."""
        exits = zip(self.exit(ending, ""), self.exit(Ending.FINISHED, ""), strict=True)
        same_way = any(own and own == finishers for own, finishers in exits)
        return self.recruiter.pays_fee and (ending == Ending.FINISHED or same_way)


def is_address(text: str) -> bool:
    return text.startswith(("https://", "http://"))
