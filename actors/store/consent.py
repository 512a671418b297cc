"""What the data policy lets the store write, asked afresh in each transaction."""

import functools
import json

import aiosqlite
from msgspec import convert
from msgspec.structs import replace

from devplane.actors.shared.projects import datapolicy
from devplane.actors.store.decisions import file_sighting, is_new
from devplane.hookclient import privacy
from devplane.hookclient.engine.datapolicy import OBSERVE, STORE, judge
from devplane.hookclient.engine.model import ALLOW
from devplane.schemas.layout import Layout
from devplane.schemas.observations import Measure
from devplane.schemas.queue import Queue
from devplane.schemas.records import Note, Sighting
from devplane.schemas.work.checks import GateReport
from devplane.schemas.work.record import Work
from devplane.schemas.work.state import Running
from devplane.schemas.work.talk import Refusal

PROJECTS = """
    SELECT value, (SELECT project FROM decisions WHERE session = value LIMIT 1) FROM json_each(?)
"""
UNTOLD = Note("error", "it failed, and [privacy] keeps the reason from being stored", "bad")


class Consent:
    def __init__(self, database: aiosqlite.Connection, home: Layout, logged: set[str]) -> None:
        """`logged` has the rows that are known to be in the log, to spare a query for each."""
        self._database, self._logged = database, logged
        self.policy = functools.cache(lambda project: datapolicy.policy_of(project, home))

    async def allows(
        self,
        project: str,
        operation: str,
        subject: str,
        kind: str = "",
        text: str = "",
        grant: str = "",
    ) -> bool:
        """Like verdicts make one row a day."""
        verdict = judge(self.policy(project), operation, kind, text, grant)
        is_allowed = verdict.verdict == ALLOW
        row = privacy.row(verdict, operation, subject, project, routine=is_allowed)
        if (key := str(row["id"])) not in self._logged and await is_new(self._database, key):
            await file_sighting(self._database, convert(row, Sighting), late=False)
        self._logged.add(key)
        return is_allowed

    async def notes(self, project: str, notes: list[Note]) -> list[Note]:
        """A command learns of its failure from an error, so that much is always kept."""
        kept = []
        for note in notes:
            if await self.allows(project, STORE, "events", text=note.text):
                kept.append(note)
            elif note.label == "error":
                kept.append(UNTOLD)
        return kept

    async def measures(self, measures: list[Measure]) -> list[Measure]:
        """Telemetry does not say where it is from, so a session is placed by its decisions."""
        sessions = json.dumps(list({each.session for each in measures}))
        rows = await self._database.execute_fetchall(PROJECTS, (sessions,))
        denied = {
            project
            for project in {row[1] for row in rows}
            if not await self.allows(project or "", OBSERVE, "events")
            or not await self.allows(project or "", STORE, "events")
        }
        dropped = {row[0] for row in rows if row[1] in denied}
        return [each for each in measures if each.session not in dropped] if dropped else measures

    def _kept(self, project: str, text: str) -> str:
        return text if judge(self.policy(project), STORE, text=text).verdict == ALLOW else ""

    def _keeps_all(self, project: str) -> bool:
        return not self.policy(project).sensitive and bool(self._kept(project, "-"))

    def _sifted(self, project: str, report: GateReport) -> GateReport:
        kept = functools.partial(self._kept, project)
        results = [
            replace(each, output=kept(each.output), failures=[*filter(kept, each.failures)])
            for each in report.results
        ]
        return replace(report, results=results)

    def work(self, work: Work) -> Work:
        """Its state is always kept, so that it can be driven. Its gates' output may not be."""
        if self._keeps_all(work.repository):
            return work
        kept = functools.partial(self._kept, work.repository)
        sifted = functools.partial(self._sifted, work.repository)
        attempts = [replace(each, report=sifted(each.report)) for each in work.checks.attempts]
        setup, repair = work.checkout.setup_report, work.landing.mending
        work = work.with_checks(attempts=attempts, flaky=[*filter(kept, work.checks.flaky)])
        work = work.with_checkout(setup_report=setup and sifted(setup))
        if repair and repair.report:
            work = work.with_landing(mending=replace(repair, report=sifted(repair.report)))
        if isinstance(state := work.state, Running):
            questions = [replace(each, preview=kept(each.preview)) for each in state.questions]
            work = replace(work, state=replace(state, questions=questions))
        mail = [replace(each, text=kept(each.text)) for each in work.talk.mail]
        refused = [
            each
            if kept(f"{each.subject} {each.reason} {each.remedy}")
            else Refusal(each.tool, "", "")
            for each in work.talk.refused
        ]
        work = work.with_talk(mail=mail, refused=refused)
        return work.with_talk(pull_feedback=kept(work.talk.pull_feedback))

    def queue(self, queue: Queue) -> Queue:
        project = queue.repository
        if self._keeps_all(project):
            return queue
        verdicts = {
            key: replace(
                each,
                tests=[name for name in each.tests if self._kept(project, name)],
                report=each.report and self._sifted(project, each.report),
            )
            for key, each in queue.verdicts.items()
        }
        return replace(queue, verdicts=verdicts)
