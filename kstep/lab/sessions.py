"""A session's settings and games, and what each person starts with."""

from typing import Any

from kstep.lab.environment import is_scratch
from kstep.lab.internals import database
from kstep.lab.internals.sessions import app_module, rules_by_app
from kstep.lab.recruiting import paying_folder
from kstep.lab.study import Study

known_settings: dict[tuple[str, str, float], Any] = {}


def prepare(subsession: Any) -> None:
    """Give a new session and its people their starting state.

    Args:
        subsession: What oTree passes to `creating_session`.

    Example:
        `creating_session = sessions.prepare`
    """
    subsession.get_groups()[0].id_in_subsession = 0  # holds everyone until their group forms
    session = subsession.session
    if "closed" in session.vars:
        return
    session.vars.update(closed=False, unsettled=[], turned_away={})
    if not is_scratch():
        session.vars["paid_from"] = paying_folder.key_for_session()
    for participant in session.get_participants():
        participant.vars.update(
            draw_seed=database.random_code(24),  # a secret until the receipt
            assignment="",  # the recruiter's name for this submission
            submit_to="",  # where MTurk wants it handed in
            consented=None,
            followed_model=[],  # the games in which a bot played by its `bot_model`
            quiz_failures={},  # by game
            away=False,  # timed out, and has not said since that they are back
            changed_at=0.0,  # when they last went away, came back or ended, on the server's clock
            missed=0,  # time-outs in a row, without the rounds that passed while they were away
            waited=0.0,  # paid seconds in the lobby
            paid_wait=None,  # while there: until when that is counted, and the seconds still to pay
            rounds_done=None,  # on dropping out: the rounds not missed, and all rounds
            code_shown=None,  # see `endings.code_shown`
            ended_at=None,  # the ending itself is oTree's participant.status
            bonus=None,  # once settled, the money from each game
        )


def rules_of(session: Any, app: str) -> Any:
    return read(app_module(app).C.RULES, session, app)


def study_of(session: Any) -> Study:
    return read(Study, session, "")


def read(kind: Any, session: Any, app: str) -> Any:
    # The fee is the one setting that the admin can edit after creation.
    key = (session.code, app, float(session.config["participation_fee"]))
    if key not in known_settings:
        known_settings[key] = kind.from_config(session.config, app)
    return known_settings[key]


def games_of(session: Any) -> dict[str, Any]:
    """The Player class of each game in the session, in order."""
    return {app: app_module(app).Player for app in rules_by_app(session.config)}


def first_players(participant: Any) -> list[Any]:
    """A person's first round in each game stands for them in that game as a whole."""
    models = games_of(participant.session).values()
    return [model.objects_get(participant=participant, round_number=1) for model in models]
