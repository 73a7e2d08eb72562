"""Firefox as people have it: a driver would change its settings."""

import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def showing(firefox: str, url: str) -> Iterator[None]:
    """Keep `url` open in the program `firefox`, which can look up no host's name."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        Path(profile, "user.js").write_text('user_pref("network.dns.disabled", true);', "utf-8")
        command = [firefox, "--headless", "--no-remote", "--profile", profile, url]
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        try:
            yield
        finally:
            process.terminate()
            process.wait()
