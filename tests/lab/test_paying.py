import hashlib
import re
from decimal import Decimal

import pytest

from kstep.lab.study import Ending, Study
from kstep_cli import main
from kstep_cli.scratch_server import ScratchServer
from tests.people import QUIZZES, Person, admin, seated


def test_the_receipt_lets_a_participant_check_the_draw(server):
    session = server.create_session("matrix_games", 1, rounds=6, paid_rounds=2)
    person = Person(server.start_links(session)[0]).submit(consented="True")
    sealed = re.search(r"fingerprint\b.*?\b([0-9a-f]{8,})\b", person.text)[1]
    seen = (
        person.response.text
        + person.submit().submit(own=25, other=5, partner="drawn").response.text
    )
    for _ in range(6):
        person.submit(action=1)
    seed = re.search(r"the seed (\w+)", person.text)[1]
    assert seed not in seen
    assert hashlib.sha256(seed.encode()).hexdigest().startswith(sealed)
    rank = {n: hashlib.sha256(f"{seed}:matrix_games:{n}".encode()).hexdigest() for n in range(1, 7)}
    drawn = sorted(sorted(rank, key=rank.get)[:2])
    assert list(map(int, re.findall(r"Round (\d)\.", person.text))) == drawn
    assert person.text == person.submit().reload().text


def test_losses_stop_at_the_endowment_and_otree_shows_the_same_total(server):
    settings = {
        "group_size": 3,
        "capacities": "1",
        "rounds": 1,
        "endowment": 0.5,
        "point_value": 0.333,
    }
    session, people = seated(server, "entry_game", 3, **settings)
    for person, entered in zip(people, (True, True, False), strict=True):
        person.submit(entered=entered)
    totals = [re.search(r"Total\s*(\S+)", person.reload().text)[1] for person in people]
    assert totals == ["$5.00", "$5.00", "$5.50"]
    assert "$15.50" in admin(server).get(f"{server.url}/SessionPayments/{session}").text


@pytest.fixture(scope="module")
def played(tmp_path_factory):
    """Two people finish on each panel, a third fails the quiz, and a fourth is still playing."""
    with ScratchServer(tmp_path_factory.mktemp("paid")) as server:
        late = []
        for panel, name, extra in [
            ("lab", "participant_label", ""),
            ("prolific", "PROLIFIC_PID", ""),
            ("mturk", "workerId", "&assignmentId=A"),
        ]:
            settings = {
                "games": "prisoners_dilemma",
                "rounds": 1,
                "point_value": 0.25,
                "quiz_attempts": 1,
            }
            settings |= {"code_finished": "C1", "fee_failed_quiz": "0" if extra else "0.40"}
            session = server.create_session("matrix_games", 4, panel=panel, **settings)
            link = f"{server.url}/study/{session}?{name}={panel}"
            defects, cooperates, fails, slow = (
                Person(f"{link}{n}{extra}", "POST") for n in range(4)
            )
            defects.pass_quiz().submit(action=2)
            cooperates.pass_quiz().submit(action=1)
            fails.to_quiz().submit(own=0)
            defects.reload().reach_text("Total")
            late.append(slow)
        server.kstep("export", "--out", "early")
        late[1].pass_quiz().submit(action=2)
        server.kstep("export", "--out", "late")
    return server


def lines(folder, pattern):
    [path] = folder.glob(pattern)
    return path.read_text("utf-8").splitlines()


