"""The manual's commands and links are right, and its generated pages are current.

test_examples.py reruns the pages that show output, and test_wheel.py runs the other `python`
blocks on the demo's data. Most commands need a person, a host or the reader's files, so here
they are only parsed.
"""

import re
import shlex
from contextlib import suppress
from itertools import takewhile
from pathlib import Path

import pytest

import analysis
from docs import examples, generate
from kstep import Refusal
from kstep_cli import build_parser, main

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
GENERATED = generate.pages()
# These two run in a study with models of its own, where their tests run them.
WITH_EXTENSIONS = ("adding-a-game.md", "adding-a-model.md")
WRITTEN = [page for page in PAGES if page.name not in (*GENERATED, *WITH_EXTENSIONS)]


def blocks(page, *languages):
    found = examples.BLOCK.finditer((ROOT / page).read_text("utf-8"))
    return [block["text"] for block in found if block["kind"] in languages]


def commands_shown():
    for page in WRITTEN:
        text = re.sub(r"\\\n *", "", "".join(blocks(page, "", "sh", "console")))
        for line in re.findall(r"(?:^|^\$ |&& )kstep (.+)", text, re.M):
            words = shlex.split(line, comments=True)
            yield list(takewhile(lambda word: word not in (">", "&&"), words))


class Parsed(Exception):
    pass


@pytest.fixture
def parse(monkeypatch):
    """Checks a command's arguments as `kstep` does, and stops before it does any work."""

    def stop(*_):
        raise Parsed

    monkeypatch.setattr(analysis, "computing", stop)

    def parse(arguments):
        args = build_parser().parse_args(arguments)
        if hasattr(args, "rest"):  # all that follows MODEL is parsed only once the command runs
            with pytest.raises(Parsed):
                args.run(args)

    return parse


def test_every_command_shown_has_those_options(parse):
    shown = list(commands_shown())
    assert len(shown) > 70
    for arguments in shown:
        parse(arguments)


def test_that_check_notices_a_wrong_option_in_every_command(parse):
    for arguments in commands_shown():
        with pytest.raises(SystemExit):
            parse([*arguments, "--no-such-option"])


@pytest.mark.parametrize(
    "wrong",
    [
        "fit qre FILE --drift none",
        "fit ch FILE --rounds some",
        "predict qre FILE --fix tau=1",
        "power ch entry_game --runs many",
        "fit no-such-model FILE",
    ],
)
def test_that_check_knows_each_model(parse, wrong):
    with pytest.raises((SystemExit, Refusal)):
        parse(wrong.split())


def test_every_option_in_a_sentence_exists(capsys):
    """Such a command may lack its other arguments, so its options are looked up in its help."""
    prose = " ".join(examples.BLOCK.sub("", page.read_text("utf-8")) for page in WRITTEN)
    mentions = set(re.findall(r"`kstep ([a-z][^`]*)`", prose))
    assert len(mentions) > 30
    for mention in mentions:
        words = mention.replace("MODEL", "qre").replace("COMMAND", "init").split()
        with suppress(SystemExit):
            main([*(word for word in words[:2] if not word.startswith("-")), "--help"])
        known = set(re.findall(r"--[\w-]+", capsys.readouterr().out))
        assert {"--help", *(word for word in words if word.startswith("--"))} <= known, mention


@pytest.mark.parametrize("name", GENERATED)
def test_generated_pages_are_current(name):
    written = (ROOT / "docs" / name).read_text("utf-8")
    assert written == GENERATED[name], "run python docs/generate.py"


def test_the_reference_has_all_of_the_analysis():
    page = (ROOT / "docs/api/analysis.md").read_text("utf-8")
    assert sorted(re.findall(r"^::: analysis\.(\w+)", page, re.M)) == sorted(analysis.__all__)


def test_every_link_leads_somewhere_and_every_page_and_image_is_linked():
    """In the repository. Building the site checks its own links, and their anchors."""
    links = {
        (page.parent / target).resolve()
        for page in PAGES
        for target in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8"))
    }
    assert [link for link in links if not link.exists()] == []
    files = [*PAGES[1:], *(ROOT / "docs/images").iterdir()]
    assert [file for file in files if file.resolve() not in links] == []
