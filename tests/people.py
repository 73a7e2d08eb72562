"""Participants for tests: over plain HTTP, and in a browser."""

import html
import re
import time

import requests

# Right at each game's default settings; `alone` depends on the group's size.
QUIZZES = {
    "beauty_contest": {"target": "40", "winner": "target", "tie": "10"},
    "entry_game": {"out": "1", "crowded": "less"},
    "matrix_games": {"own": "25", "other": "5", "partner": "drawn"},
    "risky_choice": {"bought": "130", "kept": "100", "limit": "whether"},
    "alternating_offers": {"keep": "35", "next": "responder", "none": "0"},
    "crowd_advice": {"same": "1.4", "again": "new", "free": "yes"},
}


def quiz_answers(app, text):
    answers = dict(QUIZZES[app])
    if app == "entry_game":
        answers["alone"] = str(2 * int(re.search(r"The capacity is (\d+)", text)[1]) - 1)
    return answers


def eventually(condition, seconds=30):
    give_up = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < give_up, "it never happened"
        time.sleep(0.1)
    return result


class Person:
    """Reads and submits pages as a browser would, without scripts."""

    def __init__(self, url, method="GET"):
        self.http = requests.Session()
        self.response = self.http.request(method, url, timeout=60)

    @property
    def page(self):
        return self.response.url.split("/")[-2]

    @property
    def code(self):
        return self.response.url.split("/")[4]

    @property
    def text(self):
        return " ".join(html.unescape(re.sub(r"<[^>]+>", "", self.response.text)).split())

    @property
    def ending(self):
        found = re.search(r'data-ending="([^"]+)"', self.response.text)
        return found and found[1]

    def reload(self):
        self.response = self.http.get(self.response.url, timeout=60)
        self.response.raise_for_status()
        return self

    def submit(self, **fields):
        self.response = self.http.post(self.response.url, fields, timeout=60)
        self.response.raise_for_status()
        return self

    def to_quiz(self):
        return self.submit(consented="True", screen_width=1280).submit()

    def pass_quiz(self, **other_answers):
        app = self.to_quiz().response.url.split("/")[-3]
        self.submit(**quiz_answers(app, self.text) | other_answers)
        assert self.page != "Quiz"
        return self

    def reach(self, page):
        eventually(lambda: self.reload().page == page)
        return self

    def reach_text(self, text):
        eventually(lambda: text in self.reload().text)
        return self.text


def seated(server, config, seats, answers=None, **settings):
    """A new session in which everyone has passed the quiz."""
    session = server.create_session(config, seats, **settings)
    people = [Person(link).pass_quiz(**answers or {}) for link in server.start_links(session)]
    return session, [person.reload() for person in people]


def admin(server, password=None):
    http = requests.Session()
    token = re.search(r'name="csrftoken" value="(\d+)"', http.get(f"{server.url}/login").text)[1]
    password = server.credential("OTREE_ADMIN_PASSWORD") if password is None else password
    http.post(
        f"{server.url}/login", {"username": "admin", "password": password, "csrftoken": token}
    )
    http.csrf = token
    return http


def steer(server, session, action):
    http = admin(server)
    token = re.search(r"token=(\w+)", http.get(f"{server.url}/live/{session}").text)[1]
    http.post(f"{server.url}/steer/{session}/{action}?token={token}").raise_for_status()


def agree(page):
    """In a browser: from the consent form to the quiz."""
    page.get_by_label("Yes, I agree").check()
    page.get_by_role("button", name="Continue").click()
    page.wait_for_url("**/Instructions/*")
    page.get_by_role("button", name="Continue").click()
    page.wait_for_url("**/Quiz/*")


def at(page, name):
    """In a browser: waits for the page, which must fit the screen."""
    page.wait_for_url(f"**/{name}/*")
    # Unlike `evaluate`, this outlives a page that loads again by itself.
    page.wait_for_function(f"document.documentElement.scrollWidth <= {page.viewport_size['width']}")
    return page


def answer_quiz(page, answers):
    for name, value in answers.items():
        option = page.locator(f'input[type=radio][name="{name}"][value="{value}"]')
        option.check() if option.count() else page.fill(f'input[name="{name}"]', str(value))
    page.get_by_role("button", name="Continue").click()
