"""`devplane uninstall`."""

import click

from devplane.ops import home, output
from devplane.ops.control import startstop
from devplane.ops.service import lifecycle
from devplane.ops.setup.uninstalling import carry_out, take_stock


@click.command()
@click.option("--dry-run", is_flag=True, help="Only show what would go, and what would stay.")
@output.yes_option
@output.json_option
def uninstall(dry_run: bool, yes: bool, as_json: bool) -> None:
    """Remove what Devplane wrote: its hooks, service, records, and worktrees with nothing to lose.

    Your own files, edited files and unmerged work stay. So does the program itself.
    """
    layout = home.layout()
    if not dry_run and not yes:
        preview = take_stock(layout)
        _show("Would remove", list(preview.steps), preview.spared, err=True)
        output.confirm("This includes the decision log. Go on?", yes)
    if not dry_run:
        lifecycle.halt(layout)
        startstop.stop(layout)
    stock = take_stock(layout)
    removed = list(stock.steps) if dry_run else carry_out(stock, layout)
    if as_json:
        spared = [{"what": what, "why": why} for what, why in stock.spared.items()]
        return output.emit({"ok": True, "dry_run": dry_run, "removed": removed, "spared": spared})
    _show("Would remove" if dry_run else "Removed", removed, stock.spared, err=False)
    if not dry_run:
        output.say(
            "To remove the program too: pipx uninstall devplane, or however you installed it."
        )


def _show(verb: str, removed: list[str], spared: dict[str, str], err: bool) -> None:
    for what in removed or ["nothing"]:
        output.say((verb, "warn"), what, err=err)
    for what, why in spared.items():
        output.say(("Spared", "good"), what, (f"({why})", "quiet"), err=err)
