"""`devplane work apply`."""

import click

from devplane.actors.shared.views.work import work_view
from devplane.actors.shared.worktrees.merge import merge
from devplane.ops import home, output
from devplane.ops.commands import steer
from devplane.ops.terminal import steering


@click.command()
@steer.id_argument
@click.option(
    "--force", is_flag=True, help="Even if unverified, or flagged for secrets, hooks or settings."
)
@output.json_option
def apply(work_id: str, force: bool, as_json: bool) -> None:
    """Merge the work into your checkout, and mark it done. Refuses stale or conflicting work."""
    item = steering.find(work_id)
    merged = merge(item, force, home.layout())
    for warning in merged.warnings:
        output.warn(warning)
    if item.phase != "done":
        item = steering.send(item.id, "approve", True, as_json, force=True)
    if as_json:
        return output.emit(work_view(item, home.layout()) | {"applied": merged.commit})
    output.say(f"Applied to {merged.branch}. Tidy up:", (f"devplane work finish {item.id}", "bold"))
