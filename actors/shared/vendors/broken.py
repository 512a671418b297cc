"""What each agent is told while the hook cannot run, and recognising that answer."""

import json
import re

from devplane.hookclient import deadline
from devplane.hookclient.engine.model import ASK, Verdict
from devplane.hookclient.hook import dialect_of
from devplane.hookclient.situation import SWITCHES

RULE = "builtin:broken"
REASON = "Devplane is installed but cannot run, so no rule was read: %s. Run `devplane doctor`"
BROKEN = Verdict(ASK, RULE, REASON)
LATE = Verdict(
    ASK,
    "builtin:deadline",
    f"the rules gave no verdict within {deadline.SECONDS} s. A disk may be slow or not answering",
)


def answers(verdict: Verdict = BROKEN) -> dict[str, str]:
    """By "VENDOR EVENT". For BROKEN, each is a format for printf, which takes the cause."""
    found = {}
    for vendor in SWITCHES:
        said = dialect_of(vendor)({})
        for event, channel in said.deciding.items():
            if answer := said.answer(channel, said.honoured(channel, verdict)):
                found[f"{vendor} {event}"] = json.dumps(answer)
    return found


def cause_in(output: str) -> str:
    """Or "", if it is any other answer."""
    found = re.search(REASON % "(.*)", output)
    return found[1] if found and RULE in output else ""
