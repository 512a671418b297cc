"""`devplane inbox` and `devplane decide`."""

from dataclasses import asdict

import click

from devplane.actors import inbox as items
from devplane.actors.database import reading
from devplane.ops import home, output
from devplane.ops.current import settle_interrupted
from devplane.schemas.errors import UserError

LEVEL_TONES = {"critical": "bad", "high": "warn", "normal": "accent"}


@click.command()
@output.json_option
def inbox(as_json: bool) -> None:
    """Show what needs you, most urgent first, each with the command that deals with it."""
    settle_interrupted(home.layout())
    with reading(home.layout().database) as reader:
        found = items.inbox(reader)
    if as_json:
        return output.emit([asdict(item) for item in found])
    if not found:
        output.say("Nothing needs you.")
    for item in found:
        output.say(
            (item.kind, LEVEL_TONES[item.level]),
            (item.id, "quiet"),
            item.title.replace("\n", "\n  "),
        )
        output.say(" ", item.detail.replace("\n", "\n  "))
        output.say(" ", (item.command, "bold"))


@click.command()
@click.argument("item_id", metavar="ID")
@click.argument("answer", type=click.Choice(["allow", "deny"]), required=False)
@click.option("--allow", "flagged", flag_value="allow", help="The same as the answer allow.")
@click.option("--deny", "flagged", flag_value="deny", help="The same as the answer deny.")
@output.json_option
def decide(item_id: str, answer: str | None, flagged: str | None, as_json: bool) -> None:
    """Allow once, or deny, a call that waits in the inbox."""
    from devplane.ops import client
    from devplane.schemas.messages import AnswerQuestion

    if len({answer, flagged} - {None}) != 1:
        raise click.UsageError("answer with allow or deny")
    answer = answer or flagged
    with reading(home.layout().database) as reader:
        waiting = [item for item in items.inbox(reader) if item.kind == "permission"]
    found = [item for item in waiting if item_id and item.id.startswith((item_id, f"p-{item_id}"))]
    if len(found) != 1:
        problem = "starts several ids" if found else "is not waiting for an answer"
        raise UserError(f"{item_id!r} {problem}. `devplane inbox` shows what is.")
    client.ask(
        home.layout(), AnswerQuestion(found[0].work_id or "", found[0].id, answer == "allow")
    )
    if as_json:
        output.emit({"ok": True, "id": found[0].id, "verdict": answer})
    else:
        output.say("Allowed once:" if answer == "allow" else "Denied:", found[0].title)
