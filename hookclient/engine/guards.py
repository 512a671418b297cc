"""Built-in guards: an agent must not reach Devplane's own state, or act as the person."""

from devplane.hookclient.engine.accesses import Access
from devplane.hookclient.engine.model import ASK, DENY, Context, Verdict, clipped
from devplane.hookclient.engine.paths import Resolver, basename, inside, join, normalise
from devplane.hookclient.engine.shell.options import Arguments
from devplane.hookclient.engine.shell.shape import INTERPRETERS
from devplane.hookclient.engine.touch import WRITE

STATE_GUARD = "builtin:devplane-state"
COMMAND_GUARD = "builtin:person-only"
RULES_GUARD = "builtin:rules-file"
HOOKS_GUARD = "builtin:installed-hooks"

PERSON_ONLY = (
    ["trust"],
    ["decide"],
    ["disconnect"],
    ["uninstall"],
    ["open"],
    ["work", "approve"],
    ["work", "apply"],
    ["plan", "approve"],
    ["plan", "end"],
)
# A person may well want these of an agent, but they spend money, interrupt work or hide it.
PERSON_AGREES = (
    ["stop"],
    ["service", "install"],
    ["service", "uninstall"],
    ["snooze"],
    ["plan", "edit"],
    ["plan", "answer"],
    ["plan", "revise"],
    ["plan", "critique"],
    ["work", "finish"],
    ["work", "restore"],
    ["work", "retry"],
    ["work", "resume"],
    ["work", "cancel"],
    ["work", "handoff"],
    ["dismiss"],
    # These speak to an agent in the person's voice.
    ["say"],
    ["memory", "add"],
    ["memory", "correct"],
    ["memory", "forget"],
    ["brief", "feedback"],
)


def guard_state(accesses: list[Access], context: Context, disk: Resolver) -> Verdict | None:
    folders = {context.state.lower(), disk.real(context.state).lower()}
    for each in accesses:
        for path in disk.spellings(each.path):
            if any(inside(path.lower(), folder) for folder in folders):
                reason = f"it {each.access} {clipped(path)}, and Devplane's state is not for agents"
                return Verdict(DENY, STATE_GUARD, reason)
    return None


def guard_command(
    program: str, arguments: list[str], code: str, context: Context
) -> Verdict | None:
    """`code` is what the program is given on standard input."""
    if program.startswith(INTERPRETERS):
        text = " ".join([*arguments, code])
        from_home = context.state.removeprefix(context.home).lstrip("/")
        if f"{context.state}/" in text or f"~/{from_home}/" in text or ".devplane/token" in text:
            return Verdict(DENY, STATE_GUARD, "it names Devplane's state, which is not for agents")
        module = Arguments(arguments, "-m -c -W -X", in_order=True).values("-m")
        if module and module[0].partition(".")[0] == "devplane":
            at = next(i for i, each in enumerate(arguments) if each.endswith(module[0]))
            program, arguments = "devplane", arguments[at + 1 :]
    if program != "devplane":
        return None
    parsed = Arguments(arguments)
    is_dry_run = parsed.operands[:1] in (["trust"], ["service"]) and parsed.has("--dry-run")
    if is_dry_run or _asks_for_help(arguments):
        return None
    for words in PERSON_ONLY:
        if parsed.operands[: len(words)] == words:
            reason = f"`devplane {' '.join(words)}` is for a person to run, not an agent"
            return Verdict(DENY, COMMAND_GUARD, reason)
    if parsed.operands[:2] == ["work", "finish"] and parsed.has("--force"):
        reason = "`devplane work finish --force` discards work, so it is for a person to run"
        return Verdict(DENY, COMMAND_GUARD, reason)
    for words in PERSON_AGREES:
        if parsed.operands[: len(words)] == words:
            reason = f"`devplane {' '.join(words)}` needs a person's agreement"
            return Verdict(ASK, COMMAND_GUARD, reason)
    return None


def _asks_for_help(arguments: list[str]) -> bool:
    """Only where the option cannot be another's value, as it is in `--reason --help`."""
    for argument in arguments:
        if argument in ("-h", "--help"):
            return True
        if argument[:1] == "-" and argument not in ("--force", "--json", "--yes", "--wait"):
            return False
    return False


def guard_edits(accesses: list[Access], context: Context, disk: Resolver) -> Verdict | None:
    written = [each for each in accesses if each.access == WRITE]
    if not written:
        return None
    hooks = {name.lower() for path in context.hook_files() for name in (path, disk.real(path))}
    rules_file = disk.real(join(context.root, "devplane.toml")).lower()
    for each in written:
        for path in map(str.lower, disk.spellings(each.path)):
            if basename(path) == "devplane.toml" or path == rules_file:
                reason = "it changes devplane.toml, which holds the rules for this very call"
                return Verdict(ASK, RULES_GUARD, reason)
            holds_hook = each.tree and any(hook.rpartition("/")[0] == path for hook in hooks)
            if holds_hook or any(inside(path, hook) for hook in hooks):
                shown = clipped(normalise(each.path))
                return Verdict(ASK, HOOKS_GUARD, f"it changes {shown}, which can silence the hooks")
    return None
