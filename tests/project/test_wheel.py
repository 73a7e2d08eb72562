"""The demo, from an installed wheel, outside the checkout."""

import json
import re
import subprocess
import sys
import sysconfig
from pathlib import Path

from kstep_cli import study
from tests.project.test_docs import PAGES, blocks

ROOT = Path(__file__).parents[2]


def run(*command, cwd):
    result = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return result.stdout


def test_the_demo_plays_every_game_and_recovers_its_parameters(tmp_path):
    run(sys.executable, "-m", "build", "--wheel", "--outdir", tmp_path, ROOT, cwd=tmp_path)
    run(sys.executable, "-m", "venv", "--without-pip", "venv", cwd=tmp_path)
    python, kstep = tmp_path / "venv/bin/python", tmp_path / "venv/bin/kstep"
    [wheel] = tmp_path.glob("*.whl")
    run(
        sys.executable, "-m", "pip", "--python", python, "install", "--no-deps", wheel, cwd=tmp_path
    )
    # Borrow the libraries, which does not bring the editable checkout with them.
    [site] = tmp_path.glob("venv/lib/*/site-packages")
    (site / "libraries.pth").write_text(sysconfig.get_path("purelib"), "utf-8")
    assert str(site) in run(python, "-c", "import analysis; print(analysis.__file__)", cwd=tmp_path)

    run(kstep, "init", "study", cwd=tmp_path)
    apps = [app.name for app in study.apps_in(ROOT)]
    assert [app.name for app in study.apps_in(tmp_path / "study")] == apps

    run(kstep, "demo", cwd=tmp_path)
    tables = json.loads((tmp_path / "demo/manifest.json").read_text("utf-8"))["rows"]
    assert {f"{app}.csv" for app in apps if app != "intro"} <= tables.keys()
    report = (tmp_path / "demo/report.html").read_text("utf-8")
    recovery = report.split('id="recovery"')[1].split("</table>")[0]
    verdicts = re.findall(r">(yes|no|not identified)<", recovery)
    assert len(verdicts) > 20
    assert verdicts.count("yes") >= 0.85 * len(verdicts)  # of 95% intervals
    assert re.findall("stops here[^<]*", report) == []
    assert "A match held for 1.5 s was a deal" in report

    (tmp_path / "demo").rename(tmp_path / "data")
    pages = [page for page in PAGES if page.parent.name != "how-to"]
    examples = [text for page in pages for text in blocks(page, "python")]
    start = "import analysis\ndata = analysis.read('data')\n"
    run(python, "-c", start + "".join(examples), cwd=tmp_path)
