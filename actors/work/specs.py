"""Counting a specification's task boxes and open questions."""

import hashlib
import re
from pathlib import Path

from devplane.hookclient.system import read_file
from devplane.schemas.toml_reader import decode
from devplane.schemas.work import SpecState

MAX_FILES, MAX_BYTES = 200, 2_000_000
BOX = re.compile(r"^([ \t>]*(?:[-*+]|\d+[.)])[ \t]+)\[([ xX])\]", re.MULTILINE)
FENCED = re.compile(r"^[ \t]*(`{3,}|~{3,}).*?^[ \t]*\1", re.MULTILINE | re.DOTALL)


def measure(root: str, spec: str, markers: list[str]) -> SpecState:
    """`spec` is a file, or a folder of Markdown. Ticking a box keeps the fingerprint."""
    top = Path(root, spec)
    files = sorted(top.rglob("*.md"))[:MAX_FILES] if top.is_dir() else [top]
    inside = [
        path
        for path in files
        if path.is_file() and path.resolve().is_relative_to(Path(root).resolve())
    ]
    text = "\n".join(map(_text, inside))
    boxes = [mark for _, mark in BOX.findall(FENCED.sub("", text))]
    words = [marker.casefold() for marker in markers if marker.strip()]
    questions = sum(any(word in line for word in words) for line in text.casefold().split("\n"))
    fingerprint = hashlib.sha256(BOX.sub(r"\1[ ]", text).encode()).hexdigest()
    return SpecState(fingerprint, len(boxes) - boxes.count(" "), len(boxes), questions)


def _text(path: Path) -> str:
    data = read_file(str(path), MAX_BYTES) or b""
    try:
        return decode(data)
    except ValueError:
        return data.decode("utf-8", "replace")
