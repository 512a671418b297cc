"""What the engine is given and what it answers."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

DENY, ASK, ALLOW, NONE = "deny", "ask", "allow", "none"
DOUBT = "doubt"  # not a verdict: what the prohibitions that cannot be read might have covered
FILE, DIRECTORY, LINK = "file", "directory", "link"
MAX_RULE = 4_096

# Compiled rules are plain tuples, lists and dicts, so that `marshal` can cache them.
# The first field of each is the rule as it was written.
NameRule = tuple[str, str]  # text, pattern
ParamRule = tuple[str, str, str, str]  # text, tool, parameter, pattern
PathRule = tuple[str, str, tuple[str, ...], bool, bool]  # text, anchor, segments, negated, dir only
Alternatives = tuple[tuple[str, ...], ...]  # patterns, each split at its wildcards
Shape = tuple[tuple[str, ...], Alternatives, bool]  # flags, operands, open-ended
CommandRule = tuple[str, Alternatives, Shape | None]
Compiled = tuple[
    dict[str, list[NameRule]],
    list[ParamRule],
    dict[str, list[PathRule]],
    dict[str, list[CommandRule]],
]
Policy = dict[str, Compiled]  # by DENY, ASK, ALLOW and DOUBT
PROJECT, MACHINE, VENDOR = "project", "machine", "vendor"  # whose rule file it is
# The rules in force, why the file would not load (or ""), each rule that cannot work, and
# what its [privacy] table sets.
Loaded = tuple[Policy | None, str, list[str], dict[str, object]]

WHOLE_TOOL = ""  # key of the name rules that match a tool as a whole
ANY_PROGRAM = ""  # key of the command rules that can match whatever the program
COMPOUND = "|"  # key of the command rules that span several commands


class TooComplexError(Exception):
    """A call is past one of the engine's stated limits."""


class Disk:
    """Every fact about the disk that the engine may learn. No method raises."""

    def kind(self, path: str) -> str:
        """FILE, DIRECTORY, LINK (not followed), or "" for nothing."""
        raise NotImplementedError

    def link_target(self, path: str) -> str:
        raise NotImplementedError

    def entries(self, directory: str, limit: int) -> list[tuple[str, str]]:
        """Up to `limit` (name, kind) pairs."""
        raise NotImplementedError

    def text(self, path: str) -> str:
        """The start of a small file such as .gitignore, or ""."""
        raise NotImplementedError

    def data(self, path: str) -> bytes:
        """The whole of a file such as git's index, or nothing."""
        raise NotImplementedError

    def stamp(self, path: str) -> tuple[int, int]:
        """When it was last changed, in nanoseconds, and its size. Zeros for nothing."""
        raise NotImplementedError

    def stored_name(self, directory: str, name: str) -> str:
        """How the folder itself spells an entry, where the file system ignores case."""
        raise NotImplementedError


class Rules:
    """One list of one file, with the folder at which its paths anchor."""

    def __init__(self, compiled: Compiled, root: str, file: str = "") -> None:
        self.names, self.params, self.paths, self.commands = compiled
        self.root, self.file = root, file

    def has(self, text: str) -> bool:
        found = [rule[0] for group in self.commands.values() for rule in group]
        found += [rule[0] for group in self.paths.values() for rule in group]
        found += [rule[0] for group in self.names.values() for rule in group]
        return text in found or text in [rule[0] for rule in self.params]


class PlanningLock:
    """`inspect` holds the exact commands that it admits besides those that only look."""

    def __init__(self, root: str, inspect: list[str], unreadable: bool = False) -> None:
        self.root, self.inspect, self.unreadable = root, inspect, unreadable


class Context:
    """Where a call is made and which rules are in force there."""

    def __init__(self, disk: Disk, cwd: str, root: str, home: str, state: str) -> None:
        self.disk = disk
        self.cwd, self.root, self.home, self.state = cwd, root, home, state
        # Where files need no rule to be read: the session's first folder, if below `root`.
        self.workspace = root
        self.deny: list[Rules] = []
        self.ask: list[Rules] = []
        self.allow: list[Rules] = []
        self.doubt: list[Rules] = []
        # The vendor's own prohibitions. A grant would override them, so they withhold it.
        self.vendor: list[Rules] = []
        # Lists the files that can silence the hooks. Only a call that writes needs them.
        self.hook_files: Callable[[], list[str]] = list
        # Why some rules are missing. When set, whatever is not denied asks.
        self.unloadable = ""
        # Why no grant may be given, whatever the rules say.
        self.no_grants = ""
        self.planning: PlanningLock | None = None


class Call:
    """A tool call, in Claude Code's tool names and parameters."""

    def __init__(self, tool: str, tool_input: dict[str, object]) -> None:
        self.tool, self.input = tool, tool_input

    def text(self, parameter: str) -> str:
        value = self.input.get(parameter)
        return value if isinstance(value, str) else ""


class Part:
    """One piece of a call, and the rule that answered it."""

    def __init__(self, text: str, verdict: str, rule: str = "", note: str = "") -> None:
        self.text, self.verdict, self.rule, self.note = text, verdict, rule, note


class Verdict:
    """The answer. `harmless` marks a call that only looks inside the project."""

    def __init__(self, verdict: str, rule: str, reason: str, harmless: bool = False) -> None:
        self.verdict, self.rule, self.reason, self.harmless = verdict, rule, reason, harmless
        self.parts: list[Part] = []
        self.rules = [rule] if rule else []  # a grant of a compound command may take several


def clipped(text: str, limit: int = 120) -> str:
    """`text` in backticks, short enough for a one-line reason."""
    line = " ".join(text[: limit * 2].split())
    if len(line) <= limit:
        return f"`{line}`"
    # At a space if there is one, since half of a secret would no longer look like one.
    return f"`{line[:limit].rpartition(' ')[0] or line[: limit - 1]}…`"
