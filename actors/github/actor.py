"""The github actor: publishes verified work, follows its pull requests, and reads issues."""

import asyncio
import logging
import os
import time
from collections import defaultdict

from devplane.actors.github import answers, api, feedback
from devplane.actors.github.programs import Programs
from devplane.actors.github.publishing import Publishing
from devplane.actors.github.schedule import Schedule
from devplane.actors.shared.projects.github_optin import may_push, require_opt_in
from devplane.actors.shared.records.database import reading
from devplane.broker.actor import Actor
from devplane.schemas import messages
from devplane.schemas.errors import UserError
from devplane.schemas.github import Issue, PullRequest
from devplane.schemas.work.record import Work

LOOK_SECONDS, AT_ONCE, MAX_EVENTS = 2, 4, 10_000
UNFINISHED = """NOT removed AND phase != 'cancelled'
    AND json_extract(record, '$.terms.pull_request')
    AND NOT (phase = 'done' AND coalesce(json_extract(record, '$.pull.state'), '') != 'open')"""

log = logging.getLogger(__name__)


class GitHub(Actor):
    async def start(self) -> None:
        self._schedule, self._slots = Schedule(), asyncio.Semaphore(AT_ONCE)
        self._locks: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._environments: dict[str, dict[str, str]] = {}  # by repository, and never stored
        self._events: dict[str, str] = {}
        self.bus.serve(messages.Publish, self._publish)
        self.bus.serve(messages.ReadFeedback, self._feedback)
        self.bus.serve(messages.ReadIssue, self._issue)
        self.bus.serve(messages.ListIssues, self._issues)
        self.bus.serve(messages.ListPulls, self._pulls)
        self.bus.keep_running(self._keep_following)

    def _programs(self, repository: str, environment: dict[str, str]) -> Programs:
        """The one way to `gh`. It gets the environment of the last command, else the daemon's."""
        require_opt_in(repository, self.layout)
        if environment:
            self._environments[repository] = environment
        if len(self._events) > MAX_EVENTS:
            self._events.clear()
        environment = self._environments.get(repository) or dict(os.environ)
        return Programs(repository, environment, self._events)

    def _unfinished(self, where: str = "1", *values: object) -> list[Work]:
        with reading(self.layout.database) as reader:
            found = reader.work(f"{UNFINISHED} AND {where}", *values)
        return [each for each in found if each.reviewable or (each.pull and each.pull.number)]

    async def _keep_following(self) -> None:
        while True:
            try:
                for work in self._unfinished():
                    is_busy = work.stage == "release" or self._locks[work.id].locked()
                    if not is_busy and self._schedule.is_due(work.id, time.monotonic()):
                        self.bus.spawn(self._publish(messages.Publish(work.id, {})))
            except UserError as error:
                log.error("work cannot be read: %s", error)
            await asyncio.sleep(LOOK_SECONDS)

    async def _publish(self, request: messages.Publish) -> None:
        """A request with an environment is somebody's command, and does not wait its time."""
        async with self._locks[request.work_id], self._slots:
            if not request.environment and not self._schedule.is_due(
                request.work_id, time.monotonic()
            ):
                return
            for work in self._unfinished("id = ?", request.work_id):
                pull = PullRequest(trouble="other")  # a fault of our own backs off too
                try:
                    if may_push(work.repository, self.layout):
                        programs = self._programs(work.repository, request.environment)
                        pull = await Publishing(work, programs, self.bus, self.layout).run()
                finally:
                    self._schedule.looked(work.id, pull, time.monotonic())

    async def _feedback(self, request: messages.ReadFeedback) -> messages.Feedback:
        programs = self._programs(request.repository, request.environment)
        found = await api.pull_request(programs, str(request.number))
        pull, parts = answers.updated(PullRequest(), found), []
        if pull.state == "open" and pull.checks == "failed":
            parts.append(await feedback.of_checks(programs, found))
        if pull.state == "open" and pull.review == "changes_requested":
            parts.append(await feedback.of_reviews(programs, found))
        return messages.Feedback("\n\n".join(parts), pull.review_key)

    async def _issue(self, request: messages.ReadIssue) -> Issue:
        programs = self._programs(request.repository, request.environment)
        fields = f"--json={answers.ISSUE_FIELDS},body,state"
        found = await programs.json("issue", "view", str(request.number), fields)
        if "/pull/" in answers.line(found.get("url")):
            raise UserError(
                f"#{request.number} is a pull request. `devplane issues` lists the issues."
            )
        if found.get("state") == "CLOSED":
            raise UserError(
                f"issue #{request.number} is closed. Reopen it, or start work with a title."
            )
        return answers.issue(found)

    async def _issues(self, request: messages.ListIssues) -> list[Issue]:
        programs = self._programs(request.repository, request.environment)
        options = [f"--limit={request.limit}", f"--json={answers.ISSUE_FIELDS}"]
        if request.label:
            doubled = request.label.replace('"', '""')  # gh reads it as CSV
            options.append(f'--label="{doubled}"')
        found = await programs.json("issue", "list", *options)
        return list(map(answers.issue, answers.objects(found)))

    async def _pulls(self, request: messages.ListPulls) -> list[PullRequest]:
        programs = self._programs(request.repository, request.environment)
        found = await programs.json(
            "pr", "list", f"--limit={request.limit}", f"--json={answers.PULL_FIELDS}"
        )
        await api.add_events(programs, answers.objects(found))
        # Whoever has just looked at GitHub expects the inbox to agree with it.
        ours = self._unfinished("json_extract(record, '$.repository') = ?", request.repository)
        followed = [each.id for each in ours if each.pull and each.pull.number]
        await asyncio.gather(
            *(self._publish(messages.Publish(each, programs.environment)) for each in followed)
        )
        return [answers.updated(PullRequest(), each) for each in answers.objects(found)]
