"""Built-in guards: an agent must not reach Devplane's own state, or act as the person."""

from devplane.hookclient.engine.accesses import Access
from devplane.hookclient.engine.model import ASK, DENY, Context, Verdict, clipped
from devplane.hookclient.engine.paths import Resolver, basename, inside, join, normalise
from devplane.hookclient.engine.shell.shape import INTERPRETERS
from devplane.hookclient.engine.touch import WRITE

STATE_GUARD = "builtin:devplane-state"
COMMAND_GUARD = "builtin:person-only"
RULES_GUARD = "builtin:rules-file"
HOOKS_GUARD = "builtin:installed-hooks"


def guard_state(accesses: list[Access], context: Context, disk: Resolver) -> Verdict | None:
    folders = {context.state.casefold(), disk.real(context.state).casefold()}
    for each in accesses:
        for path in disk.spellings(each.path):
            if any(inside(path.casefold(), folder) for folder in folders):
                reason = f"it {each.access} {clipped(path)}, and Devplane's state is not for agents"
                return Verdict(DENY, STATE_GUARD, reason)
    return None


def guard_command(
    program: str, arguments: list[str], code: str, context: Context
) -> Verdict | None:
    """`code` is what the program is given on standard input."""
    if not program.startswith((*INTERPRETERS, "devplane")):
        return None
    text = " ".join([*arguments, code]).casefold()
    from_home = context.state.removeprefix(context.home).lstrip("/")
    names = (f"{context.state}/", f"~/{from_home}/", ".devplane/token")
    if program.startswith(INTERPRETERS) and any(name.casefold() in text for name in names):
        return Verdict(DENY, STATE_GUARD, "it names Devplane's state, which is not for agents")
    if "devplane" not in program + text:
        return None
    from devplane.hookclient.engine.owncommands import refusal

    why = refusal(program, arguments)
    return Verdict(DENY, COMMAND_GUARD, why) if why else None


def guard_edits(accesses: list[Access], context: Context, disk: Resolver) -> Verdict | None:
    written = [each for each in accesses if each.access == WRITE]
    if not written:
        return None
    hooks = {name.casefold() for path in context.hook_files() for name in (path, disk.real(path))}
    rules_file = disk.real(join(context.root, "devplane.toml")).casefold()
    for each in written:
        for path in map(str.casefold, disk.spellings(each.path)):
            if basename(path) == "devplane.toml" or path == rules_file:
                reason = "it changes devplane.toml, which holds the rules for this very call"
                return Verdict(ASK, RULES_GUARD, reason)
            holds_hook = each.tree and any(hook.rpartition("/")[0] == path for hook in hooks)
            if holds_hook or any(inside(path, hook) for hook in hooks):
                shown = clipped(normalise(each.path))
                return Verdict(ASK, HOOKS_GUARD, f"it changes {shown}, which can silence the hooks")
    return None
