"""Finding a task again in a file that has been edited, and ticking its box."""

import re
from difflib import SequenceMatcher

from devplane.actors.shared.tasks import reading
from devplane.actors.shared.tasks.reading import Item
from devplane.schemas.text import decode
from devplane.schemas.work.group import Box

ALIKE, ALIKE_UNDER_ONE_ID = 0.85, 0.6
OPEN_BOX = re.compile(rb"\[\0? \0?\]")  # in any encoding


def locate(wanted: list[Box], items: list[Item], may_be_reworded: list[Box]) -> dict[Box, Item]:
    """By its words, since ids shift. One whose words are gone may have been reworded."""
    exact = {(each.box.text, each.box.twin): each for each in items}
    found = {box: exact[key] for box in wanted if (key := (box.text, box.twin)) in exact}
    taken = {each.line for each in found.values()}
    for box in (each for each in may_be_reworded if each not in found):
        free = (each for each in items if each.line not in taken and each.is_open)
        best = max(free, key=lambda each: _likeness(box, each.box), default=None)
        if best and _likeness(box, best.box):
            found[box] = best
            taken.add(best.line)
    return found


def _likeness(old: Box, new: Box) -> float:
    """0 for another task. "Add test 2" is no rewording of "Add test 1"."""
    has_same_id = bool(old.own_id) and old.own_id == new.own_id
    least, words = (
        ALIKE_UNDER_ONE_ID if has_same_id else ALIKE,
        SequenceMatcher(None, old.text, new.text),
    )
    if new.text.startswith(f"{old.text} ") or new.text.startswith(f"{old.text},"):
        return least
    if not has_same_id and re.findall(r"\d+", old.text) != re.findall(r"\d+", new.text):
        return 0
    return words.ratio() if words.quick_ratio() >= least and words.ratio() >= least else 0


def ticked(data: bytes, path: str, boxes: list[Box]) -> bytes:
    """With one byte changed for each of those boxes that is there, and open."""
    text = decode(data, "replace")
    lines, marked = reading.LINE_END.split(text), bytearray(data)
    places = [each.start() + each[0].index(b" ") for each in OPEN_BOX.finditer(data)]
    if len(places) != text.count("[ ]"):
        return data
    items, _ = reading.read(text, path)
    for item in locate(boxes, items, [each for each in boxes if each.own_id]).values():
        if item.is_open:
            marked[places["\n".join(lines[: item.line - 1]).count("[ ]")]] = ord("x")
    return bytes(marked)


def unticked(old: bytes, new: bytes) -> bytes:
    """`new`, with each line that was only ticked as it is in `old`."""
    had = set(old.splitlines())

    def restored(line: bytes) -> bytes:
        bare = line.rstrip(b"\r\n")
        opened = re.sub(rb"\[[xX-]\]", b"[ ]", bare, count=1)
        return opened + line[len(bare) :] if opened in had and bare not in had else line

    return b"".join(map(restored, new.splitlines(keepends=True)))
