"""Rule text to the tuples that the engine matches. Runs only when a rule file changes."""

from devplane.hookclient.engine import misspelt
from devplane.hookclient.engine.model import (
    ALLOW,
    ANY_PROGRAM,
    COMPOUND,
    DOUBT,
    MAX_RULE,
    WHOLE_TOOL,
    Alternatives,
    Compiled,
    PathRule,
    Policy,
    Shape,
)
from devplane.hookclient.engine.pathrules import ABSOLUTE, HOME, PROJECT, RELATIVE
from devplane.hookclient.engine.shell.options import program_name
from devplane.hookclient.engine.shell.shape import shape

RENAMED_TOOLS = {"Task": "Agent", "KillShell": "TaskStop", "KillBash": "TaskStop"}
PATH_TOOL_FOR = {
    "Write": "Edit",
    "MultiEdit": "Edit",
    "NotebookEdit": "Edit",
    "Grep": "Read",
    "Glob": "Read",
    "LS": "Read",
    "NotebookRead": "Read",
}
SHELL_PARAMETERS = "timeout description run_in_background dangerouslyDisableSandbox"
# Where a tool's own syntax also uses colons, only these names start a `param:value` rule.
PARAMETERS = {
    "Bash": SHELL_PARAMETERS,
    "PowerShell": SHELL_PARAMETERS,
    "Monitor": "timeout_ms description persistent",
    "Write": "",
    "Read": "offset limit pages",
    "Edit": "replace_all old_string new_string",
    "Skill": "skill args",
}
# Claude Code ignores a `param:value` rule on these, since the tool's own syntax covers them.
CONTENT_PARAMETERS = {
    "Bash": ("command",),
    "PowerShell": ("command",),
    "Monitor": ("command",),
    "Read": ("file_path",),
    "Edit": ("file_path",),
    "Write": ("file_path", "content"),
    "NotebookEdit": ("notebook_path",),
    "Grep": ("path",),
    "Glob": ("path",),
    "WebFetch": ("url",),
}


class UnworkableRuleError(Exception):
    """A rule that can never match. `better` is the spelling that was probably meant.

    Unless it `is_plain`, that spelling covers what was meant and maybe more.
    """

    def __init__(self, why: str, better: str = "", is_plain: bool = True) -> None:
        super().__init__(f"{why}; write {better}" if better else why)
        self.better, self.is_plain = better, is_plain


def compile_policy(lists: dict[str, list[str]]) -> tuple[Policy, list[tuple[str, int, str]]]:
    """The rules in force, and (list, index, why) for each one that cannot work as written."""
    policy: Policy = {name: ({}, [], {}, {}) for name in (*lists, DOUBT)}
    unworkable = []
    for verdict, texts in lists.items():
        for index, text in enumerate(texts):
            try:
                add_rule(policy[verdict], text, grants=verdict == ALLOW)
            except UnworkableRuleError as error:
                effect = "" if verdict == ALLOW else _salvage(policy, verdict, text)
                unworkable.append((verdict, index, f"{error}{effect}"))
                continue
            for meant in () if verdict == ALLOW else misspelt.other_readings(text):
                _add_mended(policy[verdict], meant)
            if verdict != ALLOW and (wider := misspelt.before_open_set(text)):
                _add_mended(policy[DOUBT], wider, text.strip()[:200])
    return policy, unworkable


def _salvage(policy: Policy, verdict: str, text: str) -> str:
    """Keep what can be kept of a prohibition, and say what that is."""
    tool, _, inner = text.strip().removesuffix(")").partition("(")
    name, colon, value = (part.strip() for part in inner.partition(":"))
    if inner.startswith("!") and tool in ("Read", "Edit", *PATH_TOOL_FOR):
        return ""  # without its exception, a prohibition only covers more
    is_parameter = colon and name.isidentifier() and len(text) <= MAX_RULE
    if is_parameter and tool.startswith("mcp__") and tool.count("__") > 1 and "*" not in tool:
        policy[verdict][1].append((text, tool, name, value))
        return ". Until then it is enforced on that parameter"
    if meant := _add_mended(policy[verdict], text):
        return f". Until then it is enforced as {meant}"
    label = text.strip()[:200]
    if not _add_mended(policy[DOUBT], text, label):
        for widest in misspelt.widest_readings(text):
            add_rule(policy[DOUBT], widest, False, label)
    return ". Until it is corrected, the grants that it could have covered ask"


