"""What a prohibition that was written wrongly was meant to cover. Part of the compiler."""

from devplane.hookclient.engine.touch import alternatives

TOOLS = (
    "Bash Read Edit Write WebFetch WebSearch Agent Task Skill PowerShell Monitor Grep Glob LS LSP "
    "MultiEdit NotebookEdit NotebookRead TodoWrite ToolSearch"
).split()
READS = ("Read", "Grep", "Glob", "LS", "LSP", "NotebookRead")
EDITS = ("Edit", "Write", "MultiEdit", "NotebookEdit")
OTHERS_SHELLS = ("shell", "sh", "terminal", "command", "exec", "run_shell_command", "shelltool")
# What a word processor or a web page leaves in pasted text.
PASTED = str.maketrans(
    {
        **dict.fromkeys("\u00ad\u200b\u200c\u200d\u200e\u200f\u2060\ufeff", ""),
        **dict.fromkeys("\u2010\u2011\u2012\u2013\u2212", "-"),
        **dict.fromkeys("\u2014\u2015", "--"),
        **dict.fromkeys("\u2018\u2019", "'"),
        **dict.fromkeys("\u201c\u201d", '"'),
    }
)


def nearest_tool(name: str) -> str:
    """The tool that is at most one slip of the fingers away, or ""."""
    same = [tool for tool in TOOLS if tool.lower() == name.lower()]
    near = same or [t for t in TOOLS if len(t) > 3 and _is_one_slip(t.lower(), name.lower())]
    return near[0] if len(near) == 1 else ""


def is_no_tool(name: str) -> bool:
    """Any other name that is not known here may be that of a newer tool."""
    return nearest_tool(name) not in ("", name) or name.lower() in OTHERS_SHELLS


def _is_one_slip(right: str, typed: str) -> bool:
    """A letter changed, added or left out, or two swapped."""
    pairs = zip(right, typed, strict=False)
    at = next((at for at, (a, b) in enumerate(pairs) if a != b), min(len(right), len(typed)))
    right, typed = right[at:], typed[at:]
    swapped = typed[:2][::-1] + typed[2:]
    return right[1:] in (typed[1:], typed) or right in (typed[1:], swapped)


def other_readings(text: str) -> list[str]:
    """For a rule that is valid, but that as written matches next to nothing."""
    text = text.strip()
    tool, bracket, inner = text.removesuffix(")").partition("(")
    if not bracket:
        meant = nearest_tool(tool)
        return [meant] if meant != tool and meant.lower() == tool.lower() else []
    if (cleaned := text.translate(PASTED)) != text:
        return [cleaned]
    if rules := _several_rules(text):
        return rules
    if tool not in ("Read", "Edit", "Bash") or inner.startswith("!"):
        return []
    inner = inner.strip()
    meanings = _commands(inner) if tool == "Bash" else _paths(inner)
    return [f"{tool}({each})" for each in meanings if each and each != inner]


def _commands(inner: str) -> list[str]:
    """As in `"git push *"` and `git:* push`."""
    if inner[0] in "'\"" and inner[-1] == inner[0] and inner.count(inner[0]) == 2:
        return [inner[1:-1]]
    program, mark, rest = inner.partition(":* ")
    return [f"{program} {rest}", f"{program} * {rest}"] if mark and " " not in program else []


def before_open_set(text: str) -> str:
    """For `Read(a/[bc.pem)`, which names one odd file, the rule for all that it may have meant."""
    tool, _, inner = text.strip().removesuffix(")").partition("(")
    at = inner.find("[", inner.rfind("]") + 1)
    if tool not in ("Read", "Edit") or at < 0 or inner[0] == "!" or inner[:at].endswith("\\"):
        return ""
    return f"{tool}({inner[:at]}*)"


def _several_rules(text: str) -> list[str]:
    """As in `Bash(a), Bash(b)`."""
    rules = [""]
    for piece in text.split(")")[:-1]:
        tool, bracket, _ = piece.lstrip(", ").partition("(")
        if bracket and tool in TOOLS and rules[-1]:
            rules.append(piece.lstrip(", ") + ")")
        else:
            rules[-1] += piece + ")"
    return rules if rules[1:] else []


def _paths(inner: str) -> list[str]:
    if "{" in inner and "," in inner and "}" in inner:
        return alternatives(inner)
    if ", " in inner:
        return [each.strip() for each in inner.split(", ")]
    if inner[0] in "'\"" and inner[-1] == inner[0]:
        return [inner[1:-1]]
    if inner.endswith(":*"):
        return [inner[:-2].rstrip("/") + "/**", inner[:-2]]
    if "\\" not in inner and any(e[:1] == "[" and "]" in e for e in inner.split("/")):
        return [inner.replace("[", "\\[")]  # web frameworks name routes so: `app/[id]/page.tsx`
    head, *rest = inner.split("\\")
    is_windows = all(each[:1].isalnum() or each[:1] == "." or each[:2] == "**" for each in rest)
    return ["/".join([head, *rest])] if is_windows else []


def widest_readings(text: str) -> list[str]:
    """Valid rules that between them cover whatever a rule with no plain meaning could have."""
    name, bracket, inner = text.strip().removesuffix(")").partition("(")
    tool = nearest_tool(name.strip()) if bracket and ")" not in inner else ""
    if tool in (*READS, *EDITS):
        names = inner.strip().split("/")
        below = names[len(names) - names[::-1].index("..") :] if ".." in names else []
        path = "/".join(["//**", *below])[:1000] if len(text) < 1000 else "//**"
        return [f"Edit({path})", *([f"Read({path})"] if tool in READS else [])]
    if bracket and "*" in name and name.replace("*", "_").replace("-", "_").isidentifier():
        return [name[:200].removesuffix("__") + "*"]
    return ["Bash" if tool == "Monitor" else tool or "*"]
