"""Putting recorded calls to today's rules, and finding the grants that would end most prompts."""

from collections import Counter
from typing import Any, NamedTuple

from devplane.actors.shared.driven.bookkeeping import BOOKKEEPING
from devplane.actors.shared.driven.script import ACCEPT_EDITS
from devplane.actors.shared.records.database import Reader
from devplane.actors.shared.rules import suggest
from devplane.actors.shared.rules.explain import terms_here
from devplane.actors.shared.rules.prompts import recorded_call
from devplane.hookclient.engine.decide import QUESTIONS
from devplane.hookclient.engine.model import ASK, NONE
from devplane.hookclient.engine.paths import inside
from devplane.hookclient.situation import Situation
from devplane.schemas.records import Decision

MAX_CALLS = 10_000
MAX_RULES = 10


class Recorded(NamedTuple):
    tool: str
    subject: str
    cwd: str
    verdict: str = NONE
    rule: str | None = None
    accept_edits: bool | None = None  # None outside driven work


class Replayed(NamedTuple):
    calls: int
    prompts: int
    verdicts: Counter[str]
    changed: list[dict[str, Any]]  # the calls that are answered differently today
    proposals: list[tuple[list[str], int]]  # grants, with the prompts that they would end


def _as_here(row: Decision, root: str) -> tuple[str, str, str]:
    """The call as if made in this checkout, since the worktree that it ran in may be gone."""
    if inside(row.cwd, root):
        return row.tool, row.subject, row.cwd
    return row.tool, row.subject.replace(row.cwd, root) if len(row.cwd) > 1 else row.subject, root


def replay(reader: Reader, situation: Situation, accept_edits: bool) -> Replayed:
    """With `accept_edits`, as if every call were made by work that was started so."""
    root, project = situation.context.root, situation.project.owner if situation.project else ""
    rows = reader.decisions(MAX_CALLS, "project = ? AND vendor != 'devplane'", project)
    accepting = {row.work_id for row in rows if row.rule == ACCEPT_EDITS}
    recorded = Counter[Recorded]()
    for row in rows:
        accepts = accept_edits or (row.work_id in accepting if row.work_id else None)
        recorded[Recorded(*_as_here(row, root), row.verdict, row.rule, accepts)] += 1
    return replay_calls(recorded, situation)


def replay_calls(recorded: Counter[Recorded], situation: Situation) -> Replayed:
    context = situation.context
    verdicts, needs, prompts, changed = Counter[str](), Counter[frozenset[str]](), 0, []
    for (tool, subject, cwd, before, old_rule, accepts), times in recorded.items():
        context.cwd = cwd
        call = recorded_call(tool, subject)
        terms = None if accepts is None else terms_here(situation, accepts)
        verdict = suggest.answer(call, context, terms)
        verdicts[verdict.verdict] += times
        by_rules = old_rule != "person" and not (old_rule or "").startswith("builtin:")
        if verdict.verdict != before and (by_rules or verdict.verdict not in (NONE, ASK)):
            change = {"tool": tool, "subject": subject, "before": before, "now": verdict.verdict}
            changed.append(change | {"rule": verdict.rule or None, "calls": times})
        silent = verdict.harmless or tool in QUESTIONS or (tool in BOOKKEEPING and tool != "Skill")
        if verdict.verdict == ASK or (verdict.verdict == NONE and not silent):
            prompts += times
            refused = (old_rule, before) == ("person", "deny")
            if verdict.verdict == NONE and not refused:
                if rules := suggest.grants_for(call, verdict, context, terms):
                    needs[rules] += times
    return Replayed(recorded.total(), prompts, verdicts, changed, suggest.best(needs, MAX_RULES))
