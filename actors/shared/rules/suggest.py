"""Narrow grants that would have spared a prompt."""

from collections import Counter

from devplane.actors.shared.driven.verdict import Terms, driven_verdict
from devplane.actors.shared.rules.lint import too_wide
from devplane.actors.shared.rules.proposing import rule_for
from devplane.hookclient.engine.compile import compile_policy
from devplane.hookclient.engine.decide import decide
from devplane.hookclient.engine.model import ALLOW, NONE, Call, Context, Rules, Verdict
from devplane.hookclient.engine.paths import inside, join, normalise, parent
from devplane.hookclient.engine.subjects import FILE_TOOLS
from devplane.hookclient.engine.touch import WRITE
from devplane.hookclient.engine.web import host_of
from devplane.hookclient.secrets import redact


def answer(call: Call, context: Context, terms: Terms | None) -> Verdict:
    """The hook's, or with `terms` that of driven work."""
    return driven_verdict(call, context, terms) if terms else decide(call, context)


def grants_for(
    call: Call, verdict: Verdict, context: Context, terms: Terms | None
) -> frozenset[str]:
    """Rules that together would grant the call, as the engine confirms. Empty if none is safe."""
    rules = _candidates(call, verdict, context)
    return frozenset() if any(map(holds_secret, rules)) else confirmed(rules, call, context, terms)


def holds_secret(rule: str) -> bool:
    """Or only what the log kept of one, or of a long call."""
    return "[redacted" in redact(rule) or "…" in rule


def confirmed(
    rules: list[str], call: Call, context: Context, terms: Terms | None
) -> frozenset[str]:
    compiled, unworkable = compile_policy({ALLOW: rules})
    if not rules or not all(rules) or unworkable or any(map(too_wide, rules)):
        return frozenset()
    context.allow.append(Rules(compiled[ALLOW], context.root))
    try:
        return frozenset(rules if answer(call, context, terms).verdict == ALLOW else ())
    finally:
        context.allow.pop()


def _candidates(call: Call, verdict: Verdict, context: Context) -> list[str]:
    if call.tool in ("Bash", "Monitor"):
        return [rule_for(part.text) for part in verdict.parts if part.verdict == NONE]
    if call.tool in FILE_TOOLS:
        parameter, access = FILE_TOOLS[call.tool]
        return [
            _for_path(
                "Edit" if access == WRITE else "Read",
                join(context.cwd, call.text(parameter)),
                context,
            )
        ]
    return named_grants(call)


def named_grants(call: Call) -> list[str]:
    """None for a name with a star, which a rule would read as a wildcard."""
    return [rule for rule in _by_name(call) if "*" not in rule]


def _by_name(call: Call) -> list[str]:
    if call.tool == "Agent":
        return [f"Agent({call.text('subagent_type') or 'general-purpose'})"]
    if call.tool == "WebFetch":
        return [f"WebFetch(domain:{host_of(call.text('url'))[0]})"]
    if call.tool == "Skill":
        return [f"Skill({call.text('skill')})"]
    return [call.tool] if call.tool.startswith("mcp__") or call.tool == "WebSearch" else []


def in_project(path: str, context: Context) -> bool:
    """A session may start in the home folder, or above it, and that is no project."""
    return inside(path, context.root) and not inside(context.home, context.root)


def _for_path(tool: str, path: str, context: Context) -> str:
    path = normalise(path)
    if any(char in path for char in "*?[]\\\n"):
        return ""
    if in_project(path, context):
        if path == context.root:  # a search of the whole project
            return "Read(/**)" if tool == "Read" else ""
        first, below, _ = path.removeprefix(context.root + "/").partition("/")
        return f"{tool}(/{first}/**)" if below else f"{tool}(/{first})"
    # Outside the project, only ordinary folders are offered, and only for reading.
    folder = parent(path)
    if tool == "Edit" or "/." in path or folder.count("/") < 2 or inside(context.home, folder):
        return ""
    return (
        f"Read(~{folder.removeprefix(context.home)}/**)"
        if inside(folder, context.home)
        else f"Read(/{folder}/**)"
    )


def best(needs: Counter[frozenset[str]], most: int) -> list[tuple[list[str], int]]:
    """Greedily, the rules that remove the most prompts for each rule added."""
    chosen, left = [], Counter(needs)
    while left and most > 0:
        options = [rules for rules, _ in left.most_common(200) if len(rules) <= most]
        gains = {rules: sum(n for each, n in left.items() if each <= rules) for rules in options}
        if not gains:
            break
        rules = max(gains, key=lambda each: (gains[each] / len(each), sorted(each)))
        chosen.append((sorted(rules), gains[rules]))
        remaining: Counter[frozenset[str]] = Counter()
        for each, number in left.items():
            if each - rules:
                remaining[each - rules] += number
        left, most = remaining, most - len(rules)
    return chosen
