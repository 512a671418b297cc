"""`devplane plan begin` and `devplane plan end`, for sessions that a person starts."""

from pathlib import Path

import click

from devplane.actors.shared.plans import checkouts
from devplane.actors.shared.projects.repository import find_checkout, load_config
from devplane.actors.shared.vendors import probes
from devplane.hookclient import planlock
from devplane.hookclient.checkouts import Checkout
from devplane.ops import home, output
from devplane.schemas.errors import UserError

path_argument = click.argument(
    "path",
    default=".",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="The checkout.",
)


def _checkout(path: Path) -> Checkout:
    checkout = find_checkout(path)
    if checkout is None:
        raise UserError(
            f"{path.absolute()} is not in a repository, so it has no workspace to keep to. "
            "Name one, or run `git init`."
        )
    if Path(checkout.root).parent == home.layout().worktrees.resolve():
        raise UserError(
            "this worktree is a piece of work's, whose plan only `devplane plan approve` releases"
        )
    return checkout


@click.command()
@path_argument
@output.json_option
def begin(path: Path, as_json: bool) -> None:
    """Let every connected session in this checkout only look, until `devplane plan end`."""
    checkout, layout = _checkout(path), home.prepared()
    inspect = load_config(checkout.owner).plan.inspect
    if inspect and not checkout.is_trusted(str(layout.root)):
        output.warn(
            "the commands in [plan] inspect stay refused, since the repository is not trusted"
        )
        inspect = []
    checkouts.begin(checkout.root, inspect, layout)
    vendors = [each.vendor for each in probes.connected(layout)]
    if not vendors:
        output.warn("no agent is connected, so nothing enforces this yet: devplane connect claude")
    if as_json:
        return output.emit(
            {
                "ok": True,
                "planning": True,
                "checkout": checkout.root,
                "inspect": inspect,
                "vendors": vendors,
            }
        )
    output.say(
        f"Agents in {checkout.root} may now only look. When you agree with the plan:",
        ("devplane plan end", "bold"),
    )


@click.command()
@path_argument
@output.json_option
def end(path: Path, as_json: bool) -> None:
    """Restore the ordinary rules in this checkout, and say what changed in it meanwhile."""
    root, layout = _checkout(path).root, home.layout()
    was_planning = Path(planlock.path_of(root, str(layout.root))).exists()
    changed = checkouts.end(root, layout)
    if changed:
        output.warn(
            "these changed during planning; if not by your hand, look at them: "
            f"{', '.join(changed[:20])}" + f" and {len(changed) - 20} more" * (len(changed) > 20)
        )
    if as_json:
        output.emit({"ok": True, "planning": False, "checkout": root, "changed": changed})
    else:
        output.say(
            "The ordinary rules apply again." if was_planning else f"{root} was not planning."
        )
