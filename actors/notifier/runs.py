"""One notice when a run ends, in place of one for each of its pieces. Pure."""

import os
from collections.abc import Callable
from typing import get_args

from devplane.actors.notifier.pacing import REPEAT_SECONDS, SETTLE_SECONDS, Notice
from devplane.actors.shared import landable
from devplane.actors.shared.report import needs
from devplane.schemas.records import InboxItem
from devplane.schemas.work.record import Work
from devplane.schemas.work.state import Attention

# A question or a lapsed login keeps a run from ending, and a worktree may be lost at any time.
LEFT_TO_THE_END = {*get_args(Attention), "base_red", "landing_waits"} - {
    "signed_out",
    "worktree_lost",
}
NEW_SECONDS = REPEAT_SECONDS / 2  # a run this young may have ended between two looks
GOING = 0.0


def is_left_to_the_end(item: InboxItem, of_runs: set[str]) -> bool:
    return item.work_id in of_runs and item.kind in LEFT_TO_THE_END


def _goes_on(work: Work) -> bool:
    """Tidying up after work that has stopped is no more of the run."""
    if work.phase in ("done", "cancelled") or work.stage in ("remove", "restore"):
        return False
    return landable.is_going_on(work) or work.wake_at is not None


def _file_of(work: Work) -> tuple[str, str]:
    return work.repository, work.group.run.file if work.group.run else ""


class Endings:
    def __init__(self, seen: dict[str, float]) -> None:
        self.seen = seen  # each run that is GOING, or when its end was told
        self.resting: dict[str, float] = {}  # since when; one task may end before the next begins

    def due(self, works: list[Work], load: Callable[[str], list[Work]], now: float) -> list[Notice]:
        """`works` has the open and the new work. `load` gives all the work of a run."""
        members = [(each.group.run.id, each) for each in works if each.group.run]
        going = {run for run, each in members if _goes_on(each)}
        new = {run for run, each in members if 0 <= now - each.created_at < NEW_SECONDS}
        kept = {r: at for r, at in self.seen.items() if not at or abs(now - at) < REPEAT_SECONDS}
        self.seen = dict.fromkeys(new, GOING) | kept | dict.fromkeys(going, GOING)
        # Running a file again makes a second run, and the two end as one.
        busy = {_file_of(each) for run, each in members if run in going}
        held = {run for run, each in members if _file_of(each) in busy}
        self.resting = {
            run: min(self.resting.get(run, now), now)
            for run, at in self.seen.items()
            if at == GOING and run not in held
        }
        if any(now - since < SETTLE_SECONDS for since in self.resting.values()):
            return []
        files: dict[tuple[str, str], list[Work]] = {}
        for run in self.resting:
            pieces = load(run)
            if pieces and _file_of(pieces[0]) in busy:
                continue
            self.seen[run] = now
            for each in pieces:
                files.setdefault(_file_of(each), []).append(each)
        self.resting = {}
        return [_notice(*place, pieces) for place, pieces in files.items()]


def _notice(repository: str, file: str, pieces: list[Work]) -> Notice:
    open_work = [each for each in pieces if each.phase not in ("done", "cancelled")]
    own = {w.id: need for w in open_work if (need := needs.need_of(w, False, True))}
    asked, _ = needs.gathered(open_work, {each.id: each for each in pieces}, own)
    counts = {
        "landed": sum(each.outcome == "landed" for each in pieces),
        f"need{'s' * (len(asked) == 1)} you": len(asked),
        "waiting": len(open_work) - len(asked),
        "cancelled": sum(w.phase == "cancelled" and not w.group.rivalry.lost_to for w in pieces),
    }
    said = ", ".join(f"{count} {what}" for what, count in counts.items() if count)
    title = f"Devplane: {os.path.basename(file)} has ended in {os.path.basename(repository)}"
    return Notice(title, f"{said}. " * bool(said) + "Run `devplane report`.", False)
