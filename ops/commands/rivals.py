"""`devplane work compare` and `work pick`."""

import click

from devplane.actors.shared.views.rivals import rivals_view
from devplane.ops import home, output
from devplane.ops.commands import steer
from devplane.ops.commands.options import wait_option
from devplane.ops.control import client
from devplane.ops.terminal import rivaltext, steering, worktext
from devplane.ops.terminal.follow import follow_all
from devplane.schemas.errors import UserError
from devplane.schemas.messages import PickWork
from devplane.schemas.work.record import Work


def _rivals_of(item: Work) -> list[Work]:
    if not item.group.rivalry.ids:
        raise UserError(f"{item.id} has no rivals. Give `work start` several --agent.")
    return steering.find_all(tuple(item.group.rivalry.ids))


@click.command()
@steer.id_argument
@output.json_option
def compare(work_id: str, as_json: bool) -> None:
    """Set rivals side by side, the best first, with how each fares on the others' new tests."""
    rivals = _rivals_of(steering.find(work_id))
    if as_json:
        return output.emit(rivals_view(rivals, home.layout()))
    rivaltext.show(rivals)


@click.command()
@steer.id_argument
@wait_option
@output.json_option
def pick(work_id: str, wait: bool, as_json: bool) -> None:
    """Keep this one of its rivals, and discard the rest. `restore` brings any of them back."""
    layout, item = home.layout(), steering.find_settled(work_id)
    others = [each.id for each in _rivals_of(item) if each.id != item.id]
    client.ask(layout, PickWork(item.id, client.shell_environment()))
    ids = [*others, *[item.id] * wait]
    follow_all(layout, ids, as_json, steering.AFTER_EVERY_EVENT, until="landed")
    output.say(f"Kept {item.id}, and discarded {', '.join(others)}.", err=as_json)
    worktext.report(layout, steering.find(item.id), as_json)
