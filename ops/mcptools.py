"""The four tools of `devplane mcp`. They only read, and each answer is an export."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from mcp.server.mcpserver.exceptions import ToolError
from msgspec import to_builtins

from devplane.actors.shared.briefs import export
from devplane.actors.shared.briefs.sieve import Sieve
from devplane.actors.shared.briefs.subjects import Records
from devplane.actors.shared.git.trees import is_verified
from devplane.actors.shared.inbox import items
from devplane.actors.shared.projects import datapolicy
from devplane.actors.shared.records.database import OPEN_WORK, reading
from devplane.actors.shared.rules.prompts import recorded_call
from devplane.hookclient.engine.datapolicy import EXPORT, judge
from devplane.hookclient.engine.decide import decide
from devplane.hookclient.engine.model import ALLOW, Call
from devplane.hookclient.secrets import redact
from devplane.hookclient.situation import Situation
from devplane.hookclient.system import state_folder
from devplane.ops import home
from devplane.schemas.errors import UserError
from devplane.schemas.layout import Layout

MAX_LISTED = 50
Json = dict[str, Any]


@contextlib.contextmanager
def _reading() -> Iterator[Records]:
    try:
        with reading(home.layout().database) as reader:
            yield Records(reader, home.layout())
    except UserError as error:
        raise ToolError(str(error)) from None


def _sieve(project: str, what: str, layout: Layout) -> Sieve | None:
    """None if the project exports nothing."""
    policy = datapolicy.policy_of(project, layout)
    verdict = judge(policy, EXPORT)
    datapolicy.log(verdict, EXPORT, f"{what}, to an MCP client", project, layout)
    return Sieve(policy) if verdict.verdict == ALLOW else None


def brief(id: str = "") -> Json:
    """Where a piece of work or a session stands, or with no id the current repository."""
    with _reading() as found:
        return dict(to_builtins(export.of(found.find(id, Path.cwd()), found, "an MCP client")))


def explain(command: str = "", tool: str = "Bash", input: Json | None = None) -> Json:
    """How the rules here answer a shell command, or another tool's input. Runs nothing."""
    if not command and input is None:
        raise ToolError("give a command, or a tool with its input")
    call = recorded_call(tool, command) if input is None else Call(tool, input)
    verdict = decide(call, Situation(os.getcwd(), state_folder()).context)
    return {
        "verdict": verdict.verdict,
        "rule": verdict.rule or None,
        "reason": redact(verdict.reason),
    }


def inbox() -> Json:
    """What needs a person, most urgent first."""
    with _reading() as found:
        listed, shown = items.inbox(found.reader, found.home), []
    for item in listed[:MAX_LISTED]:
        if sieve := _sieve(item.project, "the inbox", found.home):
            # Only work's own items are titled with its goal. The rest quote a call.
            kind = "goal" if item.work_id and not item.tool else "commands"
            facts = {name: getattr(item, name) for name in ("id", "kind", "level", "work_id")}
            shown.append(facts | {"title": sieve.text(kind, item.title) or None})
    return {"items": shown, "left_out": len(listed) - len(shown)}


def work_status(id: str = "") -> Json:
    """The phase and verdict of one piece of work, or with no id of all that are open."""
    with _reading() as found:
        listed = [found.reader.find_work(id)] if id else found.reader.work(OPEN_WORK)
    shown = []
    for work in listed[:MAX_LISTED]:
        if sieve := _sieve(work.repository, "the status of work", found.home):
            facts = {"id": work.id, "phase": work.phase, "step": work.step.name}
            shown.append(
                {
                    **facts,
                    "title": sieve.text("goal", work.title) or None,
                    "agent": work.step.agent or work.agent,
                    "verified": is_verified(work, found.home),
                    "flags": sorted({flag.kind for flag in work.checks.flags}),
                }
            )
    return {"work": shown, "left_out": len(listed) - len(shown)}


TOOLS = (brief, explain, inbox, work_status)
