"""The tables beside the games: who took part, what they are owed, and under which settings."""

from kstep.tables.schema import PERSON, SESSION, Column, Table

ENDING = Column(
    "ending",
    str,
    "finished, no consent, failed quiz, unsuitable device, no partner, study full or dropped out; "
    "empty while they are still taking part.",
)
PARTICIPANTS = Table(
    "participants",
    "one person who opened the study",
    (
        *PERSON,
        ENDING,
        Column("consented", bool, "1 if they agreed to take part."),
        Column("quiz_failures", int, "Quiz attempts with a wrong answer, over all games."),
        Column("started", str, "When they first opened the study (UTC, ISO 8601)."),
        Column("duration", float, "From opening the study to their ending.", "s"),
        Column("waited", float, "Paid time in the lobby.", "s"),
    ),
)
PAYMENT = Table(
    "payment",
    "what one person is owed",
    (
        *PERSON,
        Column("recruiter_id", str, "The recruiter's ID or the seat label; in no other table."),
        Column("assignment", str, "The recruiter's ID for this submission."),
        ENDING,
        Column("currency", str, "ISO 4217 code."),
        Column("paid_rounds", str, "The rounds drawn, as in `entry_game: 3 7`."),
        Column("draw_seed", str, "Seed from which this person's rounds and partners were drawn."),
        Column("fee", float, "Fixed pay for this ending.", "money"),
        Column("wait_pay", float, "Pay for time in the lobby.", "money"),
        Column("bonus", float, "Earnings from the games; empty until they are settled.", "money"),
        Column("total", float, "fee + wait_pay + bonus.", "money"),
        Column(
            "code_shown",
            bool,
            "0 if they had gone before they saw the code for which the panel pays the fee, so that "
            "it is owed with the bonus. Empty while they may yet see it, and otherwise 1.",
        ),
    ),
)
SETTINGS = Table(
    "settings",
    "one setting of one session",
    (
        *SESSION,
        Column("app", str, "The game it belongs to; empty for the session as a whole."),
        Column("setting", str, "The setting's name."),
        Column("value", str, "Its value."),
    ),
)
