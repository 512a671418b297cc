"""`devplane work`."""

import os
import secrets
import shlex
import sys
from pathlib import Path

import click

from devplane.actors.database import reading
from devplane.actors.projects import load_config, require_trust
from devplane.actors.views import work_view
from devplane.ops import client, home, output
from devplane.ops.current import settle_interrupted
from devplane.ops.describe import not_enforced
from devplane.ops.follow import follow, show_note
from devplane.schemas.config import KINDS, Config
from devplane.schemas.layout import Layout
from devplane.schemas.messages import CancelWork, StartWork
from devplane.schemas.records import Work

PHASE_TONES = {
    "review": "good",
    "done": "good",
    "failed": "bad",
    "human": "warn",
    "cancelled": "quiet",
}
INTERRUPTED_STATUS = 130

id_argument = click.argument("work_id", metavar="ID")


@click.group()
def work() -> None:
    """Drive an agent in a worktree of its own until the project's checks pass."""


def find(layout: Layout, prefix: str) -> Work:
    settle_interrupted(layout)
    with reading(layout.database) as reader:
        return reader.find_work(prefix)


def begin(
    layout: Layout,
    directory: Path,
    title: str,
    agent: str = "",
    kind: str = "quick",
    accept_edits: bool = False,
) -> Work:
    title = os.fsencode(title).decode("utf-8", "replace")
    work_id, environment = f"w-{secrets.token_hex(4)}", client.shell_environment()
    request = StartWork(work_id, str(directory), title, kind, agent, accept_edits, environment)
    return client.ask(layout, request)


@work.command()
@click.argument("title")
@click.option("--agent", default="", metavar="NAME", help="claude, or a name from agents.toml.")
@click.option("--kind", type=click.Choice(KINDS), default="quick", show_default=True)
@click.option(
    "--accept-edits", is_flag=True, help="Allow edits inside the worktree without asking."
)
@click.option("--wait", is_flag=True, help="Follow it to the end. Exits 1 if it fails.")
@output.json_option
def start(title: str, agent: str, kind: str, accept_edits: bool, wait: bool, as_json: bool) -> None:
    """Make a worktree and a branch, and set an agent to work there. TITLE is its task.

    When the agent's turn ends, [gates] check runs. A failure goes back to the same conversation,
    up to max_feedback_rounds times.
    """
    # The daemon checks again. Checking here spares starting it only to be refused.
    config = load_config(require_trust(Path.cwd(), home.layout()).owner)
    layout = home.prepared()
    item = begin(layout, Path.cwd(), title, agent, kind, accept_edits)
    output.say((item.id, "bold"), item.title.partition("\n")[0][:200], err=as_json)
    _say_up_front(config, item)
    if wait:
        try:
            item = follow(layout, item.id, err=as_json)
        except KeyboardInterrupt:
            output.say(
                f"\n{item.id} carries on. To stop it: devplane work cancel {item.id}", err=True
            )
            sys.exit(INTERRUPTED_STATUS)
    if as_json:
        output.emit(work_view(item, layout))
    elif wait:
        output.say()
        _show_next(item)
    else:
        output.say(f"Started on {item.branch}. Follow it with: devplane work show {item.id} --wait")
    sys.exit(1 if item.phase == "failed" else 0)


def _say_up_front(config: Config, item: Work) -> None:
    if not config.gates.check:
        output.warn("devplane.toml has no [gates] check, so this work will end unverified")
    grants_edits = any(
        rule.strip().startswith(("Edit", "Write")) for rule in config.policy.auto_allow
    )
    if not grants_edits and not item.terms.accept_edits:
        output.warn(
            "no rule in devplane.toml grants edits, so each will ask you; --accept-edits allows "
            "them"
        )
    if ignored := not_enforced(config):
        output.warn(f"this release does not act on {', '.join('.'.join(path) for path in ignored)}")


