"""Counting a specification's task boxes and open questions."""

import hashlib
import re
import unicodedata
from pathlib import Path

from devplane.hookclient.system import read_file
from devplane.schemas.text import decode
from devplane.schemas.work.checks import SpecState

MAX_FILES, MAX_BYTES = 200, 2_000_000
# Text copied from a web page has no-break spaces.
BOX = re.compile(r"^([ \t\xa0>]*(?:[-*+]|\d+[.)])[ \t\xa0]+)\[([ \xa0xX])\]", re.MULTILINE)
FENCED = re.compile(r"^[ \t]*(`{3,}|~{3,}).*?^[ \t]*\1", re.MULTILINE | re.DOTALL)


def measure(root: str, spec: str, markers: list[str]) -> SpecState:
    """`spec` is a file, or a folder of Markdown. Ticking a box keeps the fingerprint."""
    top = Path(root, spec)
    files = sorted(top.rglob("*.[mM][dD]"))[:MAX_FILES] if top.is_dir() else [top]
    inside = [
        path
        for path in files
        if path.is_file() and path.resolve().is_relative_to(Path(root).resolve())
    ]
    text = "\n".join(map(_text, inside))
    boxes = [mark for _, mark in BOX.findall(FENCED.sub("", text))]
    words = [_folded(marker) for marker in markers if marker.strip()]
    questions = sum(any(word in line for word in words) for line in _folded(text).split("\n"))
    fingerprint = hashlib.sha256(BOX.sub(r"\1[ ]", text).encode()).hexdigest()
    return SpecState(fingerprint, sum(mark in "xX" for mark in boxes), len(boxes), questions)


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()


def _text(path: Path) -> str:
    return decode(read_file(str(path), MAX_BYTES) or b"", "replace")
