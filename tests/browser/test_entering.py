"""What a person enters is what is stored: typed key by key, or posted."""

import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from kstep.lab.play.numbers import read_number
from kstep_cli import study
from kstep_cli.scratch_server import ScratchServer
from tests.people import Person, at, seated

# The text, and its value in an English and in a German study.
READINGS = [
    *[(text, 7.5, 7.5) for text in ("7,5", "7.5", " 7,50 ", "+7.5", "\u0667\u066b\u0665")],
    *[(text, 7.5, 7.5) for text in ("\uff17\uff0e\uff15", "\u096d.\u096b", "\U0001d7df,5")],
    *[(text, -3, -3) for text in ("-3", "\u22123", "\u20133", "-3,")],
    (",5", 0.5, 0.5),
    ("0,125", 0.125, 0.125),
    ("1,000", None, 1),
    ("1.000", 1, None),
    ("-33,333", None, -33.333),
    *[(text, None, None) for text in ("", " ", ".", "-", "1_0", "1e2", "0x1", "nan", "Infinity")],
    *[(text, None, None) for text in ("1 000", "1,000.5", "1'000", "2\u00b2", "1/2", "5%", "7\0")],
    ("9" * 400, None, None),
]
OWN_PAGE = """

class Survey(DecisionPage):
    form_fields = ["gift", "share", "price", "agrees", "ticked", "colour", "remark"]


page_sequence[2] = Survey
"""
OWN_FIELDS = """    share = models.FloatField(min=None)
    price = models.CurrencyField(blank=True)
    agrees = models.BooleanField(blank=True)
    ticked = models.BooleanField(blank=True, widget=widgets.CheckboxInput)
    colour = models.IntegerField(blank=True, choices=[1, 10])
    remark = models.LongStringField(blank=True)
"""
OWN_TEMPLATE = """{{ extends "kstep/Decision.html" }}
{{ block decision }}{{ formfields }}<input type="number" id="plain" step="0.5">{{ endblock }}"""


@pytest.fixture(scope="module")
def german(tmp_path_factory):
    """A study in German that has the manual's own game, with a field of each kind."""
    folder = tmp_path_factory.mktemp("german")
    study.create(folder)
    (folder / "public_goods").mkdir()
    manual = (Path(__file__).parents[2] / "docs/how-to/adding-a-game.md").read_text("utf-8")
    for text in re.findall(r"^```(?:python|html)\n(.*?)^```", manual, re.M | re.S):
        with (folder / text.split()[1]).open("a", encoding="utf-8") as file:
            file.write(text)
    app = folder / "public_goods/__init__.py"
    code = app.read_text("utf-8").replace(", models\n", ", models, widgets\n")
    app.write_text(code.replace("    gift =", OWN_FIELDS + "    gift =") + OWN_PAGE, "utf-8")
    (folder / "public_goods/Survey.html").write_text(OWN_TEMPLATE, "utf-8")
    (folder / "study.toml").write_text('language = "de"', "utf-8")
    with ScratchServer(folder) as running:
        yield running
    assert "Traceback" not in running.log.read_text("utf-8")


def surveyed(server):
    session = server.create_session("public_goods", 2, rounds=1, group_size=2)
    people = [Person(link).to_quiz() for link in server.start_links(session)]
    return session, people[0].reach("Survey")


def first_row(server, session, table, person):
    return next(row for row in server.export(session)[table] if row["participant"] == person.code)


def retype(box, text):
    box.clear()
    box.press_sequentially(text)


def test_server_and_browser_read_numbers_alike(server, german, open_page):
    texts, *values = map(list, zip(*READINGS, strict=True))
    read = """async (texts) => {
      const { readNumber } = await import("/static/kstep/numbers.js");
      return texts.map(readNumber).map((number) => (Number.isNaN(number) ? null : number));
    }"""
    for running, mark, expected in zip((server, german), ".,", values, strict=True):
        numbers = [read_number(text, mark) for text in texts]
        assert [number and float(number) for number in numbers] == expected
        [link] = running.start_links(running.create_session("risky_choice", 1))
        assert open_page(link).evaluate(read, texts) == expected


def test_a_guess_survives_a_comma_the_wheel_and_a_reload(server, open_page):
    session, (person, other) = seated(server, "beauty_contest", 2, rounds=2, feedback=False)
    page = open_page(person.response.url)
    box = page.locator("[name=guess]")
    for text, message in (("1,000", "no mark between"), ("101", "100 or less"), ("0,125", "0.01")):
        retype(box, text)
        box.press("Enter")
        expect(page.locator(".wrong")).to_contain_text(message)
    retype(box, "7,5")
    expect(page.locator(".wrong")).to_have_count(0)
    page.evaluate("addEventListener('wheel', () => (window.turned = true), { passive: false })")
    box.hover()
    page.mouse.wheel(0, 100)
    page.wait_for_function("window.turned")
    page.reload()
    expect(box).to_have_value("7,5")
    page.goto(other.response.url)  # the next person at the same computer
    expect(box).to_have_value("")
    other.submit(guess=1)
    page.goto(person.response.url)
    retype(box, "7,5")
    box.press("Enter")
    expect(page.get_by_text("Round 2 of 2")).to_be_visible()
    expect(at(page, "Guess").locator("[name=guess]")).to_have_value("")
    assert first_row(server, session, "beauty_contest", person)["guess"] == "7.5"


