"""Small caches that stay good for as long as the files behind them are unchanged."""

import contextlib
import json
import os
from pathlib import Path
from typing import Any

from devplane.schemas.layout import Layout


def stamp(path: str) -> int:
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return 0
    return status.st_ctime_ns ^ status.st_ino ^ status.st_size


def digest(*facts: object) -> str:
    import hashlib  # every command loads this file

    return hashlib.sha256(ascii(facts).encode()).hexdigest()


def read_cache(path: Path) -> dict[str, Any]:
    try:
        content = json.loads(path.read_bytes())
    except (OSError, ValueError):
        return {}
    return content if isinstance(content, dict) else {}


def write_cache(home: Layout, path: Path, content: dict[str, Any]) -> None:
    """A cache that cannot be written only makes the next look slower."""
    with contextlib.suppress(OSError):
        home.write(path, json.dumps(content).encode(), durable=False)
