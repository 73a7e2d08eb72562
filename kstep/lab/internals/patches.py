"""Every part of oTree that kstep replaces, and why. oTree is pinned because of this table."""

from pkgutil import resolve_name
from typing import Any, NamedTuple

from kstep.lab.environment import is_scratch
from kstep.lab.internals import (
    bots,
    database,
    downloads,
    lock,
    logins,
    requests,
    rows,
    seats,
    server,
    sessions,
    static,
    templates,
    text,
)


class Patch(NamedTuple):
    why: str
    replacements: dict[str, Any]  # by `module:name` within oTree


def patches() -> list[Patch]:
    return [
        *(for_scratch_runs() if is_scratch() else for_real_sessions()),
        Patch("A participant's code is their password", {"common:rng": database.codes}),
        Patch(
            "A request is read whole before it takes the lock, and committed before its reply",
            {"middleware:CommitTransactionMiddleware": requests.Transactions},
        ),
        Patch(
            "A log line is not worth a task and a queue for each request",
            {"middleware:PerfMiddleware": lambda app: app},
        ),
        Patch(
            "REST calls ran on the event loop, and froze every socket",
            {"views.cbv:BaseRESTView.dispatch": requests.rest_in_thread},
        ),
        Patch(
            "All writers share one lock, and time spent queueing for it counts against nobody",
            {
                "middleware:lock2": lock.lock,
                "channels.consumers:lock2": lock.lock,
                "channels.consumers:_OTreeAsyncJsonWebsocketConsumer.lock": lock.lock,
                "channels.consumers:BaseCreateSession.lock": lock.lock,
            },
        ),
        Patch(
            "The same row was fetched several times a page, and a lost seat was not explained",
            {
                "database:AnyModel.objects_get": classmethod(rows.objects_get),
                "database:DBWrapper.get_or_404": rows.get_or_404,
            },
        ),
        Patch(
            "The server is one process, on loopback by default, with time-outs inside it",
            {"cli.prodserver1of2:Command.handle": server.run_prodserver},
        ),
        Patch(
            "Sockets were written to from the wrong event loop",
            {"channels.utils:channel_layer.sync_send": server.send_from_any_thread},
        ),
        Patch(
            "Settings are checked first, and creating a session does not hold up play",
            {
                "session:create_session": sessions.create_session,
                "views.admin:SessionEditProperties.form_valid": sessions.edit_properties,
            },
        ),
        Patch(
            "A session holds only the rounds that it plays",
            {
                "constants:BaseConstants.get_normalized": classmethod(sessions.constant),
                "lookup:_get_session_lookups": sessions.page_lookups,
                "session:SessionConfig.app_sequence_display": sessions.describe_apps,
            },
        ),
        Patch(
            "A label takes one seat, and an abandoned seat is used again",
            {
                "views.participant:get_participant_by_label": seats.seat_by_label,
                "views.participant:get_participant_by_cookies": seats.seat_by_cookie,
                "views.participant:no_participants_left_http_response": seats.none_left,
            },
        ),
        Patch(
            "Online, every shared link leads to the study's, which asks for the recruiter's ID",
            {
                "views.participant:SessionWideLink.get": seats.join,
                "views.participant:AssignVisitorToRoom.get": seats.visit_room,
                "views.participant:MTurkStart.get": seats.mturk_start,
                "views.admin:SessionStartLinks.inner_dispatch": seats.start_links,
            },
        ),
        Patch("Logging out twice was an error", {"views.admin:Logout.get": logins.log_out}),
        Patch(
            "Participants' text stays text in pages, scripts and spreadsheets",
            {
                "models:Participant.set_label": text.set_label,
                "views.abstract:json_dumps": text.script_safe_json,
                "templating.filters:json_dumps": text.script_safe_json,
                "export:_export_csv": text.write_csv,
            },
        ),
        Patch(
            "Shared templates and scripts come from kstep, unless the study has edited its own",
            {
                "templating.loader:FileLoader.search_template": templates.find,
                "common2:static_files_app.lookup_path": static.find,
                "common2:static_files_app.all_directories": static.FOLDERS,
            },
        ),
        Patch(
            "Browsers keep static files, so that a reload is quick on a slow line",
            {
                "templating.loader:HTMLResponse": static.VersionedPage,
                "common2:static_files_app.get_response": static.respond,
            },
        ),
        Patch(
            "Bots read stale rows",
            {
                "bots.bot:ParticipantBot.client": bots.client,
                "bots.bot:ParticipantBot.response": bots.response,
            },
        ),
    ]


def for_scratch_runs() -> list[Patch]:
    name, connection = database.scratch_file()
    return [
        Patch(
            "Tests and the devserver loaded the real database, and wrote over it",
            {"database:DB_FILE": name, "database:sqlite_disk_conn": connection},
        ),
        Patch(
            "The devserver needs kstep's clock", {"cli.prodserver1of2:run_uvicorn": server.run_dev}
        ),
    ]


def for_real_sessions() -> list[Patch]:
    exports = {name: downloads.in_child(name) for name in downloads.EXPORTS}
    return [
        Patch(
            "All requests shared a connection, so that a reader's rollback undid another's write",
            {"database:engine": database.own_engine()},
        ),
        Patch(
            "A download from the Data page stopped every cursor",
            {"channels.consumers:WSExportData.on_receive": downloads.download_in_thread}
            | {f"export:{name}": export for name, export in exports.items()}
            | {f"channels.consumers:{name}": export for name, export in exports.items()},
        ),
    ]


def apply(patch: Patch) -> None:
    """A replacement that found nothing to replace would leave the fault in, unnoticed."""
    for target, replacement in patch.replacements.items():
        module, _, path = target.partition(":")
        *outer, name = path.split(".")
        try:
            owner = resolve_name(f"otree.{module}:{'.'.join(outer)}")
            getattr(owner, name)
        except (ImportError, AttributeError):
            raise ImportError(
                f"this oTree has no otree.{target}; install the version that kstep requires"
            ) from None
        # Some of oTree's classes refuse to be changed in the usual way.
        (type.__setattr__ if isinstance(owner, type) else setattr)(owner, name, replacement)


def install() -> None:
    for patch in patches():
        apply(patch)
    database.connect()
    server.quieten_log()
