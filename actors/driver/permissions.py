"""Deciding a driven agent's call: the policy actor first, then a person."""

import posixpath
import secrets
import time

from msgspec.structs import replace

from devplane.actors.driver.calls import Request, shortened, subject
from devplane.actors.driver.meter import Meter
from devplane.actors.shared.driven.unattended import GO_ON, UNATTENDED
from devplane.actors.shared.records.recording import record
from devplane.broker.endpoint import Endpoint
from devplane.hookclient.engine.credentials import is_credential
from devplane.hookclient.secrets import redact
from devplane.schemas.layout import Layout
from devplane.schemas.messages import AskPerson, Judge, ReportRefusal
from devplane.schemas.records import Advice, Sighting
from devplane.schemas.work.record import Work
from devplane.schemas.work.state import Question
from devplane.schemas.work.talk import Refusal

BY_PERSON, UNANSWERED = "person", "builtin:unanswered"
MAX_SHOWN = 50_000


class Permissions:
    def __init__(
        self, work: Work, environment: dict[str, str], bus: Endpoint, layout: Layout
    ) -> None:
        self.work, self.bus, self.layout = work, bus, layout
        self.claude_folder = environment.get("CLAUDE_CONFIG_DIR", "")

    async def refusal(self, session: str, request: Request, meter: Meter) -> str:
        """Why the call may not run, or "" if it may."""
        work = self.work
        question = Judge(
            id=secrets.token_hex(16),
            work_id=work.id,
            vendor=work.step.agent,
            session=session,
            call_id=request.id,
            calls=request.calls,
            worktree=work.checkout.worktree,
            repository=work.repository,
            cwd=posixpath.normpath(posixpath.join(work.checkout.worktree, request.cwd)),
            claude_folder=self.claude_folder,
            accept_edits=work.terms.accept_edits,
            reviews=work.step.findings is not None,
            exact=request.exact,
            inspect=work.terms.inspect if work.step.plan else None,
            unattended=work.terms.unattended,
            is_confined=work.terms.sandbox,
        )
        seen = await self.bus.request(question, within=None)
        if (seen.verdict, seen.rule) == ("deny", UNATTENDED):
            reason = seen.reason.removesuffix(f". {GO_ON}")
            refusal = Refusal(seen.tool, seen.subject, reason, _remedy(seen.advice))
            await self.bus.request(ReportRefusal(work.id, refusal), within=None)
        if seen.verdict not in ("allow", "deny"):
            with meter.waiting():
                seen = await self._ask_person(seen, request)
        return (
            "" if seen.verdict == "allow" else f"Devplane denied this ({seen.rule}): {seen.reason}."
        )

    async def _ask_person(self, seen: Sighting, request: Request) -> Sighting:
        why = f"{seen.rule}: {seen.reason}" if seen.rule else seen.reason
        is_secret = any(map(is_credential, subjects(request))) and seen.tool != "Bash"
        preview = (
            "(a credential file, so it is not shown)"
            if is_secret and request.preview
            else redact(request.preview)
        )
        question = Question(
            f"p-{secrets.token_hex(3)}",
            time.time(),
            seen.tool,
            redact(_in_full(request)),
            why,
            preview,
            seen.advice,
        )
        allowed = await self.bus.request(AskPerson(self.work.id, question), within=None)
        outcomes = {
            True: "a person allowed it",
            False: "a person refused it",
            None: "the turn ended first",
        }
        answer = replace(
            seen,
            id=secrets.token_hex(16),
            at=time.time(),
            channel="person",
            verdict="allow" if allowed else "deny",
            rule=UNANSWERED if allowed is None else BY_PERSON,
            reason=f"{outcomes[allowed]} ({why})",
        )
        await record(self.bus, self.layout, answer)
        return answer


def subjects(request: Request) -> list[str]:
    return list(dict.fromkeys(filter(None, map(subject, request.calls))))


def _in_full(request: Request) -> str:
    """A person must see all that they allow. Only the log leaves things out."""
    parameters = ", ".join(f"{key}={value}" for key, value in request.calls[0].input.items())
    return shortened("\n".join(subjects(request)) or parameters, MAX_SHOWN)


def _remedy(advice: Advice | None) -> str:
    """What would have let a refused call run. The advice is worded for a prompt."""
    if advice is None:
        return ""
    note = advice.note.replace("end this prompt", "allow it").replace("end the prompt", "allow it")
    return " ".join(filter(None, [advice.quoted and f"add to auto_allow: {advice.quoted}", note]))
