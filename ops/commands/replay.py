"""`devplane explain --replay`."""

import json
import os
from collections import Counter

from devplane.actors.advice import suggest
from devplane.actors.advice.prompts import recorded_call
from devplane.actors.database import reading
from devplane.actors.policy.driven import BOOKKEEPING
from devplane.hookclient.engine.decide import QUESTIONS, decide
from devplane.hookclient.engine.model import ASK, NONE
from devplane.hookclient.engine.paths import inside
from devplane.hookclient.situation import Situation
from devplane.ops import home, output
from devplane.ops.current import file_pending
from devplane.schemas.records import Decision

MAX_CALLS = 10_000
MAX_RULES = 8


def _as_here(row: Decision, root: str) -> tuple[str, str, str]:
    """The call as if made in this checkout, since the worktree that it ran in may be gone."""
    if inside(row.cwd, root):
        return row.tool, row.subject, row.cwd
    return row.tool, row.subject.replace(row.cwd, root) if len(row.cwd) > 1 else row.subject, root


def show_replay(as_json: bool) -> None:
    layout = home.layout()
    file_pending(layout)
    situation = Situation(os.getcwd(), str(layout.root))
    context, project = situation.context, situation.project.owner if situation.project else ""
    with reading(layout.database) as reader:
        rows = reader.decisions(MAX_CALLS, "project = ? AND vendor != 'devplane'", project)
    recorded = Counter((*_as_here(row, context.root), row.verdict, row.rule) for row in rows)
    verdicts, needs, prompts, changed = Counter[str](), Counter[frozenset[str]](), 0, []
    for (tool, subject, cwd, before, old_rule), times in recorded.items():
        context.cwd = cwd
        call = recorded_call(tool, subject)
        verdict = decide(call, context)
        verdicts[verdict.verdict] += times
        by_rules = old_rule != "person" and not (old_rule or "").startswith("builtin:")
        if verdict.verdict != before and (by_rules or verdict.verdict not in (NONE, ASK)):
            change = {"tool": tool, "subject": subject, "before": before, "now": verdict.verdict}
            changed.append(change | {"rule": verdict.rule or None, "calls": times})
        silent = verdict.harmless or tool in QUESTIONS or (tool in BOOKKEEPING and tool != "Skill")
        if verdict.verdict == ASK or (verdict.verdict == NONE and not silent):
            prompts += times
            refused = (old_rule, before) == ("person", "deny")
            if (
                verdict.verdict == NONE
                and not refused
                and (rules := suggest.grants_for(call, verdict, context))
            ):
                needs[rules] += times
    proposals = suggest.best(needs, MAX_RULES)
    if as_json:
        totals = {"calls": len(rows), "prompts": prompts, "verdicts": verdicts, "changed": changed}
        return output.emit(
            totals
            | {"proposals": [{"rules": rules, "prompts_removed": n} for rules, n in proposals]}
        )
    if not rows:
        return output.say(
            "No calls are recorded for this repository yet. See `devplane connect claude`."
        )
    output.say(
        f"Of {output.count(len(rows), 'recorded call')}, {prompts:,} would prompt under today's "
        "rules."
    )
    if changed:
        output.heading("Answered differently today")
        lines: list[list[output.Cell]] = [
            [f"{c['before']} → {c['now']}", str(c["rule"] or "-"), f"{c['tool']} {c['subject']}"]
            for c in changed[:20]
        ]
        output.table(lines, indent="  ", clip=True)
        if changed[20:]:
            output.say(f"  and {len(changed) - 20:,} more, which --json lists")
    if proposals:
        output.heading("For auto_allow, if you agree")
        quoted = [
            (", ".join(json.dumps(rule, ensure_ascii=False) for rule in rules) + ",", n)
            for rules, n in proposals
        ]
        output.table(
            [[text, (f"# removes {output.count(n, 'prompt')}", "quiet")] for text, n in quoted],
            indent="  ",
        )
    if situation.withheld:
        output.warn("this repository is not trusted, so its grants are not in force")
