"""Sessions whose settings are checked first, and which hold only the rounds that they play."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from functools import lru_cache
from typing import Any

import otree.lookup
import otree.session
from otree import settings
from otree.common import get_constants, get_models_module
from otree.constants import BaseConstants
from otree.models import Session
from otree.session import SESSION_CONFIGS_DICT, CreateSessionInvalidArgs, SessionConfig
from otree.views.admin import SessionEditProperties
from starlette.responses import PlainTextResponse

from kstep import Refusal
from kstep.lab.internals import creation
from kstep.lab.play import configs
from kstep.lab.study import Study

CONFIGS: Mapping[str, dict[str, Any]] = SESSION_CONFIGS_DICT
APPS: list[str] = settings.OTREE_APPS
app_module: Callable[[str], Any] = get_models_module
current_config: ContextVar[Mapping[str, Any] | None] = ContextVar("config", default=None)
otree_lookups = otree.lookup._get_session_lookups.__wrapped__
otree_constant = BaseConstants.get_normalized.__func__
otree_edit = SessionEditProperties.form_valid
otree_description = SessionConfig.app_sequence_display


def config_named(name: str) -> dict[str, Any]:
    if name not in CONFIGS:
        raise Refusal(f"no session config is named {name}; there are {', '.join(CONFIGS)}")
    return CONFIGS[name]


def rules_by_app(config: Mapping[str, Any]) -> dict[str, Any]:
    """The rules class of each kstep game in the session, in order."""
    constants = {app: get_constants(app) for app in config["app_sequence"] if app in APPS}
    return {app: C.RULES for app, C in constants.items() if hasattr(C, "RULES")}


@contextmanager
def rounds_of(config: Mapping[str, Any]) -> Iterator[None]:
    token = current_config.set(config)
    try:
        yield
    finally:
        current_config.reset(token)


def constant(C: Any, name: str) -> Any:
    value, config = otree_constant(C, name), current_config.get()
    if name == "num_rounds" and config and hasattr(C, "RULES"):
        return min(value, C.RULES.from_config(config, C.__module__.split(".")[0]).rounds)
    return value


def create_session(session_config_name: str, **options: Any) -> Any:
    changes = options.pop("modified_session_config_fields", None) or {}
    try:
        config = config_named(session_config_name)
        seats = options.get("num_participants")
        changes = configs.resolve(config, changes, seats, rules_by_app(config))
    except Refusal as refusal:
        raise CreateSessionInvalidArgs(str(refusal)) from None
    with rounds_of(config | changes):
        return creation.create(config, changes, **options)


@lru_cache(maxsize=256)
def page_lookups(session_code: str) -> Any:
    with rounds_of(Session.objects_get(code=session_code).config):
        return otree_lookups(session_code)


def describe_apps(config: Any) -> Any:
    with rounds_of(config):
        return otree_description(config)


def edit_properties(view: Any, form: Any) -> Any:
    """The admin may change the fee, but not to one that every later page would refuse."""
    try:
        Study.from_config({**view.session.config, "participation_fee": form.participation_fee.data})
    except Refusal as refusal:
        return PlainTextResponse(f"Nothing was changed: {refusal}", 400)
    return otree_edit(view, form)