def _add_mended(into: Compiled, text: str, label: str = "") -> str:
    """The spelling that was added, or "". With a `label`, it need not be plainly what was meant."""
    for _ in range(4):  # one mistake can hide another
        try:
            add_rule(into, text, False, label)
        except UnworkableRuleError as error:
            if not error.better or not (label or error.is_plain):
                break
            text = error.better
            continue
        for meant in misspelt.other_readings(text):
            _add_mended(into, meant, label)
        return text
    return ""


def split_rule(text: str) -> tuple[str, str | None]:
    """The tool, and what stands in the brackets."""
    text = text.strip()
    if len(text) > MAX_RULE:
        raise UnworkableRuleError(f"it is longer than {MAX_RULE:,} characters")
    tool, bracket, rest = text.partition("(")
    if not tool.strip():
        raise UnworkableRuleError("it names no tool, as the Bash in Bash(ls *)")
    if bracket and not rest.endswith(")"):
        better = f"{text})" if rest.count(")") <= rest.count("(") else ""
        better = text.rstrip(",; ") if text.rstrip(",; ").endswith(")") else better
        raise UnworkableRuleError("it does not end with a closing bracket", better)
    if tool != tool.strip():
        raise UnworkableRuleError("a space stands before the bracket", f"{tool.strip()}({rest}")
    if tool[0] in ".:" or not all(char.isalnum() or char in "_-*.:" for char in tool):
        raise UnworkableRuleError("a rule is one tool name, with any pattern in brackets after it")
    if bracket and not rest[:-1].strip():
        raise UnworkableRuleError("its brackets are empty", tool, is_plain=False)
    return RENAMED_TOOLS.get(tool, tool), rest[:-1] if bracket else None


def add_rule(into: Compiled, text: str, grants: bool, label: str = "") -> None:
    """A verdict names the rule by its `label`, if it has one."""
    names, params, paths, commands = into
    tool, inner = split_rule(text)
    text = label or text
    if inner is not None and tool.startswith("mcp__"):
        raise UnworkableRuleError("an MCP rule takes no brackets", tool, is_plain=False)
    if inner is not None and "*" in tool:
        raise UnworkableRuleError("a tool name with a wildcard takes no brackets")
    if inner is None or (inner == "*" and not (grants and tool in ("Read", "Edit"))):
        names.setdefault(WHOLE_TOOL, []).append((text, _tool_pattern(tool, grants)))
        return
    parameter = _parameter(tool, inner)
    if parameter and not grants:
        params.append((text, tool, *parameter))
    if tool == "Bash" and (not parameter or inner.endswith(":*")):
        key, alternatives, form = _command_rule(inner, grants)
        commands.setdefault(key, []).append((text, alternatives, form))
    elif parameter:
        if grants:
            raise UnworkableRuleError("a parameter rule can deny or ask, but cannot grant")
    elif inner == "*":  # as a grant, this covers the one tool, and only inside the project
        names.setdefault(tool, []).append((text, inner))
    elif tool in ("Read", "Edit"):
        forms = [inner]
        if not (grants or inner.isascii() or inner[0] == "!"):
            from unicodedata import normalize  # macOS opens one file under either spelling

            forms += [normalize("NFC", inner), normalize("NFD", inner)]
        for spelling in dict.fromkeys(forms):
            paths.setdefault(tool, []).append(path_rule(text, tool, spelling, grants))
    else:
        pattern = _name_pattern(tool, inner)
        names.setdefault(tool, []).append((text, pattern))


