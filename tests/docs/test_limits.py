"""The page of limits gives the code's own numbers."""

import re

import pytest

from devplane.actors.driver import calldesk, lines, opencalls, transcript
from devplane.actors.shared.git import run
from devplane.actors.shared.sandbox.network import wayout
from devplane.actors.shared.sessions import sessions
from devplane.actors.work.admission import admit, ports, terms
from devplane.actors.work.machine import advance, after_gate, mail
from devplane.broker import logs
from devplane.hookclient import record
from devplane.ops.commands import steer
from support.machine import ROOT

PAGE = (ROOT / "docs/limits.md").read_text("utf-8").partition("\n## Limits\n")[2]
ROWS = dict(re.findall(r"^\| ([^|]+) \| (\d[^|]*) \|", PAGE, re.M))
LIMITS = {
    "Pieces of work with a worktree": [len(ports.PORTS)],
    "A title": [admit.MAX_TITLE],
    "A message for `say`": [steer.MAX_MESSAGE],
    "Messages that wait for one agent": [mail.MAX_WAITING],
    "Refusals kept for a piece of work": [advance.MAX_REFUSED],
    "A sandbox's open connections": [wayout.MAX_CONNECTIONS],
    "A prompt file": [terms.MAX_PROMPT_BYTES],
    "One line from an agent": [lines.MAX_MESSAGE_BYTES],
    "An agent's text in one turn": [transcript.MAX_TURN_CHARACTERS],
    "An agent's open calls": [opencalls.MAX_CALLS, opencalls.MAX_CHARACTERS],
    "An agent's calls that wait for an answer": [calldesk.MAX_UNDECIDED],
    "Gate runs kept for a piece of work": [after_gate.MAX_ATTEMPTS_KEPT],
    "A git command of Devplane's own": [run.TIME_LIMIT],
    "Live sessions in a list": [sessions.MAX_LIVE],
    "A logged command": [record.MAX_SUBJECT],
    "The pending file": [record.MAX_PENDING_BYTES],
    "A process's log": [logs.MAX_LOG_BYTES],
}


@pytest.mark.parametrize("row", sorted({*ROWS, *LIMITS}))
def test_a_stated_limit_is_the_real_one(row):
    stated = re.findall(r"\d+", ROWS[row].replace(",", "").replace(" MB", "000000"))
    assert list(map(int, stated)) == LIMITS[row]
