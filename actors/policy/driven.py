"""A driven agent's request, which may amount to several calls, decided as one."""

import contextlib
import copy
import shlex
from pathlib import Path

from msgspec import convert
from msgspec.structs import replace

from devplane.actors.shared.driven.unattended import without_a_person
from devplane.actors.shared.driven.verdict import SHELL_TOOLS, Terms, driven_verdict
from devplane.actors.shared.rules.prompts import advise
from devplane.actors.shared.vendors.jsonfile import JsonFile
from devplane.hookclient.checkouts import Checkout
from devplane.hookclient.engine.compile import compile_policy
from devplane.hookclient.engine.decide import STRICTEST_FIRST, decide
from devplane.hookclient.engine.model import ALLOW, DENY, Call, PlanningLock, Rules, Verdict
from devplane.hookclient.engine.paths import MAX_PATH, Resolver, inside
from devplane.hookclient.record import sighting
from devplane.hookclient.situation import Situation
from devplane.schemas.errors import UserError
from devplane.schemas.messages import Judge
from devplane.schemas.records import Sighting
from devplane.schemas.work.notes import FINDINGS_FILE


def judge(request: Judge, state: str) -> Sighting:
    calls = [Call(each.tool, each.input) for each in request.calls]
    verdicts = [(_verdict(call, request, state), call) for call in calls]
    outside = [(bar, call) for call in calls if (bar := _to_enter(call, request, state))]
    verdict, call = min(outside + verdicts, key=lambda pair: STRICTEST_FIRST.index(pair[0].verdict))
    is_settled = verdict.verdict in (ALLOW, DENY)
    if request.unattended:
        verdict = without_a_person(verdict, call, request.is_confined, request.exact)
    where = {"session": request.session, "call_id": request.call_id, "work_id": request.work_id}
    where |= {"vendor": request.vendor, "cwd": request.cwd, "project": request.repository}
    where["rule_file"] = _situation(request, state).file_of(verdict) if verdict.rule else ""
    seen = convert(sighting(call, verdict, channel="driver", **where), Sighting)
    seen = replace(seen, id=request.id or seen.id)
    if is_settled or verdict.verdict == ALLOW or outside or not request.exact:
        return seen
    held = [each for answer, each in verdicts if answer.verdict != ALLOW]
    return replace(seen, advice=advise(held, _situation(request, state), _terms(request, state)))


def _situation(request: Judge, state: str) -> Situation:
    checkout = Checkout(request.worktree, request.repository)
    found = Situation(request.cwd, state, checkout=checkout, claude=request.claude_folder)
    if request.inspect is not None and not found.context.planning:  # its file has been lost
        found.context.planning = PlanningLock(request.worktree, request.inspect)
    return found


def _to_enter(call: Call, request: Judge, state: str) -> Verdict | None:
    """A command that starts outside the worktree needs what a `cd` there would."""
    if call.tool not in SHELL_TOOLS or request.cwd == request.worktree:
        return None
    context = _situation(replace(request, cwd=request.worktree), state).context
    disk = Resolver(context.disk)
    if inside(disk.real(request.cwd[:MAX_PATH]), disk.real(request.worktree)):
        return None
    verdict = decide(Call("Bash", {"command": f"cd {shlex.quote(request.cwd)}"}), context)
    return None if verdict.verdict == ALLOW or verdict.harmless else verdict


def _terms(request: Judge, state: str) -> Terms:
    places, findings = (
        (request.worktree, request.repository, state),
        FINDINGS_FILE * request.reviews,
    )
    return Terms(*places, request.accept_edits, request.work_id, findings, request.exact)


def _verdict(call: Call, request: Judge, state: str) -> Verdict:
    situation = _situation(request, state)
    verdict = driven_verdict(call, situation.context, _terms(request, state))
    if request.vendor == "claude" and verdict.verdict not in (ALLOW, DENY):
        return _claudes_own_denial(call, situation) or verdict
    return verdict


def _claudes_own_denial(call: Call, situation: Situation) -> Verdict | None:
    """Its hook comes before its deny rules, and no person should wait to allow such a call."""
    context = copy.copy(situation.context)
    context.deny = []
    for path, roots in situation.vendor_files:
        with contextlib.suppress(UserError, TypeError):
            texts = JsonFile(Path(path)).get(("permissions", "deny"))
            rules = compile_policy({DENY: [each for each in texts if isinstance(each, str)]})[0]
            context.deny += [Rules(rules[DENY], root) for root in roots]
    if context.deny and (verdict := decide(call, context)).verdict == DENY:
        return Verdict(DENY, verdict.rule, f"{verdict.reason}, which Claude Code's settings deny")
    return None
