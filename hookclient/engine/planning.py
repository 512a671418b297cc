"""The planning gate: only inspection passes, whatever the rules grant."""

from devplane.hookclient.engine.accesses import Access
from devplane.hookclient.engine.credentials import is_credential
from devplane.hookclient.engine.model import Context, brief
from devplane.hookclient.engine.paths import inside, join
from devplane.hookclient.engine.reach import Explorer
from devplane.hookclient.engine.shell.expand import Glob
from devplane.hookclient.engine.shell.plain import obstacle_in_script
from devplane.hookclient.engine.shell.readonly import is_read_only
from devplane.hookclient.engine.shell.risky import runs_anything
from devplane.hookclient.engine.shell.runs import Survey
from devplane.hookclient.engine.shell.syntax import Command
from devplane.hookclient.engine.shellsubject import BashSubject
from devplane.hookclient.engine.subjects import Subject
from devplane.hookclient.engine.touch import LOOK, MENTION, READ

PLANNING, INSPECT = "builtin:planning", "plan.inspect"
LOOKING_TOOLS = ("Read", "NotebookRead", "Grep", "Glob", "LS")
# These act only inside the conversation. A subagent's own calls come through the gate too.
CONVERSATION_TOOLS = (
    "Agent AskUserQuestion EnterPlanMode ToolSearch TodoWrite TaskCreate TaskGet TaskList "
    "TaskUpdate TaskOutput TaskStop update_plan wait_agent close_agent report_intent update_todo "
    "read_bash list_bash stop_bash read_agent list_agents task_complete write_todos update_topic"
)
# They change nothing, but they show other processes, or a login in a remote's address.
LOOK_OUTSIDE = ("ps", "docker", "git remote")
# The engine knows which of their arguments are patterns or plain text, and so not paths.
TAKE_TEXT = ("grep", "rg", "sed", "jq", "find", "echo", "printf", "tr", "cut", "date", "which")


def refusal(subject: Subject, gate_root: str, explorer: Explorer) -> str:
    """Why the call is more than inspection, or ""."""
    call, context = subject.call, subject.context
    if call.tool in CONVERSATION_TOOLS.split():
        return "it gives a subagent a checkout of its own" if call.input.get("isolation") else ""
    if call.tool == "Bash" and isinstance(subject, BashSubject):
        survey = subject.survey
        return _of_script(survey) or _of_paths(
            subject.accesses, _named(survey), gate_root, context, explorer
        )
    if call.tool not in LOOKING_TOOLS:
        return f"{call.tool} is not inspection"
    if call.tool == "Glob" and any(
        each in call.text("pattern") for each in ("..", "{/", ",/", "{~", ",~")
    ):
        return "its pattern climbs out of the folder"
    if call.tool != "Glob" and not call.input:
        return "the call has no input"
    return _of_paths(subject.accesses, [], gate_root, context, explorer)


def _of_script(survey: Survey) -> str:
    script = survey.script
    if (
        script.error
        or not script.commands
        or not survey.text.replace("\n", "").replace("\t", "").isprintable()
    ):
        return "the command cannot be read"
    if obstacle := min(script.constructs, default="") or obstacle_in_script(script, survey.text):
        return f"it has {obstacle}"
    if {"cd", "git"} <= {run.program for run in survey.runs}:
        return "it runs git after a cd, where another repository's settings could run a program"
    return next(filter(None, (_of_command(each, survey) for each in script.commands)), "")


def _of_command(command: Command, survey: Survey) -> str:
    words, runs = [word.literal() for word in command.words], survey.runs_of(command)
    shown = brief(command.source)
    if command.assignments or None in words or len(runs) != 1 or runs[0].argv != words:
        return f"{shown} is not one literal command"
    argv = runs[0].argv
    if any(isinstance(each, Glob) for each in argv):
        return f"{shown} has a wildcard for the shell to expand; quote it, or name the files"
    for each in command.redirects:
        is_input = (
            each.operator == "<" and each.target.literal() and not {*each.target.raw} & {*"*?[{~"}
        )
        if not (
            is_input
            or each.duplicates()
            or (each.operator != "<<" and each.target.raw == "/dev/null")
        ):
            return f"{shown} has a redirection"
    is_wide = argv[0] in LOOK_OUTSIDE or " ".join(argv[:2]) in LOOK_OUTSIDE or argv == ["cd"]
    if is_wide or runs_anything(argv, False) or not is_read_only(argv):
        return f"{shown} is not known to be read-only"
    return ""


def _named(survey: Survey) -> list[str]:
    """Every argument that may be a path, as in `git diff /a /b` or `git show HEAD:.env`."""
    return [
        join(directory, part)
        for run in survey.runs
        if run.program not in TAKE_TEXT
        for argument in run.argv[1:]
        if argument[:1] != "-" or "=" in argument
        for part in (argument, argument.rpartition(":")[2], argument.partition("=")[2])
        for directory in run.directories
        if part
    ]


def _of_paths(
    accesses: list[Access], named: list[str], root: str, context: Context, explorer: Explorer
) -> str:
    disk = explorer.disk
    top = disk.real(root)
    if not inside(disk.real(context.cwd), top):
        return "it runs outside the workspace"
    accesses = [each for each in accesses if each.access != MENTION and each.path != "/dev/null"]
    if changing := [each for each in accesses if each.access not in (READ, LOOK)]:
        return f"it {changing[0].access} {brief(changing[0].path)}"
    paths = [each.path for each in accesses] + [path for path in named if path != "/dev/null"]
    for each in accesses:
        if (
            each.tree
            and each.access == READ
            and disk.is_directory(each.path)
            and inside(disk.real(each.path), top)
        ):
            found = explorer.walk(disk.real(each.path), each.tree)
            paths += [path for path, linked in found if linked or is_credential(path[len(top) :])]
    for path in paths:
        real = disk.real(path)
        if not inside(real, top):
            return f"{brief(path)} is outside the workspace"
        for spelling in (real, path):
            within = spelling.removeprefix(top).removeprefix(root)
            if is_credential(within) and not (
                disk.is_directory(real) and within.endswith("/credentials")
            ):
                return (
                    f"it reaches {brief(within.lstrip('/'))}, where credentials are kept; narrow it"
                )
    return ""
