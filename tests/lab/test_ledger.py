"""`kstep pay` lists nobody twice, wherever the study, its export and its ledger have gone."""

import csv
import json
import shutil
from pathlib import Path

import pytest

from kstep.lab.records import spreadsheets
from kstep.lab.records.export_files import manifest_of
from kstep.lab.recruiting import paying_folder
from kstep_cli import main, payment_files
from kstep_cli.ledger import Ledger
from kstep_cli.scratch_server import ScratchServer
from tests.people import Person

A, B, C = ("a" * 24, "b" * 24, "c" * 24)


def export(study, *people, session="s1", released=False):
    """As a Prolific session with a fee of 5 is exported. A person is an ID or changed columns."""
    out = study / "data"
    out.mkdir(parents=True, exist_ok=True)
    usual = {"session": session, "source": "human", "ending": "finished", "total": "6.00"}
    rows = [
        usual | {"participant": f"p{n}"} | (x if isinstance(x, dict) else {"recruiter_id": x})
        for n, x in enumerate(people)
    ]
    sessions = sorted({row["session"] for row in rows})
    spreadsheets.write(out / "payment.csv", [rows[0], *([row[k] for k in rows[0]] for row in rows)])
    spreadsheets.write(out / "participants.csv", [["participant", "duration"]])
    settings = [
        [s, "", *x] for s in sessions for x in (("panel", "prolific"), ("code_finished", "C"))
    ]
    spreadsheets.write(out / "settings.csv", [["session", "app", "setting", "value"], *settings])
    manifest = {"study": str(study), "paid_from": manifest_of(out).get("paid_from", {})}
    if released:
        del manifest["paid_from"]
    else:
        manifest["paid_from"].setdefault(session, paying_folder.make_key(study))
    (out / "manifest.json").write_text(json.dumps(manifest), "utf-8")
    return out


