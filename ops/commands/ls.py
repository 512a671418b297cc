"""`devplane ls`."""

import contextlib
import json
import sys
import time
from collections import defaultdict
from typing import Any

import click

from devplane.actors.shared.records.database import reading
from devplane.actors.shared.sessions import sessions
from devplane.hookclient.system import user_home
from devplane.ops import home, output
from devplane.ops.control.current import catch_up
from devplane.ops.terminal import times
from devplane.schemas.layout import Layout

STATE_TONES = {
    "waiting": "warn",
    "lost": "bad",
    "failed": "bad",
    "working": "good",
    "idle": "plain",
}
WATCH_SECONDS = 1
STOPPED = "phase = 'failed' AND NOT removed"

View = dict[str, Any]


def _look(layout: Layout, everything: bool) -> tuple[list[View], int]:
    """The sessions to list, and how many others there are."""
    catch_up(layout)
    with reading(layout.database) as reader:
        found = sessions.current(reader, layout, reader.work("active"), everything)
        shown = [each for each in found if everything or not sessions.is_quiet(each)]
        return list(map(sessions.session_view, shown)), sessions.count(reader, found) - len(shown)


def cost_text(view: View) -> str:
    usd = view["cost_usd"]
    if usd is not None and view["usage_is_partial"]:
        return f"${usd:,.2f} or more"
    return "unknown" if usd is None else "<$0.01" if 0 < usd < 0.005 else f"${usd:,.2f}"


def folder_text(path: str | None) -> str:
    own = user_home()
    if not path:
        return "(no project)"
    return "~" + path[len(own) :] if path.startswith(own + "/") else path


def _short_ids(views: list[View]) -> dict[str, str]:
    """Codex's ids start with a time, so eight characters may not tell two apart."""
    ids = [view["id"] for view in views]
    length = next((n for n in (8, 13, 18) if len({each[:n] for each in ids}) == len(ids)), 200)
    return {each: each[:length] for each in ids}


def _lines(views: list[View], quiet: int, layout: Layout) -> list[str]:
    notices = [
        output.styled(output.planning_notice(root), "warn")
        for root in sessions.planning_checkouts(layout)
    ]
    with reading(layout.database) as reader:
        interrupted = sum(each.interrupted for each in reader.work(STOPPED))
    if interrupted:
        notices.append(output.styled(output.interruption_notice(interrupted), "warn"))
    return notices + (_session_lines(views, quiet, layout) if views or not interrupted else [])


def _session_lines(views: list[View], quiet: int, layout: Layout) -> list[str]:
    projects, short = defaultdict[str, list[View]](list), _short_ids(views)
    for view in views:
        projects[folder_text(view["project"])].append(view)
    rows: list[list[output.Cell]] = [
        [
            short[view["id"]],
            view["vendor"][:16],
            (view["state"], STATE_TONES.get(view["state"], "quiet")),
            (cost_text(view), "quiet" if view["cost_usd"] is None else "plain"),
            times.age(view["started_at"]),
            " ".join(filter(None, [view["work_id"], view["doing"][:400] or view["name"]])),
        ]
        for group in projects.values()
        for view in group
    ]
    table = iter(
        output.table_lines(rows, ["id", "agent", "state", "cost", "age", "doing"], "  ", True)
    )
    lines = [next(table)] if views else []
    for project, group in projects.items():
        lines += [output.styled(project.replace("\n", " "), "bold"), *(next(table) for _ in group)]
    if quiet:
        more = f"{output.count(quiet, 'quiet session')}: devplane ls --all"
        return (
            [*lines, "", output.styled(more, "quiet")] if views else [f"Nothing is active. {more}"]
        )
    if not views and not layout.launcher.exists():
        return [
            "No sessions. To see your agents here: devplane connect claude",
            "All commands: devplane --help",
        ]
    return lines or ["No sessions yet. Start an agent, and it appears here."]


@click.command()
@click.option("--all", "-a", "everything", is_flag=True, help="List the quiet and ended too.")
@click.option("--watch", "-w", is_flag=True, help="Keep the list up to date until Ctrl-C.")
@output.json_option
def ls(everything: bool, watch: bool, as_json: bool) -> None:
    """List agents' sessions by project, with those that wait for you first.

    A session is quiet once it has ended, or has been idle for ten minutes. With --watch --json,
    each change prints the list as one line.
    """
    layout = home.layout()
    if watch:
        return _watch(layout, everything, as_json)
    views, quiet = _look(layout, everything)
    if as_json:
        return output.emit(views)
    click.echo("\n".join(_lines(views, quiet, layout)))


def _watch(layout: Layout, everything: bool, as_json: bool) -> None:
    redraws, shown = sys.stdout.isatty() and not as_json, None
    click.echo("\x1b[?1049h\x1b[?25l" * redraws, nl=False)
    try:
        with contextlib.suppress(KeyboardInterrupt):
            while True:
                views, quiet = _look(layout, everything)
                planning = not as_json and sessions.planning_checkouts(layout)
                lines = [json.dumps(views)] if as_json else _lines(views, quiet, layout)
                if redraws:
                    room = max(output.screen().lines - 1, 2)
                    cut = [*lines[: room - 1], f"… and {len(lines) - room + 1} more lines"]
                    screen = "\x1b[K\n".join(cut if len(lines) > room else lines)
                    click.echo(f"\x1b[H{screen}\x1b[J", nl=False)
                elif (views, quiet, planning) != shown:
                    click.echo("\n".join(lines) + "\n" * (not as_json))
                shown = views, quiet, planning
                time.sleep(WATCH_SECONDS)
    finally:
        click.echo("\x1b[?25h\x1b[?1049l" * redraws, nl=False)
