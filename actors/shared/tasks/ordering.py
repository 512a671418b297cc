"""From a file's boxes to pieces of work, each with what it comes after."""

import graphlib
import heapq
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import groupby, pairwise
from typing import Literal

from devplane.actors.shared.tasks.reading import DEPENDS, Format, Item, own_id
from devplane.schemas.errors import UserError

Order = Literal["", "parallel", "serial"]
ID = r"T-?\d+[a-z]?(?:\.\d+)?|\d+(?:\.\d+)*[a-z]?"
SPAN = re.compile(rf"(?<![\w.#/-])({ID})(?:\s*(?:-|\u2013|\.\.|to|through)\s*({ID}))?(?!\w)", re.I)


@dataclass
class Piece:
    id: str
    title: str
    details: str
    items: list[Item]
    after: list[str] = field(default_factory=list)


def _plain(name: str) -> str:
    """T1 and t001 are one id."""
    return re.sub(r"^T-?0*(?=\d)", "T", name.upper()).rstrip(".")


class Checklist:
    def __init__(self, items: list[Item], form: Format, path: str) -> None:
        self.items, self.form, self.path = items, form, path
        self._by_id: dict[str, Item] = {}
        for item in sorted(items, key=lambda each: not each.box.own_id):
            if item.id and (first := self._by_id.setdefault(_plain(item.id), item)) is not item:
                if item.box.own_id:
                    raise self._fault(item, f"the id {item.id} is on line {first.line} too")
                item.id = f"L{item.line}"  # its position is another's own id
                self._by_id[item.id] = item
        self._inner = {_plain(own_id(text)): each for each in items for _, text in each.inner}
        self._parents = {each.id.rpartition(".")[0] for each in items if form == "numbered"}
        self._with_tasks = {each.section for each in items if each.box.own_id}
        self.tasks = [each for each in items if each.is_open and not self.why_not(each)]

    def _fault(self, item: Item, what: str) -> UserError:
        return UserError(f"{self.path}:{item.line}: {what}. Mend that, and run it again.")

    def why_not(self, item: Item) -> str:
        """Why a box that is not ticked is no piece of work. Or ""."""
        if item.mark not in " xX":
            return f"marked [{item.mark}]"
        if item.is_open and item.id in self._parents:
            return "only a heading for its numbered steps"
        if item.is_open and self.form == "Spec Kit" and item.section not in self._with_tasks:
            return "in a list with no task ids"
        return "empty" if item.is_open and not item.text and not item.details else ""

    def named(self, item: Item) -> Iterator[Item]:
        """The boxes that it says it depends on."""
        for note in DEPENDS.finditer(f"{item.text}\n{item.details}"):
            is_sure = not note["verb"] or note["verb"].lower() == "depends"
            for first, last in SPAN.findall(note["ids"] or note["bare"] or ""):
                is_id = first[0] in "Tt" or (self.form == "numbered" and is_sure)
                yield from self._span(item, first, last or first) if is_id else ()

    def _span(self, item: Item, *ends: str) -> list[Item]:
        found = []
        for name in ends:
            if not (end := self._by_id.get(_plain(name)) or self._inner.get(_plain(name))):
                raise self._fault(item, f"{item.id} depends on {name}, and no task has that id")
            found.append(end.line)
        named = [each for each in self.items if min(found) <= each.line <= max(found)]
        named += [each for each in self.items if each.id.startswith(f"{named[-1].id}.")]
        is_within = _plain(ends[0]) not in self._by_id or ends[0] != ends[-1]
        return [each for each in named if each is not item or not is_within]

    def pieces(
        self, by_section: bool, order: Order, held_by: Mapping[int, str] | None = None
    ) -> list[Piece]:
        """Each after all that it waits for. `held_by` names the work that has a line's box."""
        if by_section:
            held = held_by or {}
            sections = groupby(self.tasks, key=lambda each: (each.section, held.get(each.line)))
            found = [self._of_section(list(items)) for _, items in sections]
            for number, piece in enumerate(found):
                if any(each.id == piece.id for each in found[:number]):
                    piece.id += f".{piece.items[0].id}"
        else:
            found = [Piece(each.id, _title(each), each.details, [each]) for each in self.tasks]
        holder = {item.line: piece for piece in found for item in piece.items}
        for piece in found:
            named = [holder[n.line] for i in piece.items for n in self.named(i) if n.line in holder]
            piece.after = [each.id for each in named if each is not piece or not by_section]
        if not order and self.form != "plain":
            _chain(self._stages(found, holder) if not by_section else [[each] for each in found])
        found = self._sorted(found)
        if order == "serial":
            _chain([[each] for each in found])
        return found

    def _of_section(self, items: list[Item]) -> Piece:
        first, heading = items[0], "".join(items[0].headings[-1:]) or self.path
        sections = list(dict.fromkeys(each.section for each in self.items))
        number = own_id(f"{heading} ")
        numbers = {
            (own_id(f"{each.headings[-1]} "), each.section) for each in self.items if each.headings
        }
        is_unique = number and sum(each == number for each, _ in numbers) == 1
        lines = [
            "\n  ".join(
                [
                    f"- {each.box.own_id} {each.text}".replace("-  ", "- "),
                    *each.details.splitlines(),
                ]
            )
            for each in items
        ]
        name = number if is_unique else f"S{sections.index(first.section) + 1}"
        return Piece(name, heading, "\n".join(lines), items)

    def _stages(self, pieces: list[Piece], holder: dict[int, Piece]) -> list[list[Piece]]:
        """[P] tasks that stand together under one heading make one stage."""
        if self.form != "Spec Kit":
            return [[each] for each in pieces]
        runs = groupby(self.items, key=lambda e: (e.section, 0 if e.is_parallel else e.line))
        stages = ([holder[e.line] for e in items if e.line in holder] for _, items in runs)
        return list(filter(None, stages))

    def _sorted(self, pieces: list[Piece]) -> list[Piece]:
        by_id, ready, done = {each.id: each for each in pieces}, list[tuple[int, str]](), []
        sorter = graphlib.TopologicalSorter({each.id: each.after for each in pieces})
        try:
            sorter.prepare()
        except graphlib.CycleError as error:
            circle = error.args[1][::-1]
            what = f"these wait for each other: {' → '.join(circle)}"
            raise self._fault(by_id[circle[0]].items[0], what) from None
        while sorter.is_active():
            for name in sorter.get_ready():
                heapq.heappush(ready, (by_id[name].items[0].line, name))
            done.append(piece := by_id[heapq.heappop(ready)[1]])
            piece.after = list(dict.fromkeys(piece.after))
            sorter.done(piece.id)
        return done


