"""Which of Devplane's own commands an agent may run: those listed here, and no other."""

from devplane.hookclient.engine.model import clipped
from devplane.hookclient.engine.shell.expand import UNKNOWN
from devplane.hookclient.engine.shell.options import Arguments, program_name

READ_ONLY = (
    *"ls show inbox tail agents audit report check explain init doctor completion".split(),
    *("mcp", "issues", "prs", "rules import", "brief show", "memory list"),
    *("work list", "work show", "work diff", "work export", "work queue", "work compare"),
    *("plan show", "plan diff", "plan export"),
    *("sandbox runs", "sandbox status", "privacy audit", "privacy scan", "service status"),
)
HAVE_DRY_RUN = ("trust", "uninstall", "run", "service")
GROUPS = frozenset(each.split()[0] for each in READ_ONLY if " " in each)
ENTRY_POINTS = ("devplane", "devplane.ops.cli")
FLAGS = ("--force", "--json", "--yes", "-y", "--wait")


def refusal(program: str, arguments: list[str]) -> str:
    """Why the command is a person's, or "". `program` is Devplane or an interpreter."""
    if not program.startswith("devplane"):
        parsed = Arguments(arguments, "-m -c -W -X", in_order=True)
        if module := "".join(parsed.values("-m")[:1]):
            at = next(i for i, each in enumerate(arguments) if each.endswith(module))
            program, arguments = module.casefold(), arguments[at + 1 :]
            if program.startswith("devplane.") and program not in ENTRY_POINTS:
                return f"{clipped(module)} is Devplane's to run, not an agent's"
        elif parsed.operands and not parsed.has("-c"):
            program, arguments = program_name(parsed.operands[0]).casefold(), parsed.operands[1:]
    # A runner takes `devplane@1.0` or `devplane==1.0`.
    if program.replace("=", "@").partition("@")[0] not in ENTRY_POINTS:
        return ""
    parsed = Arguments(arguments)
    words = parsed.operands[: 2 if GROUPS.intersection(parsed.operands[:1]) else 1]
    if _only_reads(words, parsed) or _has_flag(arguments, "-h", "--help"):
        return ""
    if words[0] in HAVE_DRY_RUN and _has_flag(arguments, "--dry-run"):
        return ""
    command = clipped(" ".join(["devplane", *words]).replace(UNKNOWN, "…").replace("……", "…"))
    return f"{command} is not known to be read-only, so it is for a person to run, not an agent"


def _only_reads(words: list[str], parsed: Arguments) -> bool:
    name = " ".join(words)
    if name == "plan export":
        return not parsed.has("-o --output") and UNKNOWN not in "".join(parsed.operands)
    if words[:1] == ["brief"] and words[1:]:  # `brief ID` stands for `brief show ID`
        return name in READ_ONLY or not words[1].removeprefix("w-").strip("0123456789abcdef-")
    return not words or name in GROUPS or name in READ_ONLY


def _has_flag(arguments: list[str], *names: str) -> bool:
    """Only where the option cannot be another's value, as it is in `--reason --help`."""
    for argument in arguments:
        if argument in names:
            return True
        if UNKNOWN in argument or (argument[:1] == "-" and argument not in FLAGS):
            return False
    return False
