"""The rules, then what a driven agent may do where no rule speaks."""

import shlex
from functools import partial
from pathlib import Path

from msgspec import convert
from msgspec.structs import replace

from devplane.actors.policy.gitaim import changed_by_git
from devplane.actors.policy.gitcommons import shared_change
from devplane.actors.shared.git.run import Git
from devplane.actors.shared.rules.bookkeeping import BOOKKEEPING
from devplane.actors.shared.rules.prompts import advise
from devplane.hookclient.checkouts import Checkout
from devplane.hookclient.engine.accesses import shell_accesses
from devplane.hookclient.engine.compile import compile_policy
from devplane.hookclient.engine.decide import (
    INTERNAL_ERROR,
    LIMIT,
    PLANNING,
    STRICTEST_FIRST,
    decide,
)
from devplane.hookclient.engine.model import (
    ALLOW,
    ASK,
    DENY,
    NONE,
    Call,
    Context,
    PlanningLock,
    Rules,
    Verdict,
    clipped,
)
from devplane.hookclient.engine.paths import (
    MAX_PATH,
    Resolver,
    expand_home,
    inside,
    join,
    normalise,
)
from devplane.hookclient.engine.shell.runs import Survey
from devplane.hookclient.engine.subjects import FILE_TOOLS
from devplane.hookclient.engine.touch import WRITE
from devplane.hookclient.record import sighting
from devplane.hookclient.situation import Situation
from devplane.schemas.layout import Layout
from devplane.schemas.messages import Judge
from devplane.schemas.records import Sighting
from devplane.schemas.work.terms import FINDINGS_FILE

ONLY_LOOKS, ACCEPT_EDITS = "builtin:only-looks", "builtin:accept-edits"
MAIN_CHECKOUT, FINDINGS = "builtin:main-checkout", "builtin:findings"
SHARED_GIT = "builtin:shared-git"
SHELL_TOOLS = ("Bash", "Monitor")
EDITS_IN_WORKTREE = compile_policy({ALLOW: ["Edit(/**)"]})[0][ALLOW]
FINDINGS_RULES = [f"Edit(/{FINDINGS_FILE})", "Bash(mkdir -p .devplane)"]
WRITING_FINDINGS = compile_policy({ALLOW: FINDINGS_RULES})[0][ALLOW]


def judge(request: Judge, state: str) -> Sighting:
    calls = [Call(each.tool, each.input) for each in request.calls]
    verdicts = [(_verdict(call, request, state), call) for call in calls]
    outside = [(bar, call) for call in calls if (bar := _to_enter(call, request, state))]
    verdict, call = min(outside + verdicts, key=lambda pair: STRICTEST_FIRST.index(pair[0].verdict))
    where = {"session": request.session, "call_id": request.call_id, "work_id": request.work_id}
    where |= {"vendor": request.vendor, "cwd": request.cwd, "project": request.repository}
    seen = convert(sighting(call, verdict, channel="driver", **where), Sighting)
    seen = replace(seen, id=request.id or seen.id)
    if verdict.verdict in (ALLOW, DENY) or outside or not request.exact:
        return seen
    held = [each for answer, each in verdicts if answer.verdict != ALLOW]
    return replace(seen, advice=advise(held, _situation(request, state)))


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


def _verdict(call: Call, request: Judge, state: str) -> Verdict:
    context = _situation(request, state).context
    parameter, access = FILE_TOOLS.get(call.tool, ("", ""))
    named = join(request.cwd, expand_home(call.text(parameter).strip(), context.home))
    target = Resolver(context.disk).real(named[:MAX_PATH])
    if request.reviews:
        # Both as the kernel reads the path, and as a tool does that first folds `..` away.
        findings = join(request.worktree, FINDINGS_FILE)
        if access and len(named) <= MAX_PATH and target == normalise(named) == findings:
            return Verdict(ALLOW, FINDINGS, "a reviewer may always write its findings")
        context.allow.append(Rules(WRITING_FINDINGS, request.worktree))
    verdict = decide(call, context)
    if verdict.verdict == DENY:
        return verdict
    if access == WRITE and (refusal := _in_main_checkout(target, request, state)):
        return refusal
    if (
        call.tool in SHELL_TOOLS
        and verdict.rule not in (LIMIT, INTERNAL_ERROR)
        and (refusal := _shell_edit(call, context, request, state))
    ):
        return refusal
    if verdict.verdict == ASK:
        return verdict
    if not request.exact:
        why = "the agent did not say exactly what the call does"
        return Verdict(DENY, PLANNING, why) if context.planning else Verdict(NONE, "", why)
    if verdict.verdict == NONE and (verdict.harmless or call.tool in BOOKKEEPING):
        return Verdict(ALLOW, ONLY_LOOKS, "it changes nothing and stays inside the worktree")
    if verdict.verdict == NONE and request.accept_edits and access == WRITE:
        # As a rule, so that protected paths and symlinks are treated as under any other grant.
        context.allow = [Rules(EDITS_IN_WORKTREE, request.worktree)]
        if decide(call, context).verdict == ALLOW:
            return Verdict(ALLOW, ACCEPT_EDITS, "the work was started with --accept-edits")
    return verdict


def _shell_edit(call: Call, context: Context, request: Judge, state: str) -> Verdict | None:
    disk = Resolver(context.disk)
    survey = Survey(call.text("command"), context, disk)
    for named, words in changed_by_git(survey):
        folder = disk.real(named)
        is_global = words[0] == "config" and "--global" in words
        is_shared = is_global or inside(folder, request.worktree)
        if is_shared and (why := shared_change(words, partial(_is_theirs, request))):
            return Verdict(DENY, SHARED_GIT, why)
        if _in_main_checkout(folder, request, state):
            reason = (
                f"git would change the main checkout; run it in {clipped(request.worktree, 400)}"
            )
            return Verdict(DENY, MAIN_CHECKOUT, reason)
    accesses = shell_accesses(survey)
    written = (disk.real(each.path) for each in accesses if each.access == WRITE)
    return next(filter(None, (_in_main_checkout(path, request, state) for path in written)), None)


def _is_theirs(request: Judge, name: str) -> bool:
    if not name or name.endswith(f"-{request.work_id.removeprefix('w-')}"):
        return False
    patterns = [f"{place}{name}" for place in ("", "refs/heads/", "refs/tags/")]
    return bool(Git(request.repository).maybe("for-each-ref", "--count=1", "--", *patterns))


def _in_main_checkout(target: str, request: Judge, state: str) -> Verdict | None:
    if inside(target, str(Layout(Path(state)).rooms.resolve())):
        return Verdict(DENY, MAIN_CHECKOUT, "that is a gate's own checkout; work in your worktree")
    if not inside(target, request.repository) or inside(target, request.worktree):
        return None
    right = request.worktree + target.removeprefix(request.repository)
    reason = f"{clipped(target, 400)} is in the main checkout; edit {clipped(right, 400)}"
    return Verdict(DENY, MAIN_CHECKOUT, reason)
