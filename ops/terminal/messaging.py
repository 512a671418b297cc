"""Listing and withdrawing the messages that wait for an agent."""

from devplane.actors.shared.views.work import messages_view
from devplane.ops import home, output
from devplane.ops.control import client
from devplane.ops.terminal.worktext import first_line
from devplane.schemas.errors import UserError
from devplane.schemas.messages import WithdrawMessages
from devplane.schemas.work.record import Work


def withdraw(item: Work, prefix: str) -> Work:
    """With no `prefix`, all that the agent has not been given."""
    named = [m for m in item.talk.mail if (m.id.startswith(prefix) if prefix else not m.is_carried)]
    if not named or (prefix and named[1:]):
        how_many = "more than one message" if named else "no message"
        raise UserError(
            f"{item.id} has {how_many} waiting{f' under {prefix}' * bool(prefix)}. See "
            f"`devplane say {item.id} --list`."
        )
    return client.ask(home.layout(), WithdrawMessages(item.id, [each.id for each in named]))


def show(item: Work, as_json: bool) -> None:
    if as_json:
        return output.emit(messages_view(item))
    if not item.talk.mail:
        return output.say(f"No message is waiting for the agent of {item.id}.")
    rows: list[list[output.Cell]] = [
        [each.id, "with the agent" if each.is_carried else "waiting", first_line(each.text)]
        for each in item.talk.mail
    ]
    output.table(rows, ["id", "state", "message"], clip=True)