def test_nobody_is_paid_twice(played, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)  # the ledger is the study's, wherever the command runs
    payments = played.folder / "payments"
    assert main(["pay", str(played.folder / "early"), "--dry-run"]) == 0
    assert not payments.exists()
    assert main(["pay", str(played.folder / "early")]) == 0
    printed = capsys.readouterr().out
    assert "3 people earned 11.65 USD" in printed
    assert "3 still taking part" in printed
    assert "USD an hour" in printed
    assert lines(payments, "batch-001/prolific*") == ["prolific0,1.25", "prolific2,0.40"]
    assert lines(payments, "batch-001/mturk*")[1].startswith("mturk0,A,1.25,")
    receipts = " ".join(lines(payments, "batch-001/receipts*"))
    assert list(map(Decimal, re.findall(r"(\S+) USD", receipts.replace(">", " ")))) == [
        6.25,
        5,
        Decimal("0.4"),
    ]

    assert main(["pay", str(played.folder / "early")]) == 0
    assert "Nothing more is owed" in capsys.readouterr().out
    ledger = payments / "ledger.csv"  # as a German spreadsheet would save it
    ledger.write_text(
        "\ufeff" + ledger.read_text("utf-8").replace(",", ";").replace(".", ","), "utf-8"
    )
    assert main(["pay", str(played.folder / "late")]) == 0
    assert lines(payments, "batch-002/*") == ["prolific3,0.25"]

    ledger.unlink()
    assert main(["pay", str(played.folder / "late")]) == 1
    assert "restore it" in capsys.readouterr().err


def test_a_cut_export_is_not_paid_from(played, tmp_path, capsys):
    for path in (played.folder / "early").iterdir():
        cut = -1 if path.name == "payment.csv" else None
        (tmp_path / path.name).write_text(
            "\n".join(path.read_text("utf-8").splitlines()[:cut]), "utf-8"
        )
    assert main(["pay", str(tmp_path), "--ledger", str(tmp_path / "ledger")]) == 1
    assert "11 rows of the 12" in capsys.readouterr().err


def test_bots_are_repeatable_and_never_paid(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for out in ("a", "b"):
        assert (
            main(["simulate", "beauty_contest", "--participants", "4", "--seed", "7", "--out", out])
            == 0
        )
    assert all(
        p.read_bytes() == (tmp_path / "b" / p.name).read_bytes() for p in (tmp_path / "a").iterdir()
    )
    assert main(["pay", "a"]) == 0
    assert "4 bots" in capsys.readouterr().out
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a", "b"]


@pytest.mark.parametrize(
    ("settings", "rewarded"),
    [
        ({"panel": "prolific", "code_finished": "A", "code_no_partner": "B"}, False),
        ({"panel": "prolific", "code_finished": "A", "code_no_partner": "A"}, True),
        ({"panel": "prolific", "return_url": "https://example.org/complete?cc=A"}, True),
        ({"panel": "mturk"}, True),
        ({"panel": "lab"}, False),
    ],
)
def test_whoever_hands_in_as_a_finisher_gets_no_second_fee(settings, rewarded):
    assert Study(**settings).is_rewarded(Ending.NO_PARTNER) == rewarded


def test_the_fee_cannot_be_edited_into_nonsense(server):
    session, [person] = seated(server, "matrix_games", 1, rounds=1)
    http = admin(server)
    for fee, status in (("-1", 400), ("6.50", 200)):
        form = {
            "participation_fee": fee,
            "real_world_currency_per_point": 1,
            "csrftoken": http.csrf,
        }
        assert (
            http.post(f"{server.url}/SessionEditProperties/{session}", form).status_code == status
        )
    assert "$6.50" in person.submit(action=1).text


def test_dropping_out_of_one_game_keeps_what_another_paid(tmp_path):
    server = ScratchServer(tmp_path)
    with (tmp_path / "settings.py").open("a", encoding="utf-8") as settings:
        apps = ["intro", "entry_game", "matrix_games", "payment"]
        settings.write(
            f"SESSION_CONFIGS = [dict(name='s', num_demo_participants=1, app_sequence={apps})]"
        )
    settings = {"rounds": 1, "matching": "strangers", "max_missed": 0}
    with server:
        _, [person] = seated(
            server, "s", 1, matrix_games_decision_seconds=1, endowment=4, **settings
        )
        person.submit(entered="False").submit().submit(**QUIZZES["matrix_games"])
        assert person.reach("Receipt").ending == "dropped out"
    assert server.export()["payment"][0]["bonus"] == "1.25"