def _show_next(item: Work) -> None:
    if item.commit:
        repository = shlex.quote(item.repository)
        output.say(
            "Review it:",
            (f"git -C {repository} diff {item.base_commit[:10]} {item.branch}", "bold"),
        )
    elif item.git_dir:
        output.say("What the agent did is kept in", item.worktree)


@work.command()
@id_argument
@click.option("--wait", is_flag=True, help="Follow it to the end. Exits 1 if it fails.")
@output.json_option
def show(work_id: str, wait: bool, as_json: bool) -> None:
    """Show one piece of work: its verdict, its gate runs and what happened."""
    layout = home.layout()
    item = find(layout, work_id)
    followed = wait and item.active
    if followed:
        item = follow(layout, item.id, err=as_json)
    view = work_view(item, layout)
    if as_json:
        output.emit(view)
    else:
        _show(item, view["verified"], view["stale"])
        if not followed:
            output.heading("What happened")
            with reading(layout.database) as reader:
                for event in reader.events(item.id, 0, 10_000):
                    show_note(event.note)
        report = item.attempts[-1].report if item.attempts else item.setup_report
        if report and report.outcome != "passed":
            output.heading(f"Output of {report.results[-1].command}")
            output.say(report.results[-1].output)
        output.say()
        _show_next(item)
    sys.exit(1 if wait and item.phase == "failed" else 0)


def _verdict(verified: bool, stale: bool) -> output.Cell:
    return (
        ("verified", "good")
        if verified
        else ("stale", "warn")
        if stale
        else ("unverified", "quiet")
    )


def _show(item: Work, verified: bool, stale: bool) -> None:
    output.say((item.id, "bold"), item.title)
    rows: list[list[output.Cell]] = [
        [("flag", "warn"), f"{flag.kind}: {flag.path}"] for flag in item.flags
    ]
    rows += [
        [
            "phase",
            (
                item.phase + (f": {item.reason}" if item.reason else ""),
                PHASE_TONES.get(item.phase, "plain"),
            ),
        ],
        [
            "verdict",
            ("stale: it has changed since the checks passed", "warn")
            if stale
            else _verdict(verified, stale),
        ],
        ["agent", item.agent],
        ["cost", "unknown" if item.cost_usd is None else f"${item.cost_usd:.2f}"],
        ["branch", f"{item.branch}, from {item.base_branch} at {item.base_commit[:10]}"],
        ["worktree", item.worktree],
    ]
    rows += [["waiting", f"devplane decide {each.id} allow|deny"] for each in item.questions]
    output.table(rows, indent="  ")


@work.command("list")
@output.json_option
def list_work(as_json: bool) -> None:
    """List all work, newest first."""
    layout = home.layout()
    settle_interrupted(layout)
    with reading(layout.database) as reader:
        items = reader.work()
    views = [work_view(item, layout) for item in items]
    if as_json:
        return output.emit(views)
    if not items:
        return output.say('No work yet. Start some with: devplane work start "what to do"')
    rows: list[list[output.Cell]] = [
        [
            item.id,
            ("waiting", "warn")
            if item.questions
            else (item.phase, PHASE_TONES.get(item.phase, "plain")),
            _verdict(view["verified"], view["stale"]),
            Path(item.repository).name,
            item.agent,
            item.title[:200],
        ]
        for item, view in zip(items, views, strict=True)
    ]
    output.table(rows, ["id", "phase", "verdict", "project", "agent", "title"], clip=True)


@work.command()
@id_argument
@output.json_option
def cancel(work_id: str, as_json: bool) -> None:
    """Stop a piece of work and take it out of the inbox. Its worktree and branch are kept."""
    layout = home.layout()
    item = client.ask(layout, CancelWork(find(layout, work_id).id))
    if item.active:
        item = follow(layout, item.id, err=True, quiet=True)
    if as_json:
        output.emit(work_view(item, layout))
    else:
        output.say(f"{item.id} is {item.phase}.")
        _show_next(item)
