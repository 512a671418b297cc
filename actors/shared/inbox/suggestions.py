"""Advice on work that is going nowhere. A suggestion only names a command, and runs nothing."""

import time
from collections.abc import Iterator

from devplane.schemas.records import InboxItem
from devplane.schemas.work.record import Work

KIND = "suggestion"
COOLDOWN_SECONDS = 86_400
LONG_WAIT_SECONDS, REPEATS = 900, 4


def suggestion_items(open_work: list[Work]) -> Iterator[InboxItem]:
    for work in open_work:
        agent, recent = work.step.agent, work.checks.attempts[-REPEATS:]
        failures = {(each.gate, each.green) for each in recent}
        if work.wake_at and work.wake_at - time.time() > LONG_WAIT_SECONDS:
            blocker = "usage limit"
            detail = f"It waits until {time.strftime('%a %H:%M', time.localtime(work.wake_at))}."
        elif work.attention == "gate_failed" and len(recent) == REPEATS and len(failures) == 1:
            blocker = recent[-1].gate
            detail = f"The gate {blocker} has failed {REPEATS} or more times running."
        else:
            continue
        other = "claude" if agent == "codex" else "codex"
        yield InboxItem(
            f"g-{work.id.removeprefix('w-')}",
            KIND,
            "normal",
            work.created_at,
            work.title,
            f"{detail} Another agent than {agent} could take over, with a brief.",
            f"devplane work handoff {work.id} --agent {other}",
            work.id,
            project=work.repository,
            vendor=agent,
            occurrence=f"{agent} {blocker}",  # the same blocker stays dismissed
        )
