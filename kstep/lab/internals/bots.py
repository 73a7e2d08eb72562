"""oTree's bots, made quiet, repeatable and unable to read stale rows."""

import logging
from typing import Any

from otree.bots.bot import ParticipantBot
from otree.database import db

from kstep.lab.internals import rows

otree_client = ParticipantBot.client
otree_response = ParticipantBot.response


def before_request(bot: Any) -> Any:
    db.commit()  # or the server would wait for the bots' own transaction
    return otree_client.fget(bot)


def after_request(bot: Any, response: Any) -> None:
    rows.forget()  # the server changed rows that the bots' own transaction has loaded
    otree_response.fset(bot, response)


def play(session: Any) -> None:
    from otree.bots.runner import run_bots  # it needs libraries that a host lacks

    logging.getLogger("otree.bots").setLevel(logging.WARNING)
    run_bots(session.id)
    db.commit()
    rows.forget()


client, response = property(before_request), otree_response.setter(after_request)
