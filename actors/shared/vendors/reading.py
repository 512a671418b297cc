"""An agent's settings as plain values, for those who only read them."""

import tomllib
from pathlib import Path
from typing import Any

from devplane.actors.shared.vendors.jsonfile import JsonFile
from devplane.hookclient.system import read_file


def settings_in(path: str) -> Any:
    """TOML, or JSON with comments. A missing file is empty, and a broken one raises."""
    if path.endswith(".toml"):
        return tomllib.loads((read_file(path) or b"").decode("utf-8-sig"))
    return JsonFile(Path(path), comments=True).value