def _title(item: Item) -> str:
    def without_ids(note: re.Match[str]) -> str:
        return "" if note["verb"] and SPAN.search(note["ids"]) and "T" in note["ids"] else note[0]

    return DEPENDS.sub(without_ids, item.text).strip() or f"Task {item.id}"


def _chain(stages: list[list[Piece]]) -> None:
    for earlier, later in pairwise(stages):
        for piece in later:
            piece.after = list(dict.fromkeys([*piece.after, *(each.id for each in earlier)]))


def choose(pieces: list[Piece], all_ids: list[str], wishes: list[str]) -> set[str]:
    """`--only`: ids and ranges. `all_ids` has the finished tasks too, in the file's order."""
    places, chosen = {_plain(name): at for at, name in enumerate(all_ids)}, set[str]()
    for wish in filter(None, re.split(r"[,\s]+", ",".join(wishes))):
        ends = [wish] if _plain(wish) in places else re.split(r"(?<=\w)(?:-|\.\.)(?<!T-)", wish)
        spans = defaultdict[str, list[int]](list)
        for end in ends:
            key = _plain(end) if _plain(end) in places else _plain(f"T{end}")
            spans[end] = [
                at
                for name, at in places.items()
                if f"{name}.".startswith(f"{key}.") or name.startswith(f"{end}.")
            ]
            if not spans[end]:
                raise UserError(f"--only: no task has the id {end}. --dry-run lists them.")
        reached = [at for each in spans.values() for at in each]
        chosen.update(all_ids[min(reached) : max(reached) + 1])
    return {each.id for each in pieces if each.id in chosen}


def without(pieces: list[Piece], kept: set[str]) -> list[Piece]:
    """Those that are kept, in the same order as they had through those that are not."""
    stands_for: dict[str, list[str]] = {}
    for piece in pieces:
        piece.after = list(dict.fromkeys(n for each in piece.after for n in stands_for[each]))
        stands_for[piece.id] = [piece.id] if piece.id in kept else piece.after
    return [each for each in pieces if each.id in kept]
