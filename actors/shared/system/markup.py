"""Text on one line of Markdown, which it cannot break out of."""

import re

from devplane.hookclient.secrets import redact


def plain(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|#&@!])", r"\\\1", " ".join(redact(text).split()))


def code(text: str) -> str:
    ticks = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    line = " ".join(text.split())
    return f"{ticks} {line} {ticks}" if "`" in text else f"`{line}`"