def _tool_pattern(tool: str, grants: bool) -> str:
    server, separator, name = tool.removeprefix("mcp__").partition("__")
    is_mcp = tool.startswith("mcp__")
    if grants and "*" in (server if is_mcp else tool):
        raise UnworkableRuleError(
            "a grant must name its tool, or at least its MCP server as in mcp__github__*"
        )
    if is_mcp and separator and not name:
        raise UnworkableRuleError("it names no tool of the server", f"mcp__{server}")
    return f"{tool}__*" if is_mcp and not separator and not tool.endswith("*") else tool


def _parameter(tool: str, inner: str) -> tuple[str, str] | None:
    name, colon, value = (part.strip() for part in inner.partition(":"))
    if not colon or not name.isidentifier() or (tool == "WebFetch" and name != "prompt"):
        return None
    # Bash(command:*) is an ordinary prefix rule for the shell's `command`.
    if name in CONTENT_PARAMETERS.get(tool, ()) and (tool, value) != ("Bash", "*"):
        plain = "Bash" if tool == "Monitor" else PATH_TOOL_FOR.get(tool, tool)
        better = "" if name == "content" else f"{plain}({value})"
        raise UnworkableRuleError(f"{name}: cannot be matched as a parameter", better)
    if tool in PARAMETERS and name not in PARAMETERS[tool].split():
        return None
    if misspelt.is_no_tool(tool):  # `Bahs(curl:*)` is a command's prefix
        return None
    return name, value


def _name_pattern(tool: str, inner: str) -> str:
    if tool in PATH_TOOL_FOR:
        raise UnworkableRuleError(
            f"{tool} takes no path: Edit rules govern every tool that writes, and Read rules "
            "every tool that reads",
            f"{PATH_TOOL_FOR[tool]}({inner})",
        )
    if tool == "Monitor":
        raise UnworkableRuleError("Bash rules govern Monitor's commands", f"Bash({inner})")
    if tool == "WebFetch":
        return _domain(inner)
    if tool == "Agent" and "*" in inner:
        raise UnworkableRuleError(
            "an agent's name takes no wildcard", f"Agent(subagent_type:{inner})"
        )
    if tool == "Skill":
        name = inner.removeprefix("/")
        stem = name[:-2] if name.endswith((" *", ":*")) else name
        if "*" in stem:
            better = f"Skill({stem[:-1]} *)" if stem.index("*") == len(stem) - 1 else ""
            raise UnworkableRuleError("a skill's wildcard must be a final ` *`", better)
        return stem if stem == name else stem + "*"
    if tool not in ("Agent", "PowerShell"):
        meant = misspelt.nearest_tool(tool)
        if meant not in ("", tool):
            is_case = meant.lower() == tool.lower()
            why = "tool names are case-sensitive" if is_case else f"there is no tool {tool}"
            raise UnworkableRuleError(why, f"{meant}({inner})")
        raise UnworkableRuleError(f"{tool} takes no pattern, only {tool}(parameter:value)")
    return inner.strip()


def _domain(inner: str) -> str:
    written = inner.removeprefix("domain:")
    address = written.strip().removeprefix("url:").rpartition("://")[2].partition("/")[0]
    host = address if address.startswith("[") and address.endswith("]") else address.split(":")[0]
    if inner != f"domain:{host}" or not host:
        better = f"WebFetch(domain:{host})" if host else ""
        is_whole_host = written.strip().rstrip("/*").endswith(host)
        why = "WebFetch matches a host name alone, after domain:"
        raise UnworkableRuleError(why, better, is_whole_host)
    return host.lower().rstrip(".")


def path_rule(text: str, tool: str, inner: str, grants: bool) -> PathRule:
    negated = inner.startswith("!")
    path = inner.removeprefix("!").strip()
    anchor = next(each for each in (ABSOLUTE, HOME, PROJECT, RELATIVE) if path.startswith(each))
    if negated and (anchor != RELATIVE or path.startswith("./")):
        raise UnworkableRuleError("! only works before a path with no /, ./, ~/ or // in front")
    if path.startswith(("$HOME/", "${HOME}/")):
        raise UnworkableRuleError(
            "variables are not expanded", f"{tool}(~/{path.split('/', 1)[1]})"
        )
    path = path[len(anchor) :]
    if ".." in path.split("/"):
        raise UnworkableRuleError(".. is never matched; start from ~/ or //, the root of the disk")
    whole_folder = path.endswith("/**")
    path = path.removesuffix("/**")
    names = [name.lower() for name in path.split("/") if name not in ("", ".")]
    # One name alone matches at any depth. Claude Code pins `name/**` to the top for a grant only.
    floats = anchor == RELATIVE and len(names) == 1 and not (whole_folder and grants)
    if names[-1:] == ["**"]:
        names.append("*")
    elif floats:
        names.insert(0, "**")
    return text, anchor, tuple(names or ("**", "*")), negated, path.endswith("/") and bool(names)


