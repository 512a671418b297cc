"""`devplane show`."""

import click
from msgspec import to_builtins

from devplane.actors.shared.inbox.items import inbox
from devplane.actors.shared.records.database import Reader, reading
from devplane.actors.shared.sessions import sessions
from devplane.ops import home, output
from devplane.ops.commands.audit import show_decisions
from devplane.ops.commands.inbox import show_item
from devplane.ops.commands.ls import STATE_TONES, cost_text, folder_text
from devplane.ops.control.current import catch_up
from devplane.ops.terminal import times
from devplane.schemas.errors import UserError

SHOWN_DECISIONS = 20


@click.command()
@click.argument(
    "prefix", metavar="ID", help="A session, a piece of work, or a session's inbox item."
)
@output.json_option
@click.pass_context
def show(context: click.Context, prefix: str, as_json: bool) -> None:
    """Show one session in full: what it needs, what it has used, and its latest calls."""
    layout = home.layout()
    catch_up(layout)
    with reading(layout.database) as reader:
        items = inbox(reader, layout, examine=True, snoozed=True)
        named = (
            each.session for each in items if each.id == prefix and not prefix.startswith("w-")
        )
        session = sessions.find(reader, layout, next(named, None) or prefix)
        if session is None:
            return _show_work(context, reader, prefix, as_json)
        decisions = reader.decisions(SHOWN_DECISIONS, "session = ?", session.id)
    view = sessions.session_view(session)
    items = [each for each in items if each.session == session.id]
    if as_json:
        lists = {
            "inbox": list(map(to_builtins, items)),
            "decisions": list(map(to_builtins, decisions)),
        }
        return output.emit(view | lists)
    output.say((session.id, "bold"), view["name"] or "")
    counts = [(view[f"{kind}_tokens"], kind) for kind in ("input", "output", "cached")]
    facts = {
        "doing": view["doing"],
        "agent": session.vendor + f", {session.model}" * bool(session.model),
        "folder": view["cwd"] and folder_text(view["cwd"]),
        "work": view["work_id"] and f"devplane work show {view['work_id']}",
        "process": view["pid"] and str(view["pid"]),
        "started": f"{output.clock(session.started_at)}, {times.age(session.started_at)} ago",
        "last heard": f"{times.age(session.updated_at)} ago",
        "requests": view["turns"] and f"{view['turns']:,}",
        "tokens": ", ".join(f"{count:,} {kind}" for count, kind in counts if count) or "unknown",
        "cost": cost_text(view) + " (not reported)" * (view["cost_usd"] is None),
        "note": view["usage_is_partial"] and "it ran while the daemon was down, so some is missing",
    }
    state: list[output.Cell] = ["state", (view["state"], STATE_TONES.get(view["state"], "quiet"))]
    output.table([state, *([key, text] for key, text in facts.items() if text)], indent="  ")
    if items:
        output.heading("Needs you")
    for item in items:
        show_item(item, with_command=not item.command.startswith("devplane show"))
    if decisions:
        output.heading(f"Latest calls (all of them: devplane audit --session {session.id})")
        show_decisions(decisions)


def _show_work(context: click.Context, reader: Reader, prefix: str, as_json: bool) -> None:
    if not reader.work_starting(prefix):
        raise UserError(
            f"no session or work has the id {prefix!r}. "
            "`devplane ls --all` and `devplane work list` show them."
        )
    from devplane.ops.commands.look import show

    context.invoke(show, work_id=reader.find_work(prefix).id, wait=False, as_json=as_json)