def test_a_studys_own_fields_are_read_and_kept_too(german, open_page):
    session, person = surveyed(german)
    page = open_page(person.response.url)
    for name, text in (("gift", "7,5"), ("share", "-1,234"), ("price", "2,5"), ("remark", "a b")):
        page.locator(f"[name={name}]").press_sequentially(text)
    page.locator("#plain").press_sequentially("7,5")
    assert page.evaluate("plain.valueAsNumber") == 7.5
    assert page.get_attribute("[name=share]", "inputmode") == "text"  # a keypad has no minus
    assert page.get_attribute("[name=gift]", "inputmode") == "numeric"
    page.check("[name=agrees][value=False]")
    page.check("[name=ticked]")
    page.select_option("[name=colour]", "10")
    page.reload()
    page.get_by_role("button", name="Confirm").click()
    expect(page.locator(".wrong")).to_have_text("Please enter a whole number.")
    retype(page.locator("[name=gift]"), "7")
    page.keyboard.press("Enter")
    at(page, "Wait")
    row = first_row(german, session, "public_goods", person)
    numbers = [
        float(row[name]) for name in ("gift", "share", "price", "agrees", "ticked", "colour")
    ]
    assert (numbers, row["remark"]) == ([7, -1.234, 2.5, 0, 1, 10], "a b")


def test_each_kind_of_field_refuses_what_is_not_its_own(german):
    session, person = surveyed(german)
    refused = {
        "gift": ("1_0", "1,000", " "),
        "share": ("1.000", "1e2", "inf"),
        "price": ("1,239", "NaN"),
        "agrees": ("maybe", "2"),
        "ticked": ("maybe",),
        "colour": ("1_0", "5"),
    }
    for name, texts in refused.items():
        for text in texts:
            person.submit(**{"gift": 1, "share": 1, "remark": "<kept>", name: text})
            assert "was not saved" in person.reload().text, (name, text)
            assert person.response.text.count("form-control-errors") == 1
            assert "&lt;kept&gt;" in person.response.text
    assert person.submit(gift=1, share="1,000", agrees="", ticked="False").page == "Wait"
    row = first_row(german, session, "public_goods", person)
    assert (float(row["share"]), row["agrees"], row["ticked"]) == (1, "", "0")


def test_only_yes_is_consent(server):
    person = Person(server.start_links(server.create_session("risky_choice", 1))[0])
    for text in ("maybe", "no", " ", "None"):
        assert "Please choose yes or no" in person.submit(consented=text).text
    assert person.submit(consented="True", screen_width=10**30).page == "Consent"


def test_nothing_that_is_posted_breaks_a_page(own_server):
    texts = (" ", "1,000", "1_0", "1e1", "7\0", "9" * 5000, "1e999", "-inf")
    multipart = "multipart/form-data; boundary=b"
    part = b'--b\r\nContent-Disposition: form-data; name="guess"\r\n\r\n+2AA-\r\n--b--\r\n'
    bodies = (
        ("multipart/form-data", b"x"),
        (multipart, b"nonsense"),
        (multipart, b"--b\r\nA: b\r\n\r\n7\r\n--b--\r\n"),
        (f"{multipart}; charset=utf-7", part),  # half of a surrogate pair
        ("application/json", b'{"guess": 7}'),
    )
    link = own_server.start_links(own_server.create_session("beauty_contest", 2))[0]
    quiz = Person(link).to_quiz()
    _, (guess, _) = seated(own_server, "beauty_contest", 2)
    _, (choose,) = seated(own_server, "matrix_games", 1, belief_share=1, covered=True)
    names = ("guess", "action", "belief", "target", "rt", "lookups", "back_button")
    for person in (quiz, guess, choose):
        url = person.response.url
        for request in (
            *({"data": dict.fromkeys(names, text)} for text in texts),
            *({"data": body, "headers": {"Content-Type": kind}} for kind, body in bodies),
            {"files": dict.fromkeys(names, ("guess.txt", b"7"))},
        ):
            reply = person.http.post(url, timeout=60, **request)
            assert (reply.status_code, reply.url, len(reply.history)) == (200, url, 1), request


def test_only_a_new_wrong_answer_uses_a_try(server, open_page):
    settings = {"quiz_attempts": 3, "prize": 15}
    person = Person(server.start_links(server.create_session("beauty_contest", 2, **settings))[0])
    person.to_quiz().submit(target="1,000", winner="first", tie=1)
    assert "did not count as a try" in person.text
    assert "Tries left: 3" in person.text
    assert "not right" not in person.text  # or it would be a free way to test answers
    page = open_page(person.response.url)
    retype(page.locator("[name=target]"), "40")
    page.get_by_label("closest to the target").check()
    page.get_by_role("button", name="Continue").click()
    expect(page.get_by_text("Tries left: 2")).to_be_visible()
    for _ in range(3):
        page.reload()
    assert "Tries left: 2" in person.submit(target="40,0", winner="target", tie=1).text
    expect(page.get_by_text("This answer is not right")).to_have_count(1)
    retype(page.locator("[name=tie]"), "7,5")
    page.keyboard.press("Enter")
    at(page, "Lobby").go_back()
    expect(at(page, "Lobby").locator("h1")).to_contain_text("Waiting")
