"""Recruiters: how each one names a person, takes them back, and wants its bonus file."""

import re
from dataclasses import dataclass, field

VALID_ID = re.compile(r"[A-Za-z0-9][\w.@-]{0,63}", re.ASCII)  # on any panel


@dataclass(frozen=True)
class Panel:
    title: str
    id_parameter: str
    id_form: str = ".+"  # a pattern that all of its IDs fit
    link_query: str = ""  # what to add to the study's link, for the recruiter to fill in
    assignment_parameter: str = ""  # private to the person, so it guards their seat
    preview_marker: str = ""
    return_url: str = ""  # {id} and {code} are filled in
    needs_code: bool = False
    needs_return_url: bool = False  # the address differs from study to study
    returns_by_form: bool = False  # and so pays its reward for any ending that submits
    bonus_columns: tuple[str, ...] = ("id", "amount")
    bonus_header: tuple[str, ...] = ()
    bonus_lines: int = 10**9  # in one file
    pays_fee: bool = True  # on approval, outside the bonus file
    hourly_minimum: dict[str, float] = field(default_factory=dict)


PANELS = {
    "lab": Panel("Lab", "participant_label", pays_fee=False),
    "prolific": Panel(
        "Prolific",
        "PROLIFIC_PID",
        id_form="[0-9a-fA-F]{24}",
        link_query="PROLIFIC_PID={{%PROLIFIC_PID%}}&STUDY_ID={{%STUDY_ID%}}"
        "&SESSION_ID={{%SESSION_ID%}}",
        assignment_parameter="SESSION_ID",
        return_url="https://app.prolific.com/submissions/complete?cc={code}",
        needs_code=True,
        bonus_lines=200,
        hourly_minimum={"GBP": 6, "USD": 8},
    ),
    "mturk": Panel(
        "MTurk",
        "workerId",
        assignment_parameter="assignmentId",
        preview_marker="ASSIGNMENT_ID_NOT_AVAILABLE",
        return_url="https://www.mturk.com/mturk/externalSubmit",
        returns_by_form=True,
        bonus_columns=("id", "assignment", "amount", "reason", "token"),
        bonus_header=("WorkerId", "AssignmentId", "BonusAmount", "Reason", "UniqueRequestToken"),
    ),
    "connect": Panel(
        "CloudResearch Connect",
        "participantId",
        assignment_parameter="assignmentId",
        needs_code=True,
        bonus_header=("Participant or Assignment", "Amount"),
        hourly_minimum={"USD": 7.5},
    ),
    "sona": Panel(
        "SONA",
        "survey_code",
        link_query="survey_code=%SURVEY_CODE%",
        needs_return_url=True,
        bonus_header=("survey_code", "amount"),
        pays_fee=False,
    ),
}