@pytest.fixture
def study(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path / "study"


@pytest.fixture
def pay(capsys):
    def run(*arguments, status=0):
        assert main(["pay", *map(str, arguments)]) == status
        return "".join(capsys.readouterr())

    return run


@pytest.fixture
def refusal(pay, tmp_path):
    """What a refused run says. A dry run says the same, and neither writes a batch."""

    def run(*arguments):
        before = set(tmp_path.rglob("batch-*"))
        said = pay(*arguments, status=1)
        assert pay(*arguments, "--dry-run", status=1) == said
        assert set(tmp_path.rglob("batch-*")) == before
        return said

    return run


def batch(study, number):
    paths = (study / f"payments/batch-{number:03}").iterdir()
    return {path.stem.split("-", 1)[1]: path.read_text("utf-8").split() for path in paths}


@pytest.mark.parametrize("released", [False, True])
def test_a_renamed_study_goes_on(study, pay, released):
    pay(export(study, A, released=released))
    export(study, A, B, released=released)
    renamed = study.rename("renamed")
    assert "1 people are still to be paid" in pay("renamed/data", "--dry-run")
    pay("renamed/data")
    assert batch(renamed, 2) == {"s1": [f"{B},1.00"]}


@pytest.mark.parametrize("released", [False, True])
def test_an_export_away_from_its_study_is_refused(study, pay, refusal, monkeypatch, released):
    pay(export(study, A, released=released))
    copy = shutil.copytree(study / "data", Path("coauthor/data")).resolve()
    assert "Nothing more is owed" in pay(copy)  # the study is still where the export says
    study.rename("renamed")
    assert "--trust-ledger" in refusal(copy)
    monkeypatch.chdir("renamed")
    assert "Nothing more is owed" in pay(copy)


def test_a_copy_of_the_study_pays_only_its_own_sessions_until_it_is_trusted(study, pay, refusal):
    export(study, A)
    copy = shutil.copytree(study, study.with_name("copy"))
    assert "not in a copy" in refusal(export(copy, A))
    assert "not in a copy" in refusal(copy / "data", "--ledger", "another")
    pay(study / "data")
    export(copy, C, {"recruiter_id": A, "session": "s1"}, session="s2")
    assert "Not included: session s1" in pay(copy / "data")
    assert batch(copy, 1) == {"s2": [f"{C},1.00"]}

    moved = shutil.copytree(study, study.with_name("on another disk"))
    refusal(export(moved, A, B))
    pay(moved / "data", "--trust-ledger")
    assert batch(moved, 2) == {"s1": [f"{B},1.00"]}
    assert "Nothing more is owed" in pay(moved / "data")


def test_a_lost_older_or_other_ledger_is_refused_and_its_backup_mends_it(study, pay, refusal):
    payments = study / "payments"
    pay(export(study, A))
    shutil.copytree(payments, "older")
    pay(data := export(study, A, B))
    assert "2.00 has been paid out" in refusal(data, "--ledger", "another")
    shutil.rmtree(payments)
    assert "lists 0." in refusal(data)
    assert "lists 0." in refusal(data, "--trust-ledger")
    shutil.copytree("older", payments, dirs_exist_ok=True)
    backup = refusal(data).split("restore it from ")[1].split(",")[0]
    shutil.copy(backup, payments / "ledger.csv")
    said = pay(data)
    assert "Nothing more is owed" in said
    assert "--reissue 2" in said


def test_a_ledger_kept_elsewhere_is_needed_every_time(study, pay, refusal):
    pay(data := export(study, A), "--ledger", "books")
    assert "give --ledger" in refusal(data)
    assert "Nothing more is owed" in pay(data, "--ledger", "books")


def test_a_released_ledger_beside_a_hosts_export_goes_on(study, pay, refusal):
    host = export(Path("host").resolve(), A, B, released=True).parent
    data = host.rename(study) / "data"
    (study / "payments").mkdir()
    (study / "payments/ledger.csv").write_text(
        "batch,session,participant,recruiter_id,assignment,panel,currency,amount\n"
        f"1,s1,p0,{A},,prolific,USD,1.00\n",
        "utf-8",
    )
    assert "these sessions are in" in refusal(data, "--ledger", "another")
    pay(data)
    assert batch(study, 2) == {"s1": [f"{B},1.00"]}


@pytest.mark.parametrize(
    ("owner", "step"),
    [(payment_files, "cells"), (Ledger, "write"), (payment_files, "publish")],
)
def test_a_run_that_fails_is_completed_by_the_next(study, pay, monkeypatch, owner, step):
    def fail(*_):
        raise OSError("No space left on device")

    data = export(study, A)
    with monkeypatch.context() as patch:
        patch.setattr(owner, step, fail)
        pay(data, status=1)
    assert not list(study.glob("payments/batch-*"))
    assert "1 people are still to be paid" in pay(data, "--dry-run")
    assert "Batch 1 pays 1 people" in pay(data)
    assert batch(study, 1) == {"s1": [f"{A},1.00"]}
    shutil.rmtree(study / "payments/batch-001")  # used, and tidied away
    assert "Nothing more is owed" in pay(data)
    assert not list(study.glob("payments/batch-*"))


def test_an_id_that_prolific_does_not_know_fails_no_file(study, pay, refusal):
    data = export(study, A, B, C, "person1", f"x\n{A},99")
    Path("prolific.csv").write_text(f"Submission id,Participant id\n1,{A}\n2,{B.upper()}", "utf-8")
    Path("other.csv").write_text("Submission id,Participant id\n1,someone", "utf-8")
    assert "nobody of session s1" in refusal(data, "--known-ids", "other.csv")
    assert "has the ID typo" in refusal(data, "--set-aside", "typo")
    assert "1 who came by another link" in pay(data)
    assert batch(study, 1) == {
        "s1": [f"{A},1.00", f"{B},1.00", f"{C},1.00"],
        "s1-set-aside": ["person1,1.00"],
    }
    pay(data, "--reissue", 1, "--known-ids", "prolific.csv")
    assert batch(study, 1)["s1"] == [f"{A},1.00", f"{B},1.00"]
    pay(data, "--reissue", 1, "--set-aside", B)
    assert batch(study, 1) == {
        "s1": [f"{A},1.00"],
        "s1-set-aside": [f"{B},1.00", f"{C},1.00", "person1,1.00"],
    }
    pay(export(study, *({"recruiter_id": name, "total": "6.50"} for name in (A, B))))
    assert batch(study, 2) == {"s1": [f"{A},0.50"], "s1-set-aside": [f"{B},0.50"]}


def test_setting_an_id_aside_moves_nobody_into_a_part_that_was_used(study, pay):
    ids = [f"{number:024}" for number in range(202)]
    pay(data := export(study, *ids))
    used = batch(study, 1)["s1-part2"]
    pay(data, "--reissue", 1, "--set-aside", ids[0])
    assert batch(study, 1)["s1-part2"] == used


def test_the_fee_is_in_the_file_once_the_code_will_never_be_seen(study, pay):
    def people(*shown):
        left = {
            "recruiter_id": "d" * 24,
            "code_shown": "",
            "ending": "dropped out",
            "total": "3.50",
        }
        pairs = zip((A, B, C), shown, strict=True)
        return [*({"recruiter_id": name, "code_shown": x} for name, x in pairs), left]

    said = pay(export(study, *people("1", "0", "")))
    assert f"later run, from a new export: {C}\n" in said
    assert f"not to be approved: {B}\n" in said
    assert "Prolific pays 5.00 of that" in said
    assert batch(study, 1) == {"s1": [f"{A},1.00", f"{B},6.00", f"{C},1.00", f"{'d' * 24},3.50"]}
    assert "Nothing more is owed" in pay(export(study, *people("1", "0", "1")))
    pay(export(study, *people("1", "0", "0")))
    assert batch(study, 2) == {"s1": [f"{C},5.00"]}


def test_a_hosts_export_is_paid_from_the_study_that_made_the_bundle(
    study, pay, refusal, monkeypatch
):
    assert ScratchServer(study).kstep("bundle").returncode == 0
    with ScratchServer(shutil.copytree(study / "bundle", study.with_name("host"))) as host:
        settings = {"games": "prisoners_dilemma", "rounds": 1, "code_finished": "C"}
        session = host.create_session("matrix_games", 2, panel="prolific", **settings)
        for name in (A, B):
            link = f"{host.url}/study/{session}?PROLIFIC_PID={name}"
            Person(link, "POST").pass_quiz().submit(action=2)
        host.export()
    data = shutil.copytree(host.folder / "data", study.with_name("downloads") / "data")
    shutil.rmtree(host.folder)
    assert "--trust-ledger" in refusal(data)
    monkeypatch.chdir(study)
    pay(data)
    with (study / "payments/ledger.csv").open(encoding="utf-8") as file:
        assert {row["recruiter_id"] for row in csv.DictReader(file)} == {A, B}
