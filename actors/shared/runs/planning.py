"""What a task file calls for, given the work that it has led to already."""

import contextlib
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from devplane.actors.shared.git.run import Git
from devplane.actors.shared.projects.agents import BUILT_IN
from devplane.actors.shared.projects.repository import find_checkout
from devplane.actors.shared.records.database import reading as reading_records
from devplane.actors.shared.tasks import finding, ordering, reading
from devplane.actors.shared.tasks.ordering import Checklist, Order, Piece
from devplane.schemas.errors import UserError
from devplane.schemas.layout import Layout
from devplane.schemas.text import decode
from devplane.schemas.work.record import Work

MAX_PIECES, MAX_BESIDE = 2_000, 20
PAPERS = ("spec.md", "requirements.md", "proposal.md", "plan.md", "design.md", "research.md")
MORE_PAPERS = ("data-model.md", "quickstart.md", "contracts", "specs")  # in a feature's own folder


class TaskFile:
    def __init__(self, given: Path, directory: Path, layout: Layout) -> None:
        self.given, self.path, self._layout = given, (directory / given).resolve(), layout
        self.checkout = find_checkout(directory)
        is_inside = self.checkout and self.path.is_relative_to(self.checkout.root)
        self.root = Path(self.checkout.root if self.checkout and is_inside else "/")
        self.name = str(self.path.relative_to(self.root) if is_inside else self.path)

    def checklist(self) -> Checklist:
        try:
            with self.path.open("rb") as file:
                data = file.read(reading.MAX_BYTES + 1)
            if len(data) > reading.MAX_BYTES:
                raise UserError(f"{self.given} is over 2 MB. Split it into several files.")
            items, form = reading.read(decode(data), self.name)
        except OSError as error:
            raise UserError(f"{self.given} cannot be read: {error.strerror}") from None
        except ValueError:
            raise UserError(f"{self.given} is not UTF-8 text. Save it as UTF-8.") from None
        if not items:
            raise UserError(f"{self.given} has no task. Write each as a line like: - [ ] Fix it")
        return Checklist(items, form, str(self.given))

    def beside(self) -> list[str]:
        folder = self.path.parent
        names = PAPERS + MORE_PAPERS * (folder != self.root)
        found = (p for p in sorted(folder.iterdir()) if p.name.lower() in names and p != self.path)
        return [str(p.relative_to(self.root)) for p in found if self.root != Path("/")][:MAX_BESIDE]

    @cached_property
    def work(self) -> list[Work]:
        """All that has come of it, newest first."""
        if not self.checkout:
            return []
        with reading_records(self._layout.database) as reader:
            found = reader.work("json_extract(record, '$.group.run.file') = ?", self.name)
        return [each for each in found if each.repository == self.checkout.owner]


@dataclass
class Plan:
    file: TaskFile
    checklist: Checklist
    pieces: list[Piece]  # those to start, and those that are under way
    under_way: dict[str, list[Work]]  # by the piece's id
    landed: list[str]  # the ids of tasks whose boxes are still open
    superseded: list[Work]
    unmet: list[str]  # dependencies that `--only` leaves out
    outdated: list[Work]  # has not begun, and the file no longer asks for it in those words
    left_alone: set[str]  # the earlier work of the tasks that `--only` leaves out

    @property
    def fresh(self) -> list[Piece]:
        return [each for each in self.pieces if each.id not in self.under_way]


def is_under_way(work: Work) -> bool:
    has_failed = work.phase == "failed" and not work.interrupted
    return not work.removed and work.phase != "cancelled" and not has_failed


