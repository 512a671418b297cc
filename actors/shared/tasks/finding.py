"""Finding a task again in a file that has been edited, and ticking its box."""

import functools
import re
from collections import defaultdict
from difflib import SequenceMatcher

from devplane.actors.shared.tasks import reading
from devplane.actors.shared.tasks.reading import Item
from devplane.schemas.text import decode
from devplane.schemas.work.group import Box

ALIKE, ALIKE_UNDER_ONE_ID = 0.85, 0.6
ARTICLES, MIN_MISSPELT = ("a", "an", "the"), 5
ANY_BOX = re.compile(r"\[[ xX-]\]")
TICKED = re.compile(r"^( {0,3}[-*+] +)\[x\]", re.MULTILINE)
ANY_BOX_AS_BYTES = re.compile(rb"\[\0?([ xX-])\0?\]")  # in UTF-16 too


def locate(wanted: list[Box], items: list[Item], may_be_reworded: list[Box]) -> dict[Box, Item]:
    """By its words, since ids shift. The surest matches come first, and take their lines."""
    by_initials = defaultdict[str, list[Item]](list)
    by_text = defaultdict[str, list[Item]](list)
    for each in items:
        by_text[each.box.text].append(each)
        by_initials[_initials(each.box)].append(each)
    found = {box: item for box in wanted if (item := _in_its_setting(box, by_text[box.text]))}
    taken = {each.line for each in found.values()}
    for box in (each for each in wanted if each not in found):
        item = _moved(box, by_text[box.text])
        if not by_text[box.text]:
            near = (each for each in by_initials[_initials(box)] if each.line not in taken)
            item = next((each for each in near if _is_respelt(box, each.box)), None)
        if item and (item.line not in taken or len(by_text[box.text]) == box.twins == 1):
            found[box] = item
    taken = {each.line for each in found.values()}
    for box in (each for each in may_be_reworded if each not in found):
        free = (each for each in items if each.line not in taken and each.is_open)
        best = max(free, key=lambda each: _likeness(box, each.box), default=None)
        if best and _likeness(box, best.box):
            found[box] = best
            taken.add(best.line)
    return found


def _in_its_setting(box: Box, twins: list[Item]) -> Item | None:
    """Many a list has "Run the tests" under each heading."""

    def distance(item: Item) -> tuple[bool, int]:
        goes_by_id = len(twins) != box.twins
        return goes_by_id and item.box.own_id != box.own_id, abs(item.box.twin - box.twin)

    return min((e for e in twins if e.box.setting == box.setting), key=distance, default=None)


def _moved(box: Box, twins: list[Item]) -> Item | None:
    """Its place among its twins means nothing once one of them has come or gone."""
    if len(twins) == box.twins:
        return twins[box.twin]
    return next((e for e in twins if e.box.own_id == box.own_id and box.twins == 1), None)


def _words(box: Box) -> list[str]:
    bare = (each.strip("*_`'\".,;:!") for each in box.text.split())
    words = list(filter(None, bare))
    return [each for each in words[:-1] if each not in ARTICLES] + words[-1:]  # as in "plan A"


def _initials(box: Box) -> str:
    return "".join(each[0] for each in _words(box))


def _is_respelt(old: Box, new: Box) -> bool:
    return all(a == b or _is_typo(a, b) for a, b in zip(_words(old), _words(new), strict=True))


def _is_typo(one: str, other: str) -> bool:
    """Two letters swapped, or one left out, within a word. "login" is not "logout"."""
    short, long = sorted((one, other), key=len)
    return (
        len(short) >= MIN_MISSPELT
        and (short + long).isalpha()
        and any(
            short in (long[:at] + long[at + 1 :], _swapped(long, at))
            for at in range(1, len(long) - 1)
        )
    )


def _swapped(word: str, at: int) -> str:
    return word[:at] + word[at + 1] + word[at] + word[at + 2 :]


def _likeness(old: Box, new: Box) -> float:
    """0 for another task. "Add the user model" is no rewording of "Add the post model"."""
    has_same_id = bool(old.own_id) and old.own_id == new.own_id
    least, words = (
        ALIKE_UNDER_ONE_ID if has_same_id else ALIKE,
        SequenceMatcher(None, old.text, new.text),
    )
    if new.text.startswith(f"{old.text} ") or new.text.startswith(f"{old.text},"):
        return least
    had, has = set(_words(old)), set(_words(new))
    if not has_same_id and had - has and has - had:
        return 0
    return words.ratio() if words.quick_ratio() >= least and words.ratio() >= least else 0


def _marked(data: bytes, lines: list[int], mark: str) -> bytes:
    """With one byte changed on each of those lines: the mark of its first box."""
    text, marked = decode(data, "replace"), bytearray(data)
    places = [each.start(1) for each in ANY_BOX_AS_BYTES.finditer(data)]
    if len(places) != len(ANY_BOX.findall(text)):
        return data
    rows = text.split("\n")
    for line in lines:
        marked[places[len(ANY_BOX.findall("\n".join(rows[: line - 1])))]] = ord(mark)
    return bytes(marked)


@functools.lru_cache(maxsize=1)
def _read(text: str, path: str) -> list[Item]:
    """Given a text without its ticks, it parses a file once for all the boxes of a night."""
    return reading.read(text, path)[0]


def ticked(data: bytes, path: str, boxes: list[Box]) -> bytes:
    """A box whose words now ask for something else stays open: nobody has done that."""
    items = _read(TICKED.sub(r"\1[ ]", decode(data, "replace")), path)
    return _marked(data, [e.line for e in locate(boxes, items, []).values() if e.is_open], "x")


def unticked(old: bytes, new: bytes, path: str) -> bytes:
    """`new`, with each task, and each other line, that was only ticked as it is in `old`."""
    had = set(old.splitlines())

    def restored(line: bytes) -> bytes:
        bare = line.rstrip(b"\r\n")
        opened = re.sub(rb"\[[xX-]\]", b"[ ]", bare, count=1)
        return opened + line[len(bare) :] if opened in had and bare not in had else line

    new = b"".join(map(restored, new.splitlines(keepends=True)))
    before, now = (reading.read(decode(each, "replace"), path)[0] for each in (old, new))
    found = locate([each.box for each in before], now, [])
    done = {found[e.box].line for e in before if not e.is_open and e.box in found}
    return _marked(
        new, [e.line for e in found.values() if e.mark in "xX-" and e.line not in done], " "
    )
