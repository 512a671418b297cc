"""Showing a piece of work as it runs, and putting its questions to the person at the terminal."""

import asyncio
import contextlib
import os
import signal
import sys
import termios
import time
from collections import Counter
from collections.abc import Callable
from typing import Literal

from msgspec.structs import replace

from devplane.actors.shared import landable
from devplane.actors.shared.records.database import reading
from devplane.actors.shared.system.text import some_of
from devplane.broker import locks
from devplane.broker.endpoint import NoAnswerError
from devplane.broker.peer import Peer
from devplane.ops import output
from devplane.ops.control import client, startstop
from devplane.ops.terminal import standing
from devplane.ops.terminal.spinner import Spinner
from devplane.schemas.errors import UserError
from devplane.schemas.layout import Layout
from devplane.schemas.messages import AnswerQuestion, Committed, ReadProgress, SettleGroups
from devplane.schemas.records import DaemonStatus, Note
from devplane.schemas.work.record import Work
from devplane.schemas.work.state import Question

LABEL_WIDTH = 9
CATCH_UP_SECONDS = 1.0  # announcements can be lost
ACTIVITIES = {
    "ready": "preparing the worktree",
    "implement": "the agent is working",
    "verify": "checking",
}
WORTH_TELLING_OF_MANY = (
    "landed",
    "landing",
    "repair",
    "red",
    "flaky",
    "kept",
    "error",
    "parked",
    "review",
    "human",
    "failed",
    "picked",
)
Until = Literal["resting", "landed", "applied", "over"]
Table = Callable[[list[Work]], list[str]]
GOES_ON: dict[Until, Callable[[Work], bool]] = {
    "resting": lambda work: work.active,
    "landed": landable.is_going_on,
    "over": lambda work: landable.is_going_on(work) or work.stage == "parked",
    "applied": lambda work: work.active or bool(work.landing.urgent),
}


class SucceededError(Exception):
    """Another daemon has taken the place of the one that was followed."""


def _activity(work: Work) -> str:
    if work.questions:
        return "waiting for you"
    if landable.is_queued(work):
        return "in the landing queue"
    if work.awaits_others or (work.stage == "idle" and work.group.wait):
        return "waiting for other work"
    if work.stage == "queued":
        return "queued for a free slot"
    return ACTIVITIES.get(work.phase, "finishing")


def show_note(note: Note, err: bool = False) -> None:
    text = note.text.replace("\n", "\n" + " " * (LABEL_WIDTH + 2))
    tone = note.tone if note.tone != "plain" else "accent"
    output.say(
        (note.label.rjust(LABEL_WIDTH) + " ", tone),
        (text, "quiet" if tone == "quiet" else "plain"),
        err=err,
    )


def follow(
    home: Layout,
    work_id: str,
    err: bool,
    after: int = 0,
    prompts: bool = False,
    until: Until = "resting",
) -> Work:
    return follow_all(home, [work_id], err, after, until, prompts)[0]


def follow_all(
    home: Layout,
    ids: list[str],
    err: bool,
    after: int,
    until: Until,
    prompts: bool = False,
    table: Table | None = None,
    how_to_stop: str = "",
) -> list[Work]:
    """With `err`, progress goes to standard error."""
    follower = Follower(home, client.running(home), err, prompts, until)
    follower.table = table
    try:
        # Not uvloop: it would make the terminal non-blocking, for the shell as well as for us.
        return asyncio.run(follower.run(dict.fromkeys(ids, after)))
    except KeyboardInterrupt:
        stop = "cancel" if until == "resting" or not follower.is_landing else "land --withdraw"
        said = f"{some_of(ids)} carr{'y' if ids[1:] else 'ies'} on"
        how_to_stop = how_to_stop or f"devplane work {stop} {' '.join(ids)}"
        output.say(f"\n{said}. To stop it: {how_to_stop}", err=True)
        sys.exit(128 + signal.SIGINT)


