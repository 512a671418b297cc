"""Made-up sessions for the demo's board. The real engine judges each of their calls."""

import random
import time
import uuid
from pathlib import Path
from typing import Literal

from msgspec import convert

from devplane.actors.shared.rules.prompts import recorded_call
from devplane.hookclient.engine.decide import decide
from devplane.hookclient.situation import Situation
from devplane.ops.control import client
from devplane.schemas.layout import Layout
from devplane.schemas.messages import RecordMeasures, RecordSightings
from devplane.schemas.observations import Kind, Measure, Observation
from devplane.schemas.records import Sighting
from devplane.schemas.sessions import Session

HOUR, DAYS = 3_600, 14
VENDORS = ("claude", "claude", "claude", "codex", "gemini")
CALLS = [
    ("Bash", "python3 -B -m unittest -q"),
    ("Bash", "npm test -- --changed"),
    ("Bash", "git add --all"),
    ("Bash", "git diff --stat"),
    ("Bash", "git push --force origin main"),
    ("Bash", "git push origin HEAD"),
    ("Bash", "rm -rf build"),
    ("Edit", "src/checkout.ts"),
    ("Edit", "src/pages/pricing.tsx"),
    ("Read", ".env"),
    ("Read", "README.md"),
]
PROMPTED = ("Bash", "npm test && npm install date-fns")


class ScriptedSessions:
    def __init__(self, layout: Layout, process: str) -> None:
        self._layout, self._process, self._random = layout, process, random.Random(6)
        self._sightings: list[Sighting] = []
        self._observations: list[Observation] = []
        self._measures: list[Measure] = []

    def past(self, projects: list[Path]) -> None:
        for hours_ago in sorted(self._random.sample(range(2, DAYS * 24), 110)):
            project = self._random.choices(projects, [4, 3, 1])[0]
            at = time.time() - hours_ago * HOUR
            session = self._begin(project, self._random.choice(VENDORS), at)
            for _ in range(self._random.randint(0, 3)):
                self._call(session, *PROMPTED, "PermissionRequest")
            self._work(session, self._random.randint(4, 40))
            self._observe(session, "ended")
        self._send()

    def present(self, projects: list[Path]) -> None:
        for number, vendor in enumerate([*VENDORS, "claude", "copilot", "claude"]):
            at = time.time() - self._random.randint(30, 400)
            session = self._begin(projects[(number + 1) % len(projects)], vendor, at)
            self._work(session, self._random.randint(4, 40))
            if number == 0:
                self._call(session, *PROMPTED, "PermissionRequest")
            elif number % 4 == 3:
                self._observe(session, "stopped")
        self._send()

    def go_on(self, session: Session) -> None:
        session.updated_at = time.time() - 3
        self._observe(session, "prompted")
        self._work(session, 1)
        self._send()

    def _begin(self, project: Path, vendor: str, at: float) -> Session:
        session = Session(str(uuid.uuid4()), vendor, at, at, project=str(project))
        self._observe(session, "prompted")
        return session

    def _work(self, session: Session, turns: int) -> None:
        for tool, subject in self._random.sample(CALLS, min(turns, 2)):
            self._call(session, tool, subject, "PreToolUse")
        tokens = turns * self._random.randint(4_000, 20_000)
        usd = tokens * 6e-6 if session.vendor == "claude" else None  # the others report none
        about = (uuid.uuid4().hex, session.updated_at, session.vendor, session.id, "demo")
        self._measures.append(Measure(*about, turns=turns, input=tokens, usd=usd))

    def _facts(self, session: Session) -> dict[str, object]:
        session.updated_at += 1
        facts = {"id": uuid.uuid4().hex, "at": session.updated_at, "process": self._process}
        facts |= {"vendor": session.vendor, "session": session.id}
        return facts | {"cwd": session.project, "project": session.project}

    def _observe(self, session: Session, kind: Kind) -> None:
        self._observations.append(convert(self._facts(session) | {"kind": kind}, Observation))

    def _call(
        self,
        session: Session,
        tool: str,
        subject: str,
        channel: Literal["PreToolUse", "PermissionRequest"],
    ) -> None:
        context = Situation(session.project, str(self._layout.root)).context
        verdict = decide(recorded_call(tool, subject), context)
        call = {"channel": channel, "tool": tool, "subject": subject}
        call |= {"verdict": verdict.verdict, "rule": verdict.rule, "reason": verdict.reason}
        self._sightings.append(convert(self._facts(session) | call, Sighting))

    def _send(self) -> None:
        client.ask(self._layout, RecordSightings(self._sightings, self._observations))
        client.ask(self._layout, RecordMeasures(self._measures, answers=[]))
        self._sightings, self._observations, self._measures = [], [], []
