"""`devplane work list`. It imports little, since it must be quick."""

import os
from typing import get_args

import click

from devplane.actors.shared.git.looks import Looks
from devplane.actors.shared.records.database import MOST_RECENT, OPEN_WORK, reading
from devplane.ops import home, output
from devplane.ops.control.current import current_work, settle_interrupted
from devplane.ops.terminal import standing, times
from devplane.schemas.work.landing import Outcome
from devplane.schemas.work.record import Work
from devplane.schemas.work.state import Phase

SHOWN_AS = "waiting", "waits", "queued", "parked", "held", "blocked", "interrupted", "landing"
PHASES = (*get_args(Phase), *get_args(Outcome), *SHOWN_AS)
PASSED = "passed: not compared with its worktree just now. `devplane work show ID` does that."


@click.command("list")
@click.argument("text", required=False, help="Only work with this in its title, id or task.")
@click.option("--all", "-a", "everything", is_flag=True, help="Also work that ended long ago.")
@click.option("--open", "only_open", is_flag=True, help="Only work that has not ended.")
@click.option(
    "--phase",
    "phases",
    multiple=True,
    type=click.Choice(PHASES),
    metavar="PHASE",
    help="Only this phase or outcome, such as review, held or landed. May be repeated.",
)
@click.option("--agent", "agents", multiple=True, metavar="NAME", help="Only this agent's.")
@click.option(
    "--project",
    type=click.Path(exists=True, file_okay=False, resolve_path=True),
    metavar="PATH",
    help="Only that of the repository at this path, such as `.`.",
)
@click.option(
    "--since", metavar="WHEN", callback=times.moment, help="All that changed since: 2h, yesterday."
)
@output.json_option
def list_work(
    text: str | None,
    everything: bool,
    only_open: bool,
    phases: tuple[str, ...],
    agents: tuple[str, ...],
    project: str | None,
    since: float | None,
    as_json: bool,
) -> None:
    """List open work and the last that ended, newest first. JSON has all that matches."""
    layout = home.layout()
    is_whole = everything or as_json or since is not None
    if is_whole or text or phases or agents or project:
        settle_interrupted(layout)
        with reading(layout.database) as reader:
            items, changed_at = reader.work(OPEN_WORK if only_open else "1"), reader.work_changes()
        items = [
            each
            for each in _within(items, project)
            if _is_like(each, (text or "").casefold(), phases, agents)
            if since is None or changed_at[each.id] >= since
        ]
        total, items = len(items), items if is_whole else _current(items, changed_at)
    else:
        items = [each for each in current_work(layout) if each.is_open or not only_open]
        with reading(layout.database) as reader:
            total = len(items) if only_open else reader.count_work()
    if as_json:
        from devplane.actors.shared.views.work import work_views

        return output.emit(work_views(items, layout))
    is_filtered = any([text, only_open, phases, agents, project, since])
    _show(items, total - len(items), is_filtered, Looks(layout, is_brief=True))


def _is_like(work: Work, text: str, phases: tuple[str, ...], agents: tuple[str, ...]) -> bool:
    words = f"{work.id} {work.group.task.id if work.group.task else ''} {work.title}".casefold()
    states = work.phase, work.outcome, standing.phase(work)[0]
    is_in_phase = not phases or any(each in phases for each in states)
    is_by_agent = not agents or any(each in agents for each in (work.agent, *work.terms.agents))
    return text in words and is_in_phase and is_by_agent


def _within(items: list[Work], path: str | None) -> list[Work]:
    """Of the innermost repository or worktree that holds the path, or else of those below it."""
    if path is None:
        return items
    owners = {place: w.repository for w in items for place in (w.repository, w.checkout.worktree)}
    if around := [place for place in owners if f"{path}/".startswith(f"{place}/")]:
        return [each for each in items if each.repository == owners[max(around, key=len)]]
    return [each for each in items if each.repository.startswith(os.path.join(path, ""))]


def _current(items: list[Work], changed_at: dict[str, float]) -> list[Work]:
    """A search looks back as far as it takes."""
    ended = sorted((w.id for w in items if not w.is_open), key=lambda name: -changed_at[name])
    older = set(ended[MOST_RECENT:])
    return [each for each in items if each.id not in older]


def _show(items: list[Work], older: int, is_filtered: bool, looks: Looks) -> None:
    verdicts = [standing.verdict(each, looks.verified(each)) for each in items]
    rows: list[list[output.Cell]] = [
        [
            item.id,
            standing.phase(item),
            verdict,
            os.path.basename(item.repository),
            item.agent,
            item.title.partition("\n")[0][:200],
        ]
        for item, verdict in zip(items, verdicts, strict=True)
    ]
    if rows:
        output.table(rows, ["id", "phase", "verdict", "project", "agent", "title"], clip=True)
    elif older or is_filtered:
        output.say(
            "No work matches." if is_filtered else "No work is open, or ended in the last day."
        )
    else:
        output.say('No work yet. Start some with: devplane work start "what to do"')
    if any(word.startswith("passed") for word, _ in verdicts):
        output.say((PASSED, "quiet"))
    if older:
        output.say((f"{older:,} more ended earlier. Add --all.", "quiet"))
    if notice := output.interruption_notice(sum(item.interrupted for item in items)):
        output.say((notice, "warn"))
