"""The stored trials of a real-time game, written in bulk rather than an object at a time."""

import json
from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa
from otree.api import ExtraModel
from otree.common import get_models_module
from otree.database import db
from sqlalchemy.ext.declarative import declared_attr

from kstep.lab.internals import database
from kstep.tables import Status

KEYS_A_QUERY = 500
OUTCOME = ("status", "points", "details", "trace")


class TrialRow(ExtraModel):
    """One person's side of one trial. Its status is empty while the trial is under way."""

    __abstract__ = True

    trial = sa.Column(sa.Integer)  # from 1, counting practice
    block = sa.Column(sa.Integer)
    round_number = sa.Column(sa.Integer)
    practice = sa.Column(sa.Boolean)
    partner = sa.Column(sa.Integer)  # the key of their Player
    status = sa.Column(sa.String(20))
    points = sa.Column(sa.Float)
    paid = sa.Column(sa.Boolean, default=False)
    details = sa.Column(sa.Text)  # the game's own columns, as JSON

    @declared_attr
    def trace(cls) -> Any:
        return sa.orm.deferred(sa.Column(sa.Text))

    @declared_attr
    def player_id(cls) -> Any:
        player = sa.ForeignKey(f"{cls.get_folder_name()}_player.id", ondelete="CASCADE")
        return sa.Column(sa.Integer, player)

    @declared_attr
    def __table_args__(cls) -> Any:
        return (sa.Index(f"ix_{cls.__tablename__}_once", "player_id", "trial", unique=True),)

    @property
    def record(self) -> dict[str, Any]:
        return json.loads(self.details)

    @property
    def rules(self) -> Any:
        return database.get(get_models_module(self.get_folder_name()).Player, self.player_id).rules

    @property
    def missed(self) -> bool:
        return self.status == Status.TIMED_OUT

    @classmethod
    def open(cls, rows: list[dict[str, Any]]) -> None:
        """Safe to repeat. Someone who has just left keeps the rows that they were paid by."""
        trials = cls.trial.in_({row["trial"] for row in rows})
        keys = list({row["player_id"] for row in rows})
        stored = {
            (r.player_id, r.trial) for r in cls.values(keys, "player_id", "trial", only=trials)
        }
        if new := [row for row in rows if (row["player_id"], row["trial"]) not in stored]:
            execute(cls.__table__.insert(), new)

    @classmethod
    def close(cls, rows: list[dict[str, Any]]) -> None:
        """A row that has a status keeps it: its person may have been paid by it already."""
        this = sa.and_(
            cls.player_id == sa.bindparam("key"), cls.trial == sa.bindparam("n"), cls.status == ""
        )
        changes = [
            {"key": row["player_id"], "n": row["trial"]} | {name: row[name] for name in OUTCOME}
            for row in rows
        ]
        execute(cls.__table__.update().where(this), changes)

    @classmethod
    def abandon(cls, keys: Sequence[int], status: Status, missed: float = 0) -> None:
        outcome = {"status": status.value, "points": missed if status == Status.TIMED_OUT else None}
        under_way = sa.and_(cls.player_id.in_(keys), cls.status == "")
        execute(cls.__table__.update().where(under_way), [outcome])

    @classmethod
    def last_played(cls, keys: Any) -> int:
        """The latest trial for which any of these players was paired."""
        paired = (cls.player_id.in_(keys), cls.partner.isnot(None))
        return db.query(sa.func.max(cls.trial)).filter(*paired).scalar() or 0

    @classmethod
    def values(cls, keys: Sequence[int], *names: str, only: Any = True, **equal: Any) -> list[Any]:
        """Plain rows for these players, in the order of play. Without names, every column."""
        table = cls.__table__
        columns = [table.c[name] for name in dict.fromkeys(("id", *names))] if names else table.c
        query = db.query(*columns).filter(only, *(table.c[name] == v for name, v in equal.items()))
        rows = []
        for start in range(0, len(keys), KEYS_A_QUERY):
            rows += query.filter(table.c.player_id.in_(keys[start : start + KEYS_A_QUERY]))
        return sorted(rows, key=lambda row: row.id)


def execute(statement: Any, rows: list[dict[str, Any]]) -> None:
    db._db.execute(statement, rows)
    database.count_write()
