"""Imports run one way."""

import ast
import graphlib
import subprocess
import sys
from pathlib import Path

import grimp
import pytest

from kstep_cli import study

ROOT = Path(__file__).parents[2]
APPS = {app.name for app in study.apps_in(ROOT)}
NUMERICAL = {"numpy", "pandas", "scipy", "numba", "sklearn", "matplotlib", "analysis"}


def imports(path):
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def allowed(path, name):
    top, part = name.split(".")[0], path.parts[0]
    shared = name.startswith(
        ("kstep.games", "kstep.tables", "kstep.catalogue", "kstep.Refusal", "kstep.__version__")
    )
    if top == "otree":
        inside = "internals" in path.parts or (path.name, name) == ("tasks.py", "otree.main.setup")
        return inside or (name.startswith("otree.api") and (part in APPS or "lab" in path.parts))
    if top in APPS:
        return top == part
    if path.parts[:2] in (("kstep", "games"), ("kstep", "tables")):
        return shared or top in sys.stdlib_module_names
    if part == "analysis":
        return shared or name.startswith("kstep.files") or top not in ("kstep", "kstep_cli")
    if part == "kstep_cli":
        return True
    is_bot = path.name in ("tests.py", "bots.py")
    return top != "kstep_cli" and (is_bot or top not in NUMERICAL)


@pytest.mark.parametrize("part", ["kstep", "analysis", "kstep_cli", *sorted(APPS)])
def test_each_part_imports_only_what_it_may(part):
    files = [path.relative_to(ROOT) for path in (ROOT / part).rglob("*.py")]
    assert [
        (str(f), name) for f in files for name in imports(ROOT / f) if not allowed(f, name)
    ] == []


def test_help_loads_nothing_heavy():
    code = "import sys, kstep_cli; kstep_cli.build_parser(); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numpy", "pandas", "otree", "sqlalchemy", "requests"} & set(loaded)


def test_the_layers_hold_and_there_is_no_circle():
    program = Path(sys.executable).with_name("lint-imports")
    linted = subprocess.run([program, "--no-cache"], cwd=ROOT, capture_output=True, text=True)
    assert linted.returncode == 0, linted.stdout


def test_no_module_imports_itself_by_way_of_others():
    """The lab's folders are by topic and use each other, so there the rule is for modules."""
    packages = ("kstep", "kstep_cli", "analysis")
    graph = grimp.build_graph(*packages, exclude_type_checking_imports=True, cache_dir=None)
    needs = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert len(list(graphlib.TopologicalSorter(needs).static_order())) > 200
