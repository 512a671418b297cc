"""The planning lock: only inspection passes, whatever the rules grant."""

from devplane.hookclient.engine.accesses import Access
from devplane.hookclient.engine.credentials import PATTERNS, is_credential
from devplane.hookclient.engine.model import Context, clipped
from devplane.hookclient.engine.paths import inside, join
from devplane.hookclient.engine.reach import Explorer
from devplane.hookclient.engine.shell.expand import Glob
from devplane.hookclient.engine.shell.inspection import obstacle_to_inspection
from devplane.hookclient.engine.shell.plain import obstacle_in_script
from devplane.hookclient.engine.shell.runs import Survey
from devplane.hookclient.engine.shell.syntax import Command
from devplane.hookclient.engine.shellsubject import BashSubject
from devplane.hookclient.engine.sieve import EVERYTHING, from_patterns
from devplane.hookclient.engine.subjects import Subject
from devplane.hookclient.engine.touch import LOOK, MENTION, READ, Touch, Tree
from devplane.hookclient.engine.wildcard import fixed_part, is_glob

LOOKING_TOOLS = ("Read", "NotebookRead", "Grep", "Glob", "LS")
# These act only inside the conversation. A subagent's own calls come through the lock too.
CONVERSATION_TOOLS = (
    "Agent AskUserQuestion EnterPlanMode ToolSearch TodoWrite TaskCreate TaskGet TaskList "
    "TaskUpdate TaskOutput TaskStop update_plan wait_agent close_agent report_intent update_todo "
    "read_bash list_bash stop_bash read_agent list_agents task_complete write_todos update_topic"
)
# The engine knows which of their arguments are patterns or plain text, and so not paths.
TAKE_TEXT = ("grep", "rg", "sed", "jq", "find", "echo", "printf", "tr", "cut", "date", "which")
TEXT_OPTIONS = ("--grep=", "--format=", "--pretty=", "--author=")


def refusal(subject: Subject, gate_root: str) -> str:
    """Why the call is more than inspection, or ""."""
    call, context, explorer = subject.call, subject.context, Explorer(subject.disk)
    if call.tool in CONVERSATION_TOOLS.split():
        return "it gives a subagent a checkout of its own" if call.input.get("isolation") else ""
    if call.tool == "Bash" and isinstance(subject, BashSubject):
        survey = subject.survey
        if why := _of_script(survey):
            return why
        accesses = [each for each in subject.accesses if not (each.program == "git" and each.tree)]
        accesses += _git_searches(survey)
        why = _of_paths(accesses, _named(survey), gate_root, context, explorer)
        return why or _of_history(survey, context, explorer)
    if call.tool not in LOOKING_TOOLS:
        return f"{call.tool} is not inspection"
    if call.tool == "Glob" and any(
        each in call.text("pattern") for each in ("..", "{/", ",/", "{~", ",~")
    ):
        return "its pattern climbs out of the folder"
    if call.tool != "Glob" and not call.input:
        return "the call has no input"
    named = []
    if call.tool == "Glob":  # the folders that its pattern spells out may be links
        named = [join(subject.accesses[0].path, fixed_part(call.text("pattern")))]
    return _of_paths(subject.accesses, named, gate_root, context, explorer)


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
    shown = clipped(command.source)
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
    obstacle = obstacle_to_inspection(argv)
    return obstacle and f"{shown} {obstacle}"


def _of_history(survey: Survey, context: Context, explorer: Explorer) -> str:
    for run in survey.runs:
        if run.program == "git":
            from devplane.hookclient.engine import history  # kept out of every other decision

            if why := history.refusal(run.argv, context, explorer.disk):
                return why
    return ""


def _git_searches(survey: Survey) -> list[Access]:
    """`git grep` reads every tracked file in the paths after `--`, or else in its folder."""
    tree, found = Tree.ripgrep([], []), []
    for run in survey.runs:
        if run.program == "git" and "grep" in run.argv[1:3]:
            paths = run.argv[run.argv.index("--") + 1 :] if "--" in run.argv else []
            is_plain = not any(is_glob(each) or ":" in each for each in paths)
            for path in paths if paths and is_plain else ["."]:
                found += [Access(Touch(READ, path, tree), each, run) for each in run.directories]
    return found


def _named(survey: Survey) -> list[str]:
    """Every argument that may be a path, as in `git diff /a /b` or `git show HEAD:.env`."""
    return [
        join(directory, part)
        for run in survey.runs
        if run.program not in TAKE_TEXT
        for argument in run.argv[1:]
        if not argument.startswith(TEXT_OPTIONS)
        for part in (*_values(argument), argument.rpartition(":")[2], argument.partition("=")[2])
        for directory in run.directories
        if part
    ]


def _values(argument: str) -> list[str]:
    """In a cluster of short options, such as `-vf../a`, a value may begin after any letter."""
    if argument[:1] != "-" or argument[:2] == "--":
        return [argument]
    return [argument[at:] for at in range(2, min(len(argument), 16)) if argument[1:at].isalnum()]


def _login_in_git(each: Access, tree: Tree, explorer: Explorer) -> list[str]:
    """The walk leaves .git out, but a search does not, and a remote's address may hold a login."""
    if not each.program or each.program == "git" or tree.skips_hidden or ".git/" in tree.exclude:
        return []
    path = join(each.path, ".git/config")
    lines = explorer.disk.disk.text(path).lower().splitlines()
    has_login = any(("http" in line and "@" in line) or "extraheader" in line for line in lines)
    is_narrowed = tree.include and all("." in pattern for pattern in tree.include)
    return [path] if has_login and not is_narrowed else []


def _of_paths(
    accesses: list[Access], named: list[str], root: str, context: Context, explorer: Explorer
) -> str:
    disk = explorer.disk
    top = disk.real(root)
    if not inside(disk.real(context.cwd), top):
        return "it runs outside the workspace"
    accesses = [each for each in accesses if each.access != MENTION and each.path != "/dev/null"]
    if changing := [each for each in accesses if each.access not in (READ, LOOK)]:
        return f"it {changing[0].access} {clipped(changing[0].path)}"
    paths = [each.path for each in accesses] + [path for path in named if path != "/dev/null"]
    for each in accesses:
        if (
            each.tree
            and each.access == READ
            and disk.is_directory(each.path)
            and inside(disk.real(each.path), top)
        ):
            start = disk.real(each.directory)
            # Any file that a link leads to may be outside.
            suspects = from_patterns([(top, ("**", name)) for name in PATTERNS])
            wanted = EVERYTHING if each.tree.follows_links else suspects
            found = explorer.walk(disk.real(each.path), each.tree, start, wanted)
            paths += [path for path, linked in found if linked or is_credential(path[len(top) :])]
            paths += _login_in_git(each, each.tree, explorer)
    for path in paths:
        real = disk.real(path)
        if not inside(real, top):
            return f"{clipped(path)} is outside the workspace"
        for spelling in (real, path):
            within = spelling.removeprefix(top).removeprefix(root)
            if is_credential(within) and not (
                disk.is_directory(real) and within.endswith("/credentials")
            ):
                reached = clipped(within.lstrip("/"))
                return f"it reaches {reached}, where credentials are kept; narrow it"
    return "it searches too many files to check for credentials; narrow it" * explorer.exhausted
