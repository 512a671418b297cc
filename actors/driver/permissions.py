"""Answering `session/request_permission`: the policy actor first, then a person."""

import dataclasses
import secrets
import time

from devplane.actors.driver.calls import Json, as_object, as_objects, clean, translate
from devplane.actors.recording import record
from devplane.broker.endpoint import Endpoint
from devplane.schemas.layout import Layout
from devplane.schemas.messages import AskPerson, Judge
from devplane.schemas.records import Question, Sighting, Work

BY_PERSON = "person"


class Permissions:
    def __init__(
        self, work: Work, environment: dict[str, str], bus: Endpoint, layout: Layout
    ) -> None:
        self.work, self.bus, self.layout = work, bus, layout
        self.claude_folder = environment.get("CLAUDE_CONFIG_DIR", "")

    async def answer(self, session: str, call: Json, options: object) -> Json:
        decision = await self._decide(session, call)
        # Only ever once: "always" would let later calls bypass the rules.
        wanted = ["allow_once", "reject_once"] if decision.verdict == "allow" else ["reject_once"]
        offered = {option.get("kind"): option.get("optionId") for option in as_objects(options)}
        chosen = next((offered[kind] for kind in wanted if kind in offered), None)
        if chosen is None:
            return {"outcome": {"outcome": "cancelled"}}
        return {"outcome": {"outcome": "selected", "optionId": chosen}}

    async def _decide(self, session: str, call: Json) -> Sighting:
        work = self.work
        calls, exact = translate(call, claude=work.agent == "claude")
        cwd = as_object(call.get("rawInput")).get("cwd")
        request = Judge(
            work_id=work.id,
            vendor=work.agent,
            session=session,
            call_id=clean(str(call.get("toolCallId", "")))[:200],
            calls=calls,
            worktree=work.worktree,
            repository=work.repository,
            cwd=clean(cwd) if isinstance(cwd, str) and cwd.startswith("/") else work.worktree,
            claude_folder=self.claude_folder,
            accept_edits=work.terms.accept_edits,
            exact=exact,
        )
        seen = await self.bus.request(request, within=None)
        return seen if seen.verdict in ("allow", "deny") else await self._ask_person(seen)

    async def _ask_person(self, seen: Sighting) -> Sighting:
        why = f"{seen.rule}: {seen.reason}" if seen.rule else seen.reason
        question = Question(f"p-{secrets.token_hex(3)}", time.time(), seen.tool, seen.subject, why)
        allowed = await self.bus.request(AskPerson(self.work.id, question), within=None)
        answer = dataclasses.replace(
            seen,
            id=secrets.token_hex(16),
            at=time.time(),
            channel="person",
            verdict="allow" if allowed else "deny",
            rule=BY_PERSON,
            reason=f"a person {'allowed' if allowed else 'refused'} it ({why})",
        )
        await record(self.bus, self.layout, answer)
        return answer