def _command_rule(inner: str, grants: bool) -> tuple[str, Alternatives, Shape | None]:
    pattern = inner.replace("\\(", "(").replace("\\)", ")")
    if pattern.endswith(":*"):
        prefix = pattern[:-2]
        if not prefix.strip():
            raise UnworkableRuleError("nothing stands before :*", "Bash", is_plain=False)
        if prefix != prefix.rstrip():
            # After a wildcard, as in `git push * :*`, the colon is meant as text.
            better = f"Bash({pattern}*)" if "*" in prefix else f"Bash({prefix.strip()} *)"
            raise UnworkableRuleError("a space stands before :*", better)
        prefix = " ".join(prefix.split())
        alternatives: Alternatives = ((prefix,), (prefix + " ", ""))
        words = None if "*" in prefix else [*prefix.split(), "*"]
    else:
        pieces = _split_at_wildcards(" ".join(pattern.split()))
        exact = pattern.strip() if grants else " ".join(pattern.split())
        alternatives = (pieces,) if len(pieces) > 1 else ((exact,),)
        if len(pieces) == 2 and pieces[0].endswith(" ") and not pieces[1]:
            alternatives += ((pieces[0][:-1],),)
        words = pattern.split()
    head = alternatives[0][0]
    first = head.split()[0] if " " in head or len(alternatives[0]) == 1 else ""
    quoted = any(char in pattern for char in "'\"\\")
    bare = _outside_quotes(pattern)
    if any(operator in bare for operator in ("|", "&&", ";")) or bare.rstrip().endswith("&"):
        return COMPOUND, alternatives, None
    if not first or any(char in first for char in "='\"\\(;|&"):
        return ANY_PROGRAM, alternatives, None
    program = program_name(first).lower()
    plain = words and not grants and not quoted and not any(char in pattern for char in "<>$")
    return program, alternatives, _shape(program, words[1:]) if words and plain else None


def _outside_quotes(pattern: str) -> str:
    kept, quote, chars = [], "", iter(pattern)
    for char in chars:
        if char == "\\" and quote != "'":
            next(chars, "")
        elif char in "'\"" and quote in ("", char):
            quote = "" if quote else char
        elif not quote:
            kept.append(char)
    return "".join(kept)


def _split_at_wildcards(pattern: str) -> tuple[str, ...]:
    guarded = pattern.replace("\0", "").replace("\\\\", "\0b").replace("\\*", "\0s")
    return tuple(piece.replace("\0s", "*").replace("\0b", "\\") for piece in guarded.split("*"))


def _shape(program: str, words: list[str]) -> Shape | None:
    wild = any("*" in word for word in words)
    last = words[-1] if words else ""
    open_ended = last == "*" or (last.startswith("-") and last.endswith("*"))
    if open_ended:
        words = [*words[:-1], last[:-1]] if last != "*" else words[:-1]
    flags, readings = shape(program, words)
    flags = {flag for flag in flags if not flag.endswith("=*")}
    # In `--env=prod*` the star extends the value, which a set of flags cannot say.
    if any("*" in flag for flag in flags) or (open_ended and "=" in last[:-2]):
        return None
    pieces = tuple(" ".join(readings[0]).split("*"))
    if not open_ended:
        return tuple(sorted(flags)), (pieces,), wild
    more = (*pieces[:-1], pieces[-1] + " ", "") if readings[0] else ("", "")
    return tuple(sorted(flags)), (pieces, more), wild
