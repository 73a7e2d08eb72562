"""MkDocs hooks that put the README and its neighbours on the site, with their links intact."""

import re
from pathlib import Path
from typing import Any

from mkdocs.structure.files import File

ROOT = Path(__file__).parents[1]
OUTSIDE = {
    "README.md": "index.md",
    "CHANGELOG.md": "changelog.md",
    "LICENSE": "LICENSE.txt",
    "CITATION.cff": "CITATION.cff",
}


def on_files(files: Any, config: Any) -> Any:
    for name, on_site in OUTSIDE.items():
        text = (ROOT / name).read_text("utf-8")
        files.append(File.generated(config, on_site, content=text.replace("](docs/", "](")))
    return files


def on_page_markdown(markdown: str, **_: Any) -> str:
    """On the site, those files are one folder nearer than in the repository."""
    for name, on_site in OUTSIDE.items():
        markdown = re.sub(rf"\]\((?:\.\./)?((?:\.\./)*){name}", rf"](\g<1>{on_site}", markdown)
    return markdown
