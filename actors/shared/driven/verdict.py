"""The rules, then what a driven agent may do where no rule speaks."""

import copy
from functools import partial
from pathlib import Path
from typing import NamedTuple

from devplane.actors.shared.driven.bookkeeping import BOOKKEEPING
from devplane.actors.shared.driven.effects import UnprovenError
from devplane.actors.shared.driven.gitaim import changed_by_git
from devplane.actors.shared.driven.gitcommons import shared_change
from devplane.actors.shared.driven.granted import require_arguments_inside
from devplane.actors.shared.driven.places import Patience, Place
from devplane.actors.shared.driven.script import ACCEPT_EDITS, ONLY_LOOKS, Script
from devplane.hookclient.engine.accesses import shell_accesses
from devplane.hookclient.engine.compile import compile_policy
from devplane.hookclient.engine.decide import INTERNAL_ERROR, LIMIT, PLANNING, decide, unjudged
from devplane.hookclient.engine.model import (
    ALLOW,
    ASK,
    DENY,
    NONE,
    Call,
    Context,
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
from devplane.schemas.layout import Layout
from devplane.schemas.work.notes import BLOCKED_FILE

MAIN_CHECKOUT, FINDINGS = "builtin:main-checkout", "builtin:findings"
SHARED_GIT, BLOCKED = "builtin:shared-git", "builtin:blocked"
SHELL_TOOLS = ("Bash", "Monitor")
EDITS_IN_WORKTREE = compile_policy({ALLOW: ["Edit(/**)"]})[0][ALLOW]
OUTCOMES = {ALLOW: "run", DENY: "deny", ASK: "wait", NONE: "wait"}


class Terms(NamedTuple):
    """Of the piece of work that makes the call."""

    worktree: str
    repository: str
    state: str
    accept_edits: bool
    work_id: str = ""
    findings: str = ""  # the file that a reviewer may always write, from the worktree's top
    exact: bool = True  # False if the call was guessed from a title, and so may not be granted


def driven_verdict(call: Call, context: Context, terms: Terms) -> Verdict:
    context = copy.copy(context)
    parameter, access = FILE_TOOLS.get(call.tool, ("", ""))
    named = join(context.cwd, expand_home(call.text(parameter).strip(), context.home))
    target = Resolver(context.disk).real(named[:MAX_PATH])
    notes = [] if context.planning else [BLOCKED_FILE, *filter(None, [terms.findings])]
    # Both as the kernel reads the path, and as a tool does that first folds `..` away.
    is_plain = access and len(named) <= MAX_PATH and target == normalise(named)
    if terms.findings and is_plain and target == join(terms.worktree, terms.findings):
        return Verdict(ALLOW, FINDINGS, "a reviewer may always write its findings")
    if notes and is_plain and target == join(terms.worktree, BLOCKED_FILE):
        return Verdict(ALLOW, BLOCKED, "an agent may always say that it is blocked")
    if notes and ".devplane" in call.text("command"):
        rules = [*(f"Edit(/{each})" for each in notes), "Bash(mkdir -p .devplane)"]
        writing = Rules(compile_policy({ALLOW: rules})[0][ALLOW], terms.worktree)
        context.allow = [*context.allow, writing]
    verdict = decide(call, context)
    if verdict.verdict == DENY:
        return verdict
    if access == WRITE and (refusal := _in_main_checkout(target, terms)):
        return refusal
    is_shell = call.tool in SHELL_TOOLS and verdict.rule not in (LIMIT, INTERNAL_ERROR)
    if is_shell and (refusal := _shell_edit(call, context, terms)):
        return refusal
    if verdict.verdict == ASK:
        return verdict
    if not terms.exact:
        why = "the agent did not say exactly what the call does"
        return Verdict(DENY, PLANNING, why) if context.planning else Verdict(NONE, "", why)
    if is_shell:
        verdict = _of_command(call, verdict, context, terms)
    if verdict.verdict == NONE and (verdict.harmless or call.tool in BOOKKEEPING):
        return Verdict(ALLOW, ONLY_LOOKS, "it changes nothing and stays inside the worktree")
    if verdict.verdict == NONE and terms.accept_edits and access == WRITE:
        # As a rule, so that protected paths and symlinks are treated as under any other grant.
        context.allow = [Rules(EDITS_IN_WORKTREE, terms.worktree)]
        if decide(call, context).verdict == ALLOW:
            return Verdict(ALLOW, ACCEPT_EDITS, "the work was started with --accept-edits")
    return verdict


def _of_command(call: Call, verdict: Verdict, context: Context, terms: Terms) -> Verdict:
    text, disk = call.text("command"), Patience(context.disk)
    try:
        if verdict.verdict == NONE:
            script = Script(call, context, terms.worktree, terms.accept_edits)
            found = script.verdict()
            return verdict if verdict.harmless and not script.reads_outside else found
        for run in Survey(text, context, disk).runs if "*" in "".join(verdict.rules) else ():
            for folder in run.directories:
                place = Place(folder, terms.worktree, context, disk)
                if place.is_inside("."):  # to be elsewhere took a rule of its own
                    require_arguments_inside(run.argv, verdict.rules, place)
    except UnprovenError as error:
        return Verdict(NONE, "", f"it {error}")
    except Exception as error:
        return unjudged(error)
    return verdict


def _shell_edit(call: Call, context: Context, terms: Terms) -> Verdict | None:
    disk = Resolver(context.disk)
    survey = Survey(call.text("command"), context, disk)
    for named, words in changed_by_git(survey):
        folder = disk.real(named)
        is_global = words[0] == "config" and "--global" in words
        is_shared = is_global or inside(folder, terms.worktree)
        if is_shared and (why := shared_change(words, partial(_is_theirs, terms))):
            return Verdict(DENY, SHARED_GIT, why)
        if _in_main_checkout(folder, terms):
            reason = f"git would change the main checkout; run it in {clipped(terms.worktree, 400)}"
            return Verdict(DENY, MAIN_CHECKOUT, reason)
    accesses = shell_accesses(survey)
    written = (disk.real(each.path) for each in accesses if each.access == WRITE)
    return next(filter(None, (_in_main_checkout(path, terms) for path in written)), None)


def _is_theirs(terms: Terms, name: str) -> bool:
    can_be_ref = name and name.isprintable() and len(name) <= MAX_PATH
    if not can_be_ref or name.endswith(f"-{terms.work_id.removeprefix('w-')}"):
        return False
    from devplane.actors.shared.git.run import Git  # `explain` seldom needs it

    patterns = [f"{place}{name}" for place in ("", "refs/heads/", "refs/tags/")]
    return bool(Git(terms.repository).maybe("for-each-ref", "--count=1", "--", *patterns))


def _in_main_checkout(target: str, terms: Terms) -> Verdict | None:
    if inside(target, str(Layout(Path(terms.state)).rooms.resolve())):
        return Verdict(DENY, MAIN_CHECKOUT, "that is a gate's own checkout; work in your worktree")
    if not inside(target, terms.repository) or inside(target, terms.worktree):
        return None
    right = terms.worktree + target.removeprefix(terms.repository)
    reason = f"{clipped(target, 400)} is in the main checkout; edit {clipped(right, 400)}"
    return Verdict(DENY, MAIN_CHECKOUT, reason)
