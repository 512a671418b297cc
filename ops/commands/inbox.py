"""`devplane inbox`, `snooze`, `dismiss` and `decide`."""

import os

import click
from msgspec import to_builtins

from devplane.actors.shared.git.looks import Looks
from devplane.actors.shared.inbox import items, snoozes, suggestions
from devplane.actors.shared.records.database import reading
from devplane.ops import home, output
from devplane.ops.control.current import catch_up
from devplane.ops.terminal import times
from devplane.schemas.errors import AmbiguousError, UserError
from devplane.schemas.records import InboxItem

LEVEL_TONES = {"critical": "bad", "high": "warn", "normal": "accent"}

id_argument = click.argument("item_id", metavar="ID", help="An item, as `devplane inbox` shows it.")


def _current(snoozed: bool) -> list[InboxItem]:
    layout = home.layout()
    open_work = catch_up(layout)
    with reading(layout.database) as reader:
        is_stale = Looks(layout, is_brief=True).is_stale
        return items.inbox(
            reader, layout, examine=True, snoozed=snoozed, is_stale=is_stale, open_work=open_work
        )


def show_item(item: InboxItem, with_command: bool = True) -> None:
    click.echo(_text_of(item, with_command))


def _text_of(item: InboxItem, with_command: bool = True) -> str:
    about = [item.id, os.path.basename(item.project), times.age(item.at)]
    if item.snoozed_until:
        about.append(f"snoozed until {output.clock(item.snoozed_until)}")
    kind = output.styled(item.kind, LEVEL_TONES[item.level])
    lines = [
        f"{kind} " + output.styled(" · ".join(filter(None, about)).replace("\n", " "), "quiet")
    ]
    # Every further line is marked, so that an agent's text cannot pass for an item or a command.
    lines.append("  " + output.styled(item.title.replace("\n", "\n  │ ")))
    if item.detail:
        lines.append("  " + output.styled("│ " + item.detail.replace("\n", "\n  │ "), "quiet"))
    if with_command:
        lines.append("  → " + output.styled(item.command.replace("\n", "\\n"), "bold"))
    return "\n".join(lines)


@click.command()
@click.option("--all", "-a", "everything", is_flag=True, help="Show snoozed items too.")
@output.json_option
def inbox(everything: bool, as_json: bool) -> None:
    """Show what needs you, most urgent first, each with the command that deals with it."""
    found = _current(snoozed=True)
    shown = [item for item in found if everything or not item.snoozed_until]
    if as_json:
        return output.emit([to_builtins(item) for item in shown])
    click.echo("\n".join(map(_text_of, shown)) or "Nothing needs you.")
    if hidden := len(found) - len(shown):
        output.say((f"{hidden} snoozed: devplane inbox --all", "quiet"))


@click.command()
@id_argument
@click.argument(
    "duration", required=False, help="Such as 30m or 2d. The default is 1h, and 0 wakes it."
)
@click.option("--for", "flagged", metavar="DURATION", help="The same as DURATION.")
@output.json_option
def snooze(item_id: str, duration: str | None, flagged: str | None, as_json: bool) -> None:
    """Hide an inbox item for a while.

    It comes back sooner if the same trouble happens again. Snoozing answers nothing.
    """
    seconds = times.span(duration or flagged or "1h")
    if seconds is None:
        raise click.UsageError("give a length of time such as 30m, 2h or 1d")
    found = _matching(_current(snoozed=True), item_id, "is not in the inbox")
    until = [snoozes.snooze(item, seconds, home.prepared()) for item in found][-1]
    if as_json:
        output.emit({"ok": True, "id": found[0].id, "until": until})
    else:
        output.say(
            f"Snoozed until {output.clock(until)}:" if until else "Awake:", found[0].title[:200]
        )


@click.command()
@id_argument
@output.json_option
def dismiss(item_id: str, as_json: bool) -> None:
    """Turn a suggestion down. The same blocker raises none for a day."""
    offered = [item for item in _current(snoozed=True) if item.kind == suggestions.KIND]
    [item] = _matching(offered, item_id, "is not a suggestion")
    until = snoozes.snooze(item, suggestions.COOLDOWN_SECONDS, home.prepared())
    if as_json:
        output.emit({"ok": True, "id": item.id, "until": until})
    else:
        output.say("Dismissed for a day.")


def _matching(listed: list[InboxItem], prefix: str, otherwise: str) -> list[InboxItem]:
    found = [
        e for e in listed if prefix and (e.id.startswith(prefix) or e.id[2:].startswith(prefix))
    ]
    ids = list(dict.fromkeys(each.id for each in found))
    if ids[1:]:
        raise AmbiguousError(prefix, ids)
    if ids:
        return found
    if own := [each.id for each in listed if each.work_id == prefix]:
        raise UserError(f"{prefix} is the work, and its item is {own[0]}. See `devplane inbox`.")
    raise UserError(f"{prefix!r} {otherwise}. `devplane inbox` shows what is.")


@click.command()
@id_argument
@click.argument(
    "answer",
    type=click.Choice(["allow", "deny"]),
    required=False,
    help="Your answer, for this call only.",
)
@click.option("--allow", "flagged", flag_value="allow", help="The same as the answer allow.")
@click.option("--deny", "flagged", flag_value="deny", help="The same as the answer deny.")
@output.json_option
def decide(item_id: str, answer: str | None, flagged: str | None, as_json: bool) -> None:
    """Allow once, or deny, a call that waits in the inbox."""
    from devplane.actors.shared.sessions import prompts
    from devplane.ops.control import client
    from devplane.schemas.messages import AnswerQuestion

    if len({answer, flagged} - {None}) != 1:
        raise click.UsageError("answer with allow or deny")
    answer = answer or flagged
    with reading(home.layout().database) as reader:
        listed = items.inbox(reader, home.layout(), snoozed=True)
    waiting = [item for item in listed if item.kind in ("permission", "question")]
    found = _matching(waiting, item_id, "is not waiting for an answer")
    if not found[0].answerable:
        raise UserError(
            f"no hook of this {found[0].vendor} session can pass that on, so answer it "
            f"where it runs: {found[0].project}"
        )
    if prompts.is_for_a_hook(found[0]):
        prompts.answer(found[0], answer == "allow", home.layout())
    else:
        question = AnswerQuestion(found[0].work_id or "", found[0].id, answer == "allow")
        client.ask(home.layout(), question)
    if as_json:
        output.emit({"ok": True, "id": found[0].id, "verdict": answer})
    else:
        output.say("Allowed once:" if answer == "allow" else "Denied:", found[0].title)