def plan(file: TaskFile, by_section: bool, order: Order, only: list[str]) -> Plan:
    given, checklist = file.given, file.checklist()
    outdated = [] if only else _outdated(file.work, checklist)
    of_line = _work_by_line([each for each in file.work if each not in outdated], checklist)
    landed = [t for t in checklist.tasks if any(w.outcome == "landed" for w in of_line[t.line])]
    going = {t.line: w.id for t in checklist.tasks for w in of_line[t.line] if is_under_way(w)}
    checklist.tasks = [each for each in checklist.tasks if each not in landed]
    if len(checklist.tasks) > MAX_PIECES:
        raise UserError(f"{given} has over {MAX_PIECES:,} open tasks. Split it into several files.")
    pieces = checklist.pieces(by_section, order, going)
    under_way = {
        piece.id: list(
            {w.id: w for i in piece.items for w in of_line[i.line] if is_under_way(w)}.values()
        )[::-1]
        for piece in pieces
        if piece.items[0].line in going
    }
    unmet, left_alone = [], set[str]()
    if only:
        ids = [each.id for each in (pieces if by_section else checklist.items) if each.id]
        kept = ordering.choose(pieces, ids, only)
        left = {each.id for each in pieces} - kept - under_way.keys()
        named = (
            (p, n) for p in pieces if p.id in kept for i in p.items for n in checklist.named(i)
        )
        unmet = [f"{piece.id} depends on {each.id}" for piece, each in named if each.id in left]
        left_alone = {
            w.id for p in pieces if p.id in left for i in p.items for w in of_line[i.line]
        }
        pieces = ordering.without(pieces, kept | under_way.keys())
    earlier = (w for p in pieces if p.id not in under_way for i in p.items for w in of_line[i.line])
    superseded = {each.id: each for each in earlier if each.phase == "failed"}
    ids = [each.id for each in landed]
    return Plan(
        file,
        checklist,
        pieces,
        under_way,
        ids,
        list(superseded.values()),
        unmet,
        outdated,
        left_alone,
    )


def _outdated(works: list[Work], checklist: Checklist) -> list[Work]:
    tasks = [(work, work.group.task.boxes) for work in works if work.group.task]
    found = finding.locate([box for _, boxes in tasks for box in boxes], checklist.items, [])
    return [
        work
        for work, boxes in tasks
        if not work.checkout.git_dir and (work.stage == "queued" or work.interrupted)
        if not all(box in found and found[box].is_open for box in boxes)
    ]


def _work_by_line(works: list[Work], checklist: Checklist) -> dict[int, list[Work]]:
    boxes = [(box, work) for work in works if work.group.task for box in work.group.task.boxes]
    reworded = [box for box, work in boxes if is_under_way(work) and work.outcome != "landed"]
    found = finding.locate([box for box, _ in boxes], checklist.items, reworded)
    of_line: dict[int, list[Work]] = {each.line: [] for each in checklist.items}
    for box, work in boxes:
        with contextlib.suppress(KeyError):
            of_line[found[box].line].append(work)
    return of_line


def plan_view(plan: Plan) -> dict[str, Any]:
    fresh = {each.id for each in plan.fresh}
    tasks = [
        {"id": each.id, "title": each.title, "after": [n for n in each.after if n in fresh]}
        | {"line": each.items[0].line, "details": each.details}
        for each in plan.fresh
    ]
    rest = {"under_way": list(plan.under_way), "landed": plan.landed}
    return {"tasks": tasks, "format": plan.checklist.form} | rest


def left_out(plan: Plan) -> dict[str, list[str]]:
    """The tasks that it does not start, by cause."""
    checklist, causes = plan.checklist, defaultdict[str, list[str]](list)
    for item in checklist.items:
        if why := checklist.why_not(item):
            causes[why].append(item.box.own_id or f"line {item.line}")
        elif not item.is_open and any(mark == " " for mark, _ in item.inner):
            causes["ticked, with open boxes under it"].append(item.id)
    causes |= {"landed already": plan.landed, "under way already": list(plan.under_way)}
    return {why: names for why, names in causes.items() if names}


def cautions(plan: Plan, fresh: list[Work]) -> list[str]:
    first, name, found = fresh[0], plan.file.name, []
    if first.landing.ask or first.group.rivalry.ask:
        git = Git(first.repository)
        if not git.maybe("cat-file", "-t", f"{first.checkout.base_commit}:{name}"):
            found.append(f"{name} is not committed, so its boxes will not be ticked")
        elif git.maybe("--no-optional-locks", "status", "--porcelain", "--", f":(literal){name}"):
            found.append(f"no box is ticked for as long as {name} has uncommitted edits")
    if first.group.run and first.group.run.budget_usd:
        agents = dict.fromkeys(name for each in fresh for name in each.terms.agents)
        silent = [each for each in agents if each in BUILT_IN and not BUILT_IN[each].reports_cost]
        found += [f"{each} reports no cost, so only --until can stop it" for each in silent]
    return found
