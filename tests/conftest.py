import os
import secrets
import shutil
from pathlib import Path

import pytest
import sqlalchemy as sa

from kstep_cli.scratch_server import ScratchServer


def need(found, how):
    """On a laptop a missing tool skips its tests; in CI it is a failure."""
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(how)
    return found


@pytest.fixture(scope="session")
def reference_data():
    """Real people's choices, which the project may not contain."""
    folder = os.environ.get("KSTEP_REFERENCE_DATA")
    return Path(
        need(folder, "set KSTEP_REFERENCE_DATA to the folder of public data sets")
    ).resolve()


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """One server on SQLite, shared by the tests that need only a session of their own."""
    with ScratchServer(tmp_path_factory.mktemp("study")) as running:
        yield running
    assert "Traceback" not in running.log.read_text(encoding="utf-8")


@pytest.fixture
def postgres_url():
    """A new, empty PostgreSQL database."""
    url = need(os.environ.get("KSTEP_TEST_POSTGRES"), "set KSTEP_TEST_POSTGRES to a server's URL")
    admin = sa.create_engine(url, isolation_level="AUTOCOMMIT", poolclass=sa.pool.NullPool)
    name = f"kstep_test_{secrets.token_hex(6)}"
    admin.execute(f"CREATE DATABASE {name}")
    yield f"{url.rsplit('/', 1)[0]}/{name}"
    admin.execute(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture(params=["sqlite", "postgres"])
def own_server(request, tmp_path):
    """A server that the test may kill and restart, on each database."""
    on_postgres = request.param == "postgres"
    variables = {"DATABASE_URL": request.getfixturevalue("postgres_url")} if on_postgres else {}
    with ScratchServer(tmp_path / "study", **variables) as running:
        yield running


@pytest.fixture(scope="session")
def nginx():
    return need(shutil.which("nginx"), "install nginx")


@pytest.fixture(scope="module")
def browser():
    # Not for the whole run: Playwright keeps an event loop going, which asyncio.run refuses.
    from playwright.sync_api import sync_playwright

    # The headless shell draws no browser window around each page, and so takes far less time.
    names = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
    found = map(shutil.which, names)
    path = need(
        os.environ.get("KSTEP_CHROMIUM") or next(filter(None, found), None), "install Chromium"
    )
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def open_page(browser):
    """Opens a link as a new person. A script error or a request beyond loopback fails the test."""
    contexts, faults = [], []

    def outside(route):
        faults.append(f"request to {route.request.url}")
        route.abort()

    def opened(url, **options):
        contexts.append(context := browser.new_context(**options))
        context.route(lambda address: not address.startswith("http://127.0.0.1"), outside)
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error.message))
        page.goto(url)
        return page

    yield opened
    for context in contexts:
        context.close()
    assert not faults