class Follower:
    def __init__(
        self, home: Layout, daemon: DaemonStatus, err: bool, prompts: bool, until: Until
    ) -> None:
        self.home, self.daemon, self.err, self.prompts, self.until = (
            home,
            daemon,
            err,
            prompts,
            until,
        )
        self.spinner = Spinner()
        self.asks_here = sys.stdin.isatty() and sys.stderr.isatty()
        self.question: Question | None = None
        self.put: set[str] = set()
        self.works: dict[str, Work] = {}
        self.checking = ""
        self.table: Table | None = None

    @property
    def is_landing(self) -> bool:
        return any(map(landable.is_queued, self.works.values()))

    async def run(self, after: dict[str, int]) -> list[Work]:
        self.after, self.changed, self.unread = after, asyncio.Event(), set(after)
        started = time.monotonic()
        while True:
            try:
                return await self._follow(started)
            except SucceededError:
                self.daemon = await asyncio.to_thread(client.running, self.home)
                self.unread.update(after)

    async def _follow(self, started: float) -> list[Work]:
        after = self.after
        async with client.connected(self.home, self.daemon) as peer:
            peer.subscribe(Committed, self._hear)
            try:
                while True:
                    self.changed.clear()
                    while self.unread:
                        await self._read(peer, next(each for each in after if each in self.unread))
                    going = list(filter(GOES_ON[self.until], self.works.values()))
                    if not going and await self._is_all_read(peer):
                        return [self.works[each] for each in after]
                    if not going:
                        continue
                    for work in going:
                        self._put_questions(peer, work)
                    self._tell_of_queue(going)
                    self._spin(going, time.monotonic() - started)
                    try:
                        await asyncio.wait_for(self.changed.wait(), CATCH_UP_SECONDS)
                    except TimeoutError:
                        self.unread.update(each.id for each in going)
            finally:
                self.spinner.stop()

    async def _is_all_read(self, peer: Peer) -> bool:
        """One piece sets another going, and the news of that may be yet to come."""
        if not any(each.is_grouped for each in self.works.values()):
            return True
        with contextlib.suppress(NoAnswerError):
            await peer.request(SettleGroups(), within=30)
        before = dict(self.works)
        for work_id in self.after:
            await self._read(peer, work_id)
        return self.works == before and not self.unread

    async def _read(self, peer: Peer, work_id: str) -> None:
        self.unread.discard(work_id)
        try:
            progress = await peer.request(ReadProgress(work_id, self.after[work_id]), within=3)
        except NoAnswerError:
            self._require_daemon(work_id)
            return self.unread.add(work_id)
        self.works[work_id] = progress.work
        self._drop_answered([each for work in self.works.values() for each in work.questions])
        for event in progress.events:
            self._show(work_id, event.note)
            self.after[work_id] = event.sequence
        self.unread.update([work_id] * progress.more)

    def _show(self, work_id: str, note: Note) -> None:
        is_of_many = len(self.after) > 1
        if is_of_many and note.label not in WORTH_TELLING_OF_MANY:
            return
        is_told_apart = (note.label, self.until) == ("error", "applied")
        if not is_told_apart and (self.prompts or note.label != "prompt"):
            self.spinner.stop()
            whose = f"{standing.name(self.works[work_id])}: " * is_of_many
            show_note(replace(note, text=whose + note.text), self.err)

    def _hear(self, news: Committed) -> None:
        self.unread.update(each for each in news.work_ids if each in self.after)
        if self.unread or news.of_queue:
            self.changed.set()

    def _require_daemon(self, work_id: str) -> None:
        if not startstop.is_still(self.home, self.daemon):
            if locks.is_held(self.home.supervisor_lock):
                raise SucceededError
            raise UserError(
                f"the daemon stopped while {work_id} ran. Its worktree is kept: "
                f"see `devplane work show {work_id}`."
            )

    def _tell_of_queue(self, going: list[Work]) -> None:
        if not (queued := {each.id for each in going if landable.is_queued(each)}):
            return
        with reading(self.home.database) as reader:
            own = [q for q in reader.queues() if queued & {each.id for each in q.entries}]
        for queue in (each for each in own[:1] if each.doing):
            if self.checking != (now := f"{queue.runs} {queue.doing}"):
                self.checking = now
                self.spinner.stop()
                show_note(Note("checking", queue.doing), self.err)

    def _spin(self, going: list[Work], seconds: float) -> None:
        if self.question is None and self.table and sys.stderr.isatty():
            self.spinner.show(f"{seconds:.0f} s", self.table([self.works[k] for k in self.after]))
        elif self.question is None:
            activities = Counter(map(_activity, going))
            said = ", ".join(f"{n} {each}" if going[1:] else each for each, n in activities.items())
            self.spinner.show(f"{said} ({seconds:.0f} s)")

    def _drop_answered(self, questions: list[Question]) -> None:
        if self.question and self.question not in questions:
            if asyncio.get_running_loop().remove_reader(0):
                print("(answered elsewhere)", file=sys.stderr)
            self.question = None

    def _put_questions(self, peer: Peer, work: Work) -> None:
        for question in work.questions:
            if question.id in self.put or self.question:
                continue
            self.put.add(question.id)
            self.spinner.stop()
            show_note(Note("waiting", f"{question.tool} {question.subject}", "warn"), err=True)
            for text in filter(None, [question.preview, question.reason]):
                show_note(Note("", text, "quiet"), err=True)
            if not self.asks_here:
                show_note(
                    Note("", f"Answer with: devplane decide {question.id} allow|deny"), err=True
                )
                continue
            self.question = question
            termios.tcflush(0, termios.TCIFLUSH)  # keys pressed earlier are no answer to this
            print(
                " " * (LABEL_WIDTH + 2) + "Allow it once? [y/N] ",
                end="",
                file=sys.stderr,
                flush=True,
            )
            asyncio.get_running_loop().add_reader(0, self._read_answer, peer, work.id, question)

    def _read_answer(self, peer: Peer, work_id: str, question: Question) -> None:
        asyncio.get_running_loop().remove_reader(0)
        line = os.read(0, 1024)
        allow = line.strip().lower() in (b"y", b"yes")
        if not line.endswith(b"\n"):
            print(file=sys.stderr)
        peer.spawn(peer.request(AnswerQuestion(work_id, question.id, allow), within=None))
