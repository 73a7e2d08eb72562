"""Takes the requirements from kstep's own pyproject.toml, so that they are written once."""

import tomllib
from pathlib import Path
from typing import Any

from hatchling.metadata.plugin.interface import MetadataHookInterface


class WithoutOtree(MetadataHookInterface):
    def update(self, metadata: dict[str, Any]) -> None:
        text = (Path(self.root).parent / "pyproject.toml").read_text(encoding="utf-8")
        whole = tomllib.loads(text)["project"]
        extras = {name: whole["optional-dependencies"][name] for name in ("bayes", "neural")}
        metadata |= {
            "requires-python": whole["requires-python"],
            "dependencies": [need for need in whole["dependencies"] if "otree" not in need],
            "optional-dependencies": extras | {"all": [*extras["bayes"], *extras["neural"]]},
            "scripts": whole["scripts"],
        }
