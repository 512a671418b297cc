"""Git commands that change what a worktree shares with the person's checkout."""

from collections.abc import Callable

from devplane.hookclient.engine.shell.options import Arguments

STASH = "the stash is the user's; to set changes aside, commit them, or save a `git diff`"
SETTINGS = "git's settings are the user's; give one for a single command with `git -c`"
BRANCHES = "other branches and tags are the user's; stay on your own, and merge theirs into it"
STORE = "it could destroy commits of the user's"
VALUED = "-m -F -s -X -o -b -B --onto --strategy --exec -x --source --conflict --orphan --reason"
# Whether a name is that of a branch or a tag which exists, and is not the work's own.
IsTheirs = Callable[[str], bool]


def shared_change(words: list[str], is_theirs: IsTheirs) -> str:
    """Why the command, which is known to change something, is refused. Or ""."""
    command, rest = words[0], words[1:]
    parsed = Arguments(
        rest, "" if command == "branch" else VALUED + " -c -C" * (command == "switch")
    )
    verb = "".join(parsed.operands[:1])
    match command:
        case "stash" if verb != "create":
            return STASH
        case "config" if not parsed.has("--worktree -f --file"):
            return SETTINGS
        case "remote" if verb not in ("update", "prune"):
            return SETTINGS
        case "lfs" if verb in ("install", "uninstall", "migrate"):
            return SETTINGS
        case "reflog" | "prune" | "filter-branch" | "filter-repo" | "replace":
            return STORE
        case "gc" if parsed.has("--prune"):
            return STORE
        case "worktree" if verb in ("remove", "move", "prune", "unlock"):
            return "other worktrees are the user's"
        case "update-ref" if parsed.has("--stdin") or verb == "refs/stash":
            return BRANCHES
        case "rebase" if parsed.has("--update-refs"):
            return BRANCHES
    return BRANCHES if any(map(is_theirs, _refs_changed(command, parsed, rest))) else ""


def _refs_changed(command: str, parsed: Arguments, rest: list[str]) -> list[str]:
    """With those that it checks out, since the next commit would go to them."""
    names, stays_off = parsed.operands, parsed.has("--detach -d -b -B -c -C --orphan -p --patch")
    match command:
        case "checkout" | "switch":
            takes_files = names[1:] or "--" in rest[:-1]
            entered = parsed.values("-B -C") + ([] if stays_off or takes_files else names)
            return [f"refs/heads/{name}" for name in entered]
        case "branch" if parsed.has("-d -D --delete -m -M --move"):
            return names
        case "branch" if parsed.has("-c -C --copy"):
            return names[-1:]
        case "branch" | "tag" if parsed.has("-f --force"):
            return names[:1]
        case "tag" if parsed.has("-d --delete"):
            return names
        case "update-ref":
            return names[:1]
        case "symbolic-ref":
            return names
        case "rebase":
            return names[1:] if not parsed.has("--root") else names
        case "worktree":
            return parsed.values("-B") + ([] if stays_off else names[2:])
        case "fetch" | "pull":
            return [each.partition(":")[2] for each in names[1:]]
        case "push" if names[:1] == ["."]:
            return [each.rpartition(":")[2] for each in names[1:]]
    return []
