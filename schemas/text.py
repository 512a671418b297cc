"""Bytes as text, text that can be stored, and lengths of time.

Standard library only: the hook reads rule files through this, and has no site-packages.
"""

import json
import math
import re

UNIT_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "h": 3_600, "d": 86_400, "w": 604_800}
AMOUNT = r"(\d+(?:\.\d+)?)\s*(ms|[smhdw])\s*"
MAX_DURATION_CHARACTERS = 400


def decode(data: bytes, errors: str = "strict") -> str:
    """A file as editors save it, with or without a byte-order mark, and with any line ends."""
    text = data.decode(json.detect_encoding(data), errors)
    return text.replace("\r\n", "\n").replace("\r", "\n")


def is_binary(decoded: str) -> bool:
    """By git's test, but after decoding, so that UTF-16 counts as text."""
    return "\0" in decoded[:8_000]


def well_formed(value: object) -> str:
    """Without halves of surrogate pairs, which JSON can carry but msgpack and SQLite cannot."""
    return str(value).encode("utf-8", "replace").decode()


def spelled(name: str) -> str:
    """A file's name for showing, with each byte that is not UTF-8 written as an escape."""
    return name.encode("utf-8", "surrogateescape").decode("utf-8", "backslashreplace")


def is_text(value: str) -> bool:
    return well_formed(value) == value


def seconds_in(text: str) -> float | None:
    """Of "90s" or "1h 30m". A bare number is seconds, as in a configuration file."""
    text = text.strip().lower()
    text += "s" * text.replace(".", "").isdecimal()
    if not text or len(text) > MAX_DURATION_CHARACTERS or re.sub(AMOUNT, "", text):
        return None
    seconds = sum(float(amount) * UNIT_SECONDS[unit] for amount, unit in re.findall(AMOUNT, text))
    return seconds if math.isfinite(seconds) else None
