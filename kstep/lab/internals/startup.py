"""Before the server listens: bring the stored sessions into line with the code, or refuse."""

from typing import Any

import sqlalchemy as sa
from otree.database import db, session_scope
from otree.models import Participant

from kstep import Refusal
from kstep.lab.internals import creation, database, pages
from kstep.lab.internals.sessions import APPS, rounds_of
from kstep.lab.play import clock


def prepare() -> None:
    database.upgrade()
    with session_scope():
        creation.remove_unfinished()
        for session in database.sessions():
            if "closed" in session._vars:  # one of its apps is kstep's
                follow_pages(session)
        latest = db.query(sa.func.max(Participant._last_request_timestamp)).filter_by(status="")
        clock.not_before(latest.scalar() or 0)


def follow_pages(session: Any) -> None:
    """A change of pages would put everyone under way on another page than their own."""
    apps, stored = session.config["app_sequence"], session._vars.get("layout")
    with rounds_of(session.config):
        layout = creation.layout({"app_sequence": [app for app in apps if app in APPS]})
    lengths = {app: len(names) * rounds for app, (names, rounds) in layout.items()}
    total = sum(lengths.values())
    if stored in (None, layout) and session.pp_set.first()._max_page_index == total:
        return
    seated = database.participants(session=session, status="", visited=True)
    if under_way := sum(map(pages.has_answered_a_page, seated)):
        changed = [app for app in apps if stored and stored[app] != layout.get(app)]
        raise Refusal(
            f"the pages of {' and '.join(changed or ['an app'])} have changed, but {under_way} "
            f"people are still in session {session.code}. Undo the change, start the server, "
            f"close that session at /live/{session.code}, and then make the change"
        )
    # Receipts must still open.
    receipt = 1 + sum(lengths.get(app, 0) for app in apps[: [*apps, "payment"].index("payment")])
    for person in session.pp_set:
        person._max_page_index = total
        if person.status:
            person._index_in_pages = receipt
    session.vars["layout"] = layout
