"""Reading what a reviewer reported."""

import re
from pathlib import Path

from devplane.hookclient.secrets import redact
from devplane.hookclient.system import read_file
from devplane.schemas.errors import UserError
from devplane.schemas.text import decode
from devplane.schemas.work.notes import FINDINGS_FILE
from devplane.schemas.work.record import Work

MAX_BYTES, MAX_PASSED_ON = 1_000_000, 20_000
ITEM = re.compile(r"\n(?=[ \t]*(?:[-*+] |\d+[.)] |\|)|#+ )|\n\s*\n(?=\S)")
BULLET = re.compile(r"[ \t]*(?:[-*+] |\d+[.)] )")
USUAL_SEVERITIES = (
    "blocker critical high major medium moderate minor low nit nitpick info suggestion warning"
).split()


def _path(work: Work) -> Path | None:
    """None if a symlink would lead elsewhere."""
    path = Path(work.checkout.worktree, FINDINGS_FILE)
    return (
        path if path.resolve() == Path(work.checkout.worktree).resolve() / FINDINGS_FILE else None
    )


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
    data = read_file(str(path), MAX_BYTES + 1) or b""
    if len(data) > MAX_BYTES:
        raise UserError(f"{FINDINGS_FILE} is over {MAX_BYTES:,} bytes, so it was not read")
    text = decode(data, "replace").strip()
    return select(redact(text), work.step.findings.only)[:MAX_PASSED_ON]


def select(text: str, severities: list[str]) -> str:
    """The report, less what is plainly marked with another severity.

    An item has its own mark, else that of the heading or bullet above it. One with no mark counts,
    unless it is only the prose or a table's frame around items that have marks.
    """
    if not severities:
        return text
    wanted = [each.lower() for each in severities]
    above: list[tuple[int, str]] = []  # depth and severity
    items = []
    for item in filter(str.strip, ITEM.split(text)):
        hashes, bullet = re.match(r"#+ ", item), BULLET.match(item)
        indent = len(item) - len(item.lstrip())
        depth = hashes.end() if hashes else 100 + indent + bool(bullet)
        above = [each for each in above if each[0] < depth]
        severity = _severity(item, wanted) or (above[-1][1] if above else "")
        above.append((depth, severity))
        one_line = "\n" not in item.strip()
        if hashes and one_line and len(item.split()) <= 3 and not re.search(r":\s*\w", item):
            continue  # a bare heading reports nothing
        items.append((item.strip(), severity, bool(bullet or (hashes and not one_line))))
    any_marked = any(severity for _, severity, _ in items)
    return "\n".join(
        item
        for item, severity, is_entry in items
        if severity in wanted or (not severity and (is_entry or not any_marked))
    )


def _severity(item: str, wanted: list[str]) -> str:
    def any_of(names: list[str]) -> str:
        return rf"(?<![\w-])({'|'.join(map(re.escape, names))})s?(?![\w-])"

    item, known = item.lower(), any_of(wanted + USUAL_SEVERITIES)
    first = item.strip().partition("\n")[0][:1000]
    # "Low memory crashes it" has no mark; "Low: …", "[low] …" and "## Low priority" have one.
    ending = (
        r"(?=[*_`]*\s*(?:[\]):|\u2013\u2014]|- |$)|[*`]| (?:priority|severity|issues|findings))"
    )
    found = (
        re.search(rf"severity\W{{0,9}}{known}", item)
        or re.match(rf"[\W\d_]*{known}{ending}", first)
        or re.search(any_of(wanted), first)
        or re.search(rf"[\[(|*] ?{known} ?[\])|*]", first)
    )
    return found[1] if found else ""
