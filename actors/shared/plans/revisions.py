"""A plan's revisions on disk."""

import contextlib
import hashlib
from pathlib import Path

from devplane.actors.shared.system.text import harmless
from devplane.hookclient.secrets import redact
from devplane.schemas.errors import UserError
from devplane.schemas.layout import Layout

MAX_BYTES = 100_000


def presentable(text: str) -> str:
    """What is hashed is what is shown, so nothing in it can hide from whoever approves it."""
    text = text.removeprefix("\ufeff").replace("\r\n", "\n")
    if len(text) <= MAX_BYTES:  # a longer one is refused whole, whatever redaction would save
        text = harmless(redact(text).expandtabs(4))
    if not text.strip() or len(text.encode("utf-8", "replace")) > MAX_BYTES:
        size = "is larger" if text.strip() else "is empty"
        raise UserError(f"a plan holds 1 to {MAX_BYTES:,} bytes, and this one {size}")
    return text


def _path(work_id: str, sha256: str, home: Layout) -> Path:
    return home.plans / work_id / f"{sha256}.md"


def publish(work_id: str, text: str, home: Layout) -> str:
    """Returns its hash. The name follows from the bytes, so writers can only ever agree."""
    data = text.encode()
    sha256 = hashlib.sha256(data).hexdigest()
    home.write(_path(work_id, sha256, home), data, mode=0o400)
    return sha256


def read(work_id: str, sha256: str, home: Layout) -> str:
    path, data = _path(work_id, sha256, home), b""
    with contextlib.suppress(OSError):
        data = path.read_bytes()
    if hashlib.sha256(data).hexdigest() != sha256:
        raise UserError(
            f"{path} is missing or has been altered, so it is not that revision. Put in a new one "
            f"with `devplane plan edit {work_id} --file FILE`."
        )
    return data.decode()
