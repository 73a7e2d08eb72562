"""Static files that a browser keeps for good, so that a reload asks for nothing but the page.

A kstep page's "/static/a.js" is sent as "/static/@VERSION/a.js". One version covers every file,
so a module's relative imports and a stylesheet's images stay within it.
"""

import asyncio
import hashlib
import os
import re
from functools import cache
from pathlib import Path

from otree.common2 import static_files_app as files
from starlette.responses import HTMLResponse, Response
from starlette.types import Scope

from kstep import shipped
from kstep.lab.environment import is_scratch

# Only where a file is loaded. In a field's value or in text, the address is somebody's data.
LOADED = re.compile(
    r"""(\b(?:(?:src|srcset|href|poster)\s*=|from|import)\s*\(?["']|\burl\(["']?)/static/(?!@)"""
)
VERSIONED = re.compile(r"/@([0-9a-f]{12})(/.*)")
FOR_GOOD = "private, max-age=31536000, immutable"  # private: the admin's carry a cookie
FOLDERS = [*files.all_directories, str(shipped.ROOT / "_static")]
otree_response, otree_find = files.get_response, files.lookup_path


async def find(path: str) -> tuple[str, os.stat_result | None]:
    if (name := Path("_static", path).as_posix()) not in shipped.shared():
        return await otree_find(path)
    file = shipped.in_use(Path(), name)
    return str(file), file.stat()


@cache
def version() -> str:
    """Times count too: a browser may have kept an edit that was undone before the restart."""
    digest = hashlib.sha256()
    for folder in files.all_directories:
        for path in files_in(Path(folder)):
            with path.open("rb") as file:
                content = hashlib.file_digest(file, "sha256").hexdigest()
            digest.update(f"{path.as_uri()} {path.stat().st_mtime_ns} {content}".encode())
    return digest.hexdigest()[:12]


def files_in(folder: Path) -> list[Path]:
    return sorted(path for path in folder.absolute().rglob("*") if path.is_file())


class VersionedPage(HTMLResponse):
    def render(self, content: str) -> bytes:
        if "/static/kstep/" in content:  # other oTree pages stay as their authors wrote them
            content = LOADED.sub(rf"\1/static/@{version()}/", content)
        return super().render(content)


async def respond(path: str, scope: Scope) -> Response:
    """A page from before a restart still gets its files, but they are not kept."""
    if not (found := VERSIONED.fullmatch(scope["path"])):
        return await otree_response(path, scope)
    response: Response = await otree_response(files.get_path({"path": found[2]}), scope)
    lasting = found[1] == version() and response.status_code < 400 and not is_scratch()
    response.headers["Cache-Control"] = FOR_GOOD if lasting else "no-cache"
    return response


async def read_files() -> None:
    await asyncio.to_thread(version)
