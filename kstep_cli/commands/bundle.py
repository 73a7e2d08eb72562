"""bundle: only what a host needs to run the study."""

import re
import shutil
import sys
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

import kstep
from kstep import Refusal, shipped
from kstep.files import sheets_of
from kstep.lab.recruiting import paying_folder
from kstep_cli import Commands, study

CODE = {".py", ".html", ".css", ".js"}
MEDIA = {".png", ".jpg", ".jpeg", ".gif", ".svg", ".webp", ".ico", ".woff2", ".mp3", ".mp4", ".pdf"}
# Enough of the command to serve, export, back up and restore on the host.
COMMAND = ("__init__", "__main__", "study", "upgrading", "commands/__init__", "commands/run_study")
HOSTING = study.PACKAGE / "hosting"


def register(commands: Commands) -> None:
    parser = commands.add_parser("bundle", help="make a light folder to put on a host")
    parser.add_argument("--out", type=Path, metavar="DIR", help="default: bundle")
    parser.set_defaults(run=bundle)


def bundle(args: Namespace) -> None:
    source = study.current()
    out = args.out or source / "bundle"
    files = {path.relative_to(source): path for path in study_files(source)}
    library = Path(kstep.__file__).parent
    files |= {Path(name): shipped.in_use(source, name) for name in shipped.shared()}
    code = (p for p in allowed(library, {".py"}) if not p.is_relative_to(library / "template"))
    files |= {path.relative_to(library.parent): path for path in code}
    files |= {Path(f"kstep_cli/{name}.py"): study.PACKAGE / f"{name}.py" for name in COMMAND}
    files |= {Path(path.name.replace("dot.", ".")): path for path in HOSTING.iterdir()}
    files[Path(paying_folder.BUNDLED_KEY)] = paying_folder.key_for_bundle(source)
    # Only a former bundle is written over, and never one that has been run.
    present = {path.relative_to(out) for path in allowed(out, None)}
    if strays := present - files.keys():
        raise Refusal(f"{out} already holds {min(strays)}; remove it, or give another --out")
    if present and not (out / "nginx.conf").exists():
        raise Refusal(f"{out} is not empty; give another --out")
    for target, path in files.items():
        (out / target).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, out / target)
    size = sum(path.stat().st_size for path in files.values())
    print(f"Wrote {len(files)} files ({size // 1000} kB) to {out}", file=sys.stderr)


def allowed(folder: Path, suffixes: set[str] | None) -> Iterator[Path]:
    for path in sorted(folder.rglob("*")):
        skipped = {"__pycache__", ".git"} & set(path.relative_to(folder).parts)
        if path.is_file() and not skipped and (not suffixes or path.suffix.lower() in suffixes):
            yield path


def study_files(source: Path) -> list[Path]:
    files = [*source.glob("*.py"), source / "study.toml", *allowed(source / "_rooms", {".txt"})]
    for folder in (*study.apps_in(source), source / "_static", source / "_templates"):
        files += (path for path in allowed(folder, CODE | MEDIA) if path.name != "tests.py")
    return files + list(stimuli(source, [path for path in files if path.suffix == ".py"]))


def stimuli(source: Path, code: list[Path]) -> Iterator[Path]:
    """Tables that the code names, such as a list of games, unless they hold people's choices."""
    for module in code:
        for name in re.findall(
            r"""["']/?([\w./ -]+\.(?:[ct]sv|xlsx))["']""", module.read_text("utf-8")
        ):
            for path in {(folder / name).resolve() for folder in (source, module.parent)}:
                if path.is_file() and path.is_relative_to(source):
                    if any(
                        "participant" in text[:5000].lower() for text in sheets_of(path).values()
                    ):
                        raise Refusal(f"{name} has a participant column; a bundle takes no data")
                    yield path
