"""A next step for the errors that click and the operating system word for us."""

import difflib
import errno

import click

FREE_TEXT = ("title", "prompt", "message", "text", "command", "request")
FOR_WORK = {
    "start": 'This starts the daemon. For work: devplane work start "what to do"',
    "stop": "This stops the daemon. For one piece of work: devplane work cancel ID",
}
NO_ROOM, NOT_YOURS = "Free some space", "Check its owner and its permissions"
REMEDIES = {
    errno.ENOSPC: NO_ROOM,
    errno.EDQUOT: NO_ROOM,
    errno.EACCES: NOT_YOURS,
    errno.EPERM: NOT_YOURS,
    errno.EROFS: "Make it writable, or set DEVPLANE_HOME to a folder that is",
    errno.EMFILE: "Raise the limit with `ulimit -n`",
}


def hint(error: click.UsageError) -> str:
    if (context := error.ctx) is None:
        return ""
    command, is_extra = context.command, error.message.startswith("Got unexpected extra")
    if isinstance(command, click.Group):
        if isinstance(error, click.NoSuchOption) and error.option_name == "--json":
            return "Put --json after the whole command."
        if isinstance(error, click.exceptions.NoSuchCommand) and not error.possibilities:
            nearest = difflib.get_close_matches(error.command_name, command.list_commands(context))
            return f"Did you mean {nearest[0]!r}?" if nearest else ""
        return ""
    if is_extra and context.parent is context.find_root() and command.name in FOR_WORK:
        return FOR_WORK[str(command.name)]
    takes_text = any(
        isinstance(each, click.Argument) and each.name in FREE_TEXT for each in command.params
    )
    if takes_text and (is_extra or isinstance(error, click.NoSuchOption)):
        return "Put text that has spaces in quotes, and text that starts with a dash after `--`."
    return ""


def of_system(error: OSError) -> str:
    what = error.strerror or str(error)
    remedy = REMEDIES.get(error.errno or 0, "Run `devplane doctor`")
    return f"{error.filename}: " * bool(error.filename) + f"{what}. {remedy}, then try again."
