"""`devplane explain --replay`."""

import json
import os

from devplane.actors.shared.records.database import reading
from devplane.actors.shared.rules.replay import replay
from devplane.hookclient.situation import Situation
from devplane.ops import home, output
from devplane.ops.control.current import file_pending


def show_replay(accept_edits: bool, as_json: bool) -> None:
    layout = home.layout()
    file_pending(layout)
    situation = Situation(os.getcwd(), str(layout.root))
    with reading(layout.database) as reader:
        calls, prompts, verdicts, changed, proposals = replay(reader, situation, accept_edits)
    if as_json:
        totals = {"calls": calls, "prompts": prompts, "verdicts": verdicts, "changed": changed}
        return output.emit(
            totals
            | {"proposals": [{"rules": rules, "prompts_removed": n} for rules, n in proposals]}
        )
    if not calls:
        return output.say(
            "No calls are recorded for this repository yet. See `devplane connect claude`."
        )
    output.say(
        f"Of {output.count(calls, 'recorded call')}, {prompts:,} would prompt under today's rules."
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
