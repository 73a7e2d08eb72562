"""What `settings.py` needs before oTree loads: safe defaults, credentials and `study.toml`."""

import os
import secrets
import sys
import tomllib
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from babel import Locale, UnknownLocaleError
from babel.numbers import get_currency_precision
from dotenv import dotenv_values, set_key

from kstep import Refusal
from kstep.lab.study import Study

ENV_FILE = Path(".env")
CREDENTIALS = ("OTREE_ADMIN_PASSWORD", "OTREE_REST_KEY", "OTREE_SECRET_KEY")
# What kstep keeps for each person; `sessions.prepare` explains them.
PARTICIPANT_FIELDS = [
    "draw_seed",
    "assignment",
    "submit_to",
    "consented",
    "quiz_failures",
    "away",
    "changed_at",
    "missed",
    "waited",
    "paid_wait",
    "rounds_done",
    "code_shown",
    "ended_at",
    "bonus",
]


def read_env_file() -> None:
    """Variables that are already set win over `.env`."""
    for name, value in dotenv_values(ENV_FILE, interpolate=False).items():
        if value and not os.environ.get(name):
            os.environ[name] = value
    if not os.environ.get("DATABASE_URL"):
        os.environ.pop("DATABASE_URL", None)
    if database_url().startswith("postgres") and not (is_scratch() or find_spec("psycopg2")):
        sys.exit("kstep: PostgreSQL needs a driver: pip install psycopg2-binary")


def load() -> None:
    """Credentials that are set nowhere are generated into `.env`, once."""
    read_env_file()
    missing = [name for name in CREDENTIALS if not os.environ.get(name)]
    if "DYNO" in os.environ and (missing or database_url().startswith("sqlite")):
        # Heroku wipes the disk at every restart, which would take data and passwords with it.
        sys.exit(f"kstep: on this host, set DATABASE_URL and {', '.join(CREDENTIALS)}")
    for name in missing:
        os.environ[name] = secrets.token_urlsafe(18)
        if not is_scratch():
            ENV_FILE.touch(mode=0o600)
            set_key(ENV_FILE, name, os.environ[name], quote_mode="never")


def database_url() -> str:
    return os.environ.get("DATABASE_URL") or "sqlite:///db.sqlite3"


def is_scratch() -> bool:
    """True under `otree devserver`, `otree test` and `kstep simulate`, which keep no real data."""
    return bool(os.environ.get("OTREE_IN_MEMORY"))


def debug() -> bool:
    """Debug pages show participants what the design hides, so a real server must ask for them."""
    return os.environ.get("OTREE_PRODUCTION") == "0" or (
        is_scratch() and not os.environ.get("OTREE_PRODUCTION")
    )


def auth_level() -> str:
    return os.environ.get("OTREE_AUTH_LEVEL") or ("" if is_scratch() else "STUDY")


def read_study(path: str) -> tuple[str, dict[str, Any]]:
    """The language, and the defaults for every session: `Study`'s, overridden by the file."""
    try:
        written = tomllib.loads(Path(path).read_text(encoding="utf-8-sig"))
        language = str(written.pop("language", "en"))
        written.pop("extensions", None)  # the catalogue reads them
        Locale.parse(language, sep="-")
        if unknown := written.keys() - Study().to_config().keys():
            raise Refusal(f"there is no study setting named {min(unknown)}")
        study = Study(**written)
    except (ValueError, UnknownLocaleError) as error:
        sys.exit(f"kstep: {path}: {error}")
    for_otree = {
        "participation_fee": float(study.participation_fee),
        "real_world_currency_per_point": 1.0,  # each game has its own point_value
    }
    return language, study.to_config() | for_otree


def decimal_places(currency: str) -> int:
    """At least 2, because a session may be created in another currency than the default."""
    return max(get_currency_precision(currency), 2)
