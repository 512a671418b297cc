"""Showing a piece of work as it runs, and putting its questions to the person at the terminal."""

import asyncio
import contextlib
import os
import signal
import sys
import termios
import time

from devplane.broker.endpoint import NoAnswerError
from devplane.broker.peer import Peer
from devplane.ops import output
from devplane.ops.control import client, startstop
from devplane.ops.terminal.spinner import Spinner
from devplane.schemas.errors import UserError
from devplane.schemas.layout import Layout
from devplane.schemas.messages import AnswerQuestion, Committed, ReadProgress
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


def show_note(note: Note, err: bool = False) -> None:
    text = note.text.replace("\n", "\n" + " " * (LABEL_WIDTH + 2))
    tone = note.tone if note.tone != "plain" else "accent"
    output.say(
        (note.label.rjust(LABEL_WIDTH) + " ", tone),
        (text, "quiet" if tone == "quiet" else "plain"),
        err=err,
    )


def follow(home: Layout, work_id: str, err: bool, after: int = 0, prompts: bool = False) -> Work:
    """Returns when no agent or gate is running. With `err`, progress goes to standard error."""
    try:
        # Not uvloop: it would make the terminal non-blocking, for the shell as well as for us.
        return asyncio.run(Follower(home, client.running(home), work_id, err, prompts).run(after))
    except KeyboardInterrupt:
        output.say(f"\n{work_id} carries on. To stop it: devplane work cancel {work_id}", err=True)
        sys.exit(128 + signal.SIGINT)


class Follower:
    def __init__(
        self, home: Layout, daemon: DaemonStatus, work_id: str, err: bool, prompts: bool
    ) -> None:
        self.prompts = prompts
        self.home, self.daemon, self.work_id, self.err = home, daemon, work_id, err
        self.spinner = Spinner()
        self.asks_here = sys.stdin.isatty() and sys.stderr.isatty()
        self.question: Question | None = None
        self.put: set[str] = set()

    async def run(self, after: int) -> Work:
        self.changed = asyncio.Event()
        started = time.monotonic()
        async with client.connected(self.home, self.daemon) as peer:
            peer.subscribe(Committed, self._hear)
            try:
                while True:
                    self.changed.clear()
                    try:
                        progress = await peer.request(ReadProgress(self.work_id, after), within=3)
                    except NoAnswerError:
                        self._require_daemon()
                        continue
                    self._drop_answered(progress.work.questions)
                    if progress.events:
                        self.spinner.stop()
                    for event in progress.events:
                        if self.prompts or event.note.label != "prompt":
                            show_note(event.note, self.err)
                        after = event.sequence
                    if progress.more:
                        continue
                    if not progress.work.active:
                        return progress.work
                    self._put_questions(peer, progress.work.questions)
                    self._spin(progress.work, time.monotonic() - started)
                    with contextlib.suppress(TimeoutError):
                        await asyncio.wait_for(self.changed.wait(), CATCH_UP_SECONDS)
            finally:
                self.spinner.stop()

    def _hear(self, news: Committed) -> None:
        if self.work_id in news.work_ids:
            self.changed.set()

    def _require_daemon(self) -> None:
        if not startstop.is_still(self.home, self.daemon):
            raise UserError(
                f"the daemon stopped while {self.work_id} ran. Its worktree is kept: "
                f"see `devplane work show {self.work_id}`."
            )

    def _spin(self, work: Work, seconds: float) -> None:
        if self.question is None:
            activity = (
                "waiting for you" if work.questions else ACTIVITIES.get(work.phase, "finishing")
            )
            activity = "queued for a free slot" if work.stage == "queued" else activity
            self.spinner.show(f"{activity} ({seconds:.0f} s)")

    def _drop_answered(self, questions: list[Question]) -> None:
        if self.question and self.question not in questions:
            if asyncio.get_running_loop().remove_reader(0):
                print("(answered elsewhere)", file=sys.stderr)
            self.question = None

    def _put_questions(self, peer: Peer, questions: list[Question]) -> None:
        for question in questions:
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
            asyncio.get_running_loop().add_reader(0, self._read_answer, peer, question)

    def _read_answer(self, peer: Peer, question: Question) -> None:
        asyncio.get_running_loop().remove_reader(0)
        line = os.read(0, 1024)
        allow = line.strip().lower() in (b"y", b"yes")
        if not line.endswith(b"\n"):
            print(file=sys.stderr)
        peer.spawn(peer.request(AnswerQuestion(self.work_id, question.id, allow), within=None))
