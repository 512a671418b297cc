"""Whether a git command would print a credential file that the repository tracks, or once did.

The engine cannot ask git, so the files are listed when planning begins.
"""

from devplane.hookclient.engine.model import Context, PlanningLock, clipped
from devplane.hookclient.engine.paths import Resolver, inside, join, normalise
from devplane.hookclient.engine.wildcard import is_glob

SUMMARIES = ("--stat", "--name-only", "--name-status", "--numstat", "--shortstat", "--summary")
EXCLUDES = (":!", ":^", ":(exclude)")


class TrackingLock(PlanningLock):
    """The lock over a checkout with these credential files in git, under these object ids."""

    def __init__(self, root: str, inspect: list[str], paths: list[str], ids: list[str]) -> None:
        super().__init__(root, inspect)
        self.paths, self.ids = paths, ids


def refusal(argv: list[str], context: Context, disk: Resolver) -> str:
    """For a git command that only looks, and that runs in the call's own folder."""
    lock = context.planning
    if not isinstance(lock, TrackingLock):
        return ""
    verb, *arguments = argv[2:] if argv[1] == "--no-pager" else argv[1:]
    if verb in ("show", "diff", "cat-file", "grep"):
        for name in " ".join(arguments).lower().replace("..", " ").split():
            short = name.rpartition("-g")[2]  # as `git describe` writes one
            short = short[: len(short) - len(short.lstrip("0123456789abcdef"))]
            if len(short) >= 4 and any(each.startswith(short[:12]) for each in lock.ids):
                return f"the object {short} holds credentials"
    split = arguments.index("--") if "--" in arguments else len(arguments)
    words, specs = arguments[:split], arguments[split + 1 :]
    if "--follow" in words:  # it goes on under a file's earlier names
        specs = []
    top, directory = disk.real(lock.root), disk.real(context.cwd)
    for path in lock.paths if prints_files(verb, words) else ():
        if _selects(specs, directory, join(top, path)):
            return (
                f"it could print {clipped(path)}, a credential file in git's history; name other "
                "paths after `--`, or ask only for `--stat`"
            )
    return ""


def _selects(specs: list[str], directory: str, path: str) -> bool:
    """Only literal paths narrow a command."""
    wanted = []
    for spec in specs:
        mark = next((each for each in EXCLUDES if spec.startswith(each)), "")
        name = spec[len(mark) :]
        is_literal = name[:1] not in ":^!" and not is_glob(name)
        covers = is_literal and inside(path, normalise(join(directory, name)))
        if mark and covers and name[0] != "/":
            return False
        if not mark:
            wanted.append(covers or not is_literal or name[0] == "/")
    return any(wanted) or not wanted


def prints_files(verb: str, words: list[str]) -> bool:
    operands = [each for each in words if each[:1] != "-"]
    options = [each for each in words if each[:1] == "-"]
    asks_for_patch = any(
        each.startswith(("--patch", "--unified", "--word-diff", "--check"))
        or (each[:2] not in ("--", "-S", "-G") and not {*each}.isdisjoint("pU"))
        for each in options
    )
    if verb == "show" and operands and all(_names_a_file(each) for each in operands):
        return "--date" in options  # the operand may be its value
    if verb in ("diff", "show"):
        return asks_for_patch or not any(each in (*SUMMARIES, "-s", "--quiet") for each in options)
    return verb == "grep" or (verb == "log" and asks_for_patch)


def _names_a_file(operand: str) -> bool:
    """As `HEAD:src/a.py` does. `:/text` and `HEAD@{12:00}` name commits."""
    return ":" in operand and not operand.startswith(":/") and "{" not in operand
