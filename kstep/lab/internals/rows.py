"""Finding a row by its key, which oTree does several times a page, at a fraction of the cost.

oTree builds the same SQL afresh each time, and asks for the same player once for each page that
it skips.
"""

from typing import Any

import sqlalchemy as sa
from otree.database import AnyModel, NoResultFound, db
from otree.models import Participant
from sqlalchemy.ext import baked
from starlette.exceptions import HTTPException

# Keys that never change, so that within a transaction the answer stands.
KEYS = ({"id"}, {"code"}, {"participant", "round_number"})
bakery = baked.bakery(size=500)
otree_get = AnyModel.objects_get.__func__


class NoSuchSeat(HTTPException):
    """The link has a participant's code that no seat has."""


def objects_get(model: Any, *conditions: Any, **values: Any) -> Any:
    if conditions or values.keys() not in KEYS:
        return otree_get(model, *conditions, **values)
    if "participant" in values:
        values["participant_id"] = values.pop("participant").id
    key, known = (model, *values.items()), db._db.info
    if key not in known:
        names = tuple(values)
        query = bakery(
            lambda s: s.query(model).filter_by(**{n: sa.bindparam(n) for n in names}), model, names
        )
        known[key] = query(db._db).params(values).one()
    return known[key]


def get_or_404(_: Any, model: Any, msg: str = "Not found", **values: Any) -> Any:
    try:
        return objects_get(model, **values)
    except NoResultFound:
        error = NoSuchSeat if model is Participant else HTTPException
        raise error(404, f"{msg}: {model.__name__}") from None


def forget() -> None:
    """For a transaction that outlasts other transactions' changes, as the bots' does."""
    db.expire_all()
    db._db.info.clear()
