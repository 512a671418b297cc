"""Rules that work, but probably not as their author meant."""

import difflib
import re
import unicodedata
from collections.abc import Iterator

from devplane.hookclient.engine.compile import UnworkableRuleError, add_rule, split_rule
from devplane.hookclient.engine.misspelt import before_open_set
from devplane.hookclient.engine.model import ALLOW, ASK, DENY
from devplane.hookclient.engine.shell.wrappers import SHELLS
from devplane.hookclient.engine.wildcard import match_stars
from devplane.schemas.config import RULE_KEYS

KNOWN_TOOLS = (
    "Agent AskUserQuestion Bash BashOutput CronCreate CronDelete CronList Edit EnterPlanMode "
    "EnterWorktree ExitPlanMode ExitWorktree Glob Grep ListMcpResourcesTool LSP Monitor "
    "NotebookEdit PowerShell PushNotification Read ReadMcpResourceTool RemoteTrigger "
    "ScheduleWakeup SendMessage Skill TaskCreate TaskGet TaskList TaskOutput TaskStop TaskUpdate "
    "TodoWrite ToolSearch WebFetch WebSearch Workflow Write"
).split()
RUNS_ANYTHING = {
    *SHELLS,
    *"python node nodejs deno bun ruby perl php lua awk npx bunx uvx pnpx sudo doas env "
    "xargs ssh make docker git npm pnpm yarn uv pip cargo go".split(),
    *("uv run", "poetry run", "pipx run", "bundle exec", "npm exec", "pnpm exec", "pnpm dlx"),
    *("yarn dlx", "docker run", "docker exec", "devbox run", "direnv exec", "mise exec"),
    *("python -c", "python -m", "node -e", "bash -c", "sh -c"),
    *("git -c", "git config"),
}
RUNNERS = (["uv", "run"], ["poetry", "run"], ["env"], ["sudo"], ["xargs"])
SYSTEM_FOLDERS = "Users home etc tmp var usr opt root mnt private Volumes srv dev proc".split()

Finding = tuple[str, int, str]  # list, index, what to say

# A dash that starts a word, or a curly quote other than an apostrophe.
TYPOGRAPHIC = re.compile(r"(?<!\S)[\u2010-\u2015\u2212](?=\w)|[\u2018\u201c\u201d]")


def _normal(text: str) -> tuple[str, str | None]:
    tool, inner = split_rule(text)
    if inner and tool == "Bash" and inner.endswith(":*"):
        inner = inner[:-2] + " *"
    return tool, None if inner == "*" else inner and inner.strip()


def working(lists: dict[str, list[str]]) -> Iterator[tuple[str, int, str]]:
    for verdict, texts in lists.items():
        for index, text in enumerate(texts):
            try:
                add_rule(({}, [], {}, {}), text, grants=verdict == ALLOW)
            except UnworkableRuleError:
                continue
            yield verdict, index, text


def plainly(command: str) -> str:
    """Less its runner, and its program's folder and version: `uv run bin/python3 a` is python a."""
    words = command.split()
    while words:
        words[0] = words[0].rpartition("/")[2].rstrip("0123456789.")
        runner = next((each for each in RUNNERS if words[: len(each)] == each != words), None)
        if runner is None:
            break
        del words[: len(runner)]
    return " ".join(words)


def too_wide(text: str) -> str:
    """Why a grant allows more than it seems to, or ""."""
    tool, inner = _normal(text)
    if inner is None:
        everything = {
            "Bash": "every command",
            "Monitor": "every command",
            "PowerShell": "every command",
            "Edit": "editing files anywhere on the disk",
            "Write": "writing files anywhere on the disk",
        }
        return f"grants {everything[tool]}" if tool in everything else ""
    if tool == "Edit" and inner.rstrip("*") in ("//", "~/"):
        return "grants writing far outside the project, to shell and SSH files too"
    if tool != "Bash" or "*" not in inner:
        return ""
    head, _, tail = inner.partition("*")
    if not head.strip():
        return "starts with a wildcard, so it grants any program"
    if tail.strip(" *") and len(head.split()) == 1 and head.endswith(" "):
        return (
            f"has a wildcard before the subcommand, so it grants every {head.strip()} command "
            "that ends alike"
        )
    if plainly(head) in RUNS_ANYTHING and not tail:
        return f"grants any code at all, since {head.strip()} can be told to run anything"
    return ""


