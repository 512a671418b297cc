"""Reading what a reviewer reported."""

import re
from pathlib import Path

from devplane.hookclient.system import read_file
from devplane.schemas.errors import UserError
from devplane.schemas.work import FINDINGS_FILE, Work

MAX_BYTES = 20_000
ITEM = re.compile(r"\n(?=[-*+] |\d+[.)] |#+ )|\n\s*\n(?=\S)")


def _path(work: Work) -> Path | None:
    """None if a symlink would lead elsewhere."""
    path = Path(work.worktree, FINDINGS_FILE)
    return path if path.resolve() == Path(work.worktree).resolve() / FINDINGS_FILE else None


def clear(work: Work) -> None:
    """An earlier round's report must not be read as this one's."""
    if path := _path(work):
        path.unlink(missing_ok=True)
        if work.step.findings:
            path.parent.mkdir(exist_ok=True)


def read(work: Work) -> str:
    """A file that is missing or empty means clean. One that cannot be read does not."""
    if work.step.findings is None:
        return ""
    path = _path(work)
    if path is None:
        raise UserError(f"{FINDINGS_FILE} is reached through a symlink, so it was not read")
    text = (
        (read_file(str(path), MAX_BYTES) or b"")
        .decode("utf-8-sig", "replace")
        .replace("\r\n", "\n")
        .strip()
    )
    return select(text, work.step.findings.only)


def select(text: str, severities: list[str]) -> str:
    """The items that name one of the severities, or that stand under a heading which does."""
    if not severities:
        return text
    wanted = re.compile(
        rf"(?<![\w-])({'|'.join(map(re.escape, severities))})(?![\w-])", re.IGNORECASE
    )
    kept, under_wanted_heading = [], False
    for item in ITEM.split(text):
        named = bool(
            wanted.search(item.partition("\n")[0])
            or re.search(rf"severity\W*{wanted.pattern}", item, re.IGNORECASE)
        )
        if item.startswith("#"):
            under_wanted_heading = named
            if "\n" not in item.strip() and len(item.split()) <= 3:
                continue  # a bare heading reports nothing
        if named or under_wanted_heading:
            kept.append(item.strip())
    return "\n".join(kept)
