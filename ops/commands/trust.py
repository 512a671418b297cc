"""`devplane trust`."""

from pathlib import Path

import click
from msgspec import to_builtins

from devplane.actors.shared.projects.repository import find_checkout
from devplane.hookclient.checkouts import trusted_folders
from devplane.ops import home, output
from devplane.ops.setup.survey import Item, survey
from devplane.ops.setup.trusting import set_trust
from devplane.schemas.errors import UserError

TONES = {"silences": "bad", "unreadable": "bad", "wide grant": "warn"}


@click.command()
@click.argument(
    "path", type=click.Path(file_okay=False, path_type=Path), default=".", help="The repository."
)
@click.option("--dry-run", is_flag=True, help="List what would run, and trust nothing.")
@click.option("--revoke", is_flag=True, help="Take the trust back.")
@output.yes_option
@output.json_option
def trust(path: Path, dry_run: bool, revoke: bool, yes: bool, as_json: bool) -> None:
    """Let a repository's grants take effect and its commands run.

    An agent that Devplane drives runs the repository's own hooks and MCP servers with no dialog,
    so they are listed first. Worktrees inherit the trust. Prohibitions apply without it.
    """
    trusted = trusted_folders(str(home.layout().root))
    checkout = find_checkout(path) if path.is_dir() else None
    if revoke:
        owner = (
            checkout.owner
            if checkout and str(path.resolve()) not in trusted
            else str(path.resolve())
        )
        if owner in trusted and not dry_run:
            set_trust(home.prepared(), owner, trusted=False)
        if as_json:
            return output.emit({"ok": True, "path": owner, "trusted": dry_run and owner in trusted})
        if owner not in trusted:
            return output.say(f"{owner} was not trusted.")
        state = "would lose its trust" if dry_run else "is no longer trusted"
        return output.say(f"{owner} {state}.")
    if checkout is None:
        raise UserError(
            f"{path.absolute()} is not in a git repository. Name one, or run `git init`."
        )
    if not checkout.genuine:
        raise UserError(
            f"{checkout.root} claims to be a worktree of {checkout.owner}, which does not list it. "
            "If it was moved, run `git worktree repair` in it."
        )
    items = survey(Path(checkout.owner))
    if not as_json or not (yes or dry_run):
        _show(checkout.owner, items, err=as_json)
    if not dry_run and checkout.owner not in trusted:
        output.confirm("Trust it?", yes)
        set_trust(home.prepared(), checkout.owner, trusted=True)
    is_trusted = not dry_run or checkout.owner in trusted
    if as_json:
        output.emit(
            {
                "ok": True,
                "path": checkout.owner,
                "trusted": is_trusted,
                "items": list(map(to_builtins, items)),
            }
        )
    elif dry_run:
        output.say("Nothing was changed." + (" It is already trusted." if is_trusted else ""))
    else:
        output.say(("Trusted.", "good"), 'Next: devplane work start "what to do" --wait')


def _show(owner: str, items: list[Item], err: bool) -> None:
    if not items:
        return output.say(f"{owner} ships no hooks, MCP servers, gates or wide grants.", err=err)
    output.say((f"Trusting {owner} lets these take effect:", "bold"), err=err)
    for file in dict.fromkeys(item.file for item in items):
        output.say((f"  {file}", "quiet"), err=err)
        for item in items:
            if item.file == file:
                kind = (f"    {item.kind:<10}", TONES.get(item.kind, "accent"))
                output.say(kind, item.text.replace("\n", " ⏎ "), err=err)
