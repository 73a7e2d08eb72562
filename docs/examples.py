"""python -m docs.examples [--quick] [PAGE...]: rewrites the output that the manual shows.

A page that starts with MARK is followed from top to bottom in an empty folder:

- A code block whose first line is a comment with a file's name is added to the end of that file.
- In a `console` block, each line after `$ ` is run, and what it prints replaces the lines below.
- A figure that a command saves replaces the one of that name in `docs/images/`.
- A public data set that a command names is copied from the folder KSTEP_REFERENCE_DATA.

--quick skips the blocks that follow `<!-- slow -->`. The tests do the same, and only compare.
"""

import argparse
import math
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from PIL import Image

DOCS = Path(__file__).parent
MARK = "<!-- The output on this page is written by python -m docs.examples. -->"
BLOCK = re.compile(r"^(?P<slow><!-- slow -->\n)?```(?P<kind>\w*)\n(?P<text>.*?)^```", re.M | re.S)
COMMAND = re.compile(r"^\$ ((?:.*\\\n)*.*)\n", re.M)
FILE_NAME = re.compile(r"(?:#|<!--) ([\w/]+\.(?:py|html|toml))(?: -->)?\n")
NUMBER = re.compile(r"(-?\d+\.\d+)")
FIGURE_WIDTH = 1100


def pages() -> list[Path]:
    return [page for page in sorted(DOCS.rglob("*.md")) if page.read_text("utf-8").startswith(MARK)]


def rerun(page: str, folder: Path, data: Path | None, slow: bool = True) -> str:
    """The page's text, with what its commands print now."""
    public = {file.name: file for file in data.glob("*/*.csv")} if data else {}

    def transcript(text: str) -> Iterator[str]:
        nonlocal folder
        for command in COMMAND.findall(text):
            yield f"$ {command}\n"
            for name in public.keys() & command.split():
                shutil.copyfile(public[name], folder / name)
            if command.startswith("cd "):
                folder /= command.removeprefix("cd ")
            else:
                yield output_of(command, folder)

    def follow(block: re.Match[str]) -> str:
        text = block["text"]
        if name := FILE_NAME.match(text):
            (path := folder / name[1]).parent.mkdir(exist_ok=True)
            with path.open("a", encoding="utf-8") as file:
                file.write(text)
        elif block["kind"] == "console" and COMMAND.match(text) and (slow or not block["slow"]):
            return block[0].replace(text, "".join(transcript(text)))
        return block[0]

    return BLOCK.sub(follow, page)


def output_of(command: str, folder: Path) -> str:
    programs = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    variables = os.environ | {"PATH": programs, "PYTHONPATH": str(DOCS.parent)}
    variables["KSTEP_RESUME_DIR"] = str(folder / ".resume")  # never pick up an earlier run
    both: dict[str, Any] = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    done = subprocess.run(command, shell=True, cwd=folder, env=variables, encoding="utf-8", **both)
    if done.returncode:
        raise RuntimeError(f"{command} failed:\n{done.stdout}")
    printed = done.stdout.replace(f"{folder.resolve()}{os.sep}", "")
    return "".join(line.rstrip() + "\n" for line in printed.splitlines())


def agree(shown: str, printed: str) -> bool:
    """Whether two lines differ only in spacing and in last digits, as between processors."""
    ours, theirs = (NUMBER.split(line) for line in (shown, printed))
    if [words.split() for words in ours[::2]] != [words.split() for words in theirs[::2]]:
        return False
    return all(
        math.isclose(float(a), float(b), rel_tol=1e-3, abs_tol=1.5 / 10 ** len(a.split(".")[1]))
        for a, b in zip(ours[1::2], theirs[1::2], strict=True)
    )


def keep_figures(page: str, folder: Path) -> None:
    for name in re.findall(r"\]\([./]*images/([\w-]+\.png)\)", page):
        for saved in folder.rglob(name):
            figure = Image.open(saved).convert("RGB")
            figure.thumbnail((FIGURE_WIDTH, FIGURE_WIDTH))
            small = figure.quantize(64, Image.Quantize.FASTOCTREE)
            small.save(DOCS / "images" / name, optimize=True)


def main(chosen: list[Path], quick: bool) -> None:
    data = Path(place) if (place := os.environ.get("KSTEP_REFERENCE_DATA")) else None
    for page in chosen or pages():
        if page.parent.name == "worked" and not data:
            print(f"Skipped {page}: set KSTEP_REFERENCE_DATA to the folder of public data sets")
            continue
        with tempfile.TemporaryDirectory() as folder:
            text = rerun(page.read_text("utf-8"), Path(folder), data, slow=not quick)
            keep_figures(text, Path(folder))
        page.write_text(text, encoding="utf-8")
        print(f"Wrote {page}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("pages", nargs="*", type=Path)
    parser.add_argument("--quick", action="store_true")
    args = parser.parse_args()
    main(args.pages, args.quick)