def _covers(outer: str, inner: str) -> bool:
    """Whether every call that `inner` matches is certainly matched by `outer`."""
    (tool, wide), (other_tool, narrow) = _normal(outer), _normal(inner)
    if wide is None:
        server = tool.startswith("mcp__") and other_tool.startswith(f"{tool}__")
        path_rule = narrow is not None and other_tool in ("Read", "Edit")
        return server or (match_stars(tool, other_tool) and not path_rule)
    if tool != other_tool or narrow is None or narrow.startswith("!"):
        return False
    if tool == "Bash":
        return match_stars(wide, narrow) or (wide.count("*") == 1 and wide == f"{narrow} *")
    below = tool in ("Read", "Edit") and wide.endswith("/**") and narrow.startswith(wide[:-2])
    return wide == narrow or below


def warnings(lists: dict[str, list[str]]) -> list[Finding]:
    rules = list(working(lists))
    stronger = {DENY: (), ASK: (DENY,), ALLOW: (DENY, ASK)}
    found = []
    for verdict, index, text in rules:
        notes = [_oddity(verdict, text, lists[verdict]), too_wide(text) if verdict == ALLOW else ""]
        for other_verdict, _, other in rules:
            if other_verdict in stronger[verdict] and _covers(other, text):
                notes.append(
                    f"never takes effect: {other} in {RULE_KEYS[other_verdict]} comes first"
                )
                break
        if text in lists[verdict][:index]:
            notes.append("is listed twice")
        found += [
            (verdict, index, f"{text} in {RULE_KEYS[verdict]} {note}") for note in notes if note
        ]
    return found


def _slip(tool: str, inner: str) -> str:
    """What pasting or another tool's syntax leaves in a rule, which then matches nothing."""
    for char in inner:
        if unicodedata.category(char) == "Cf":
            return f"holds the invisible character U+{ord(char):04X}; type the rule again"
    if pasted := TYPOGRAPHIC.search(inner):
        return f"takes {pasted[0]} literally; type plain hyphens and quotes"
    if re.search(r"\)\s*,?\s*(Bash|Read|Edit|Write|WebFetch)\(", inner):
        return "holds two rules; give each its own entry in the list"
    if inner[0] in "'\"" and inner[-1] == inner[0] and inner.count(inner[0]) == 2:
        return f"takes its quotes literally; write {tool}({inner[1:-1]})"
    if tool == "Bash":
        return "takes :* as a wildcard only at its end" if re.match(r"\S+:\* ", inner) else ""
    if before_open_set(f"{tool}({inner})"):
        return "has a [ that is never closed; close it, or write \\[ for the character itself"
    if ", " in inner and "{" not in inner:
        return "takes its comma literally; write one rule for each path"
    if re.search(r"\\[\w.*]", inner):
        return "takes \\ as an escape; separate folders with /"
    return ""


def _oddity(verdict: str, text: str, siblings: list[str]) -> str:
    tool, inner = _normal(text)
    if tool not in KNOWN_TOOLS and "*" not in tool and not tool.startswith("mcp__"):
        names = {name.lower(): name for name in KNOWN_TOOLS}
        near = difflib.get_close_matches(tool.lower(), names, n=1)
        return "names no tool that Devplane knows" + (
            f"; did you mean {names[near[0]]}?" if near else ""
        )
    if inner is None:
        if tool == "Edit" and "Write" not in siblings:
            return "covers the Edit tool only, not Write; Edit(**) covers both"
        if verdict == ALLOW and tool in ("AskUserQuestion", "ExitPlanMode"):
            return "has no effect: only the person answers that"
        return ""
    if tool in ("Bash", "Read", "Edit") and (slip := _slip(tool, inner)):
        return slip
    if tool in ("Read", "Edit"):
        if inner[:1] == "/" and inner.split("/")[1] in SYSTEM_FOLDERS:
            return (
                "starts at the project, not at the root of the disk; for that write "
                f"{tool}(/{inner})"
            )
        if "{" in inner and "," in inner:
            return "takes its braces literally; write one rule for each alternative"
        if inner.endswith(":*"):
            return f"takes :* literally; for a folder write {tool}({inner[:-2]}/**)"
    if tool == "Bash" and text.strip().endswith(":*)") and "*" in inner[:-1]:
        return f"takes its earlier * literally because it ends in :*; write Bash({inner})"
    compound = tool == "Bash" and any(operator in inner for operator in (" | ", "&&", "; "))
    if (
        verdict == ALLOW
        and compound
        and "*" in inner
        and not any(quote in inner for quote in "'\"")
    ):
        return "spans several commands, and a wildcard grants one at a time; write a rule for each"
    return ""
