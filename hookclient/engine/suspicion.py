"""What a command may do past a prohibition, though its text does not prove it.

That is too little to stop it on, and too much to grant it on.
"""

from devplane.hookclient.engine.accesses import Access, FileRules
from devplane.hookclient.engine.commandrules import Finding, shown
from devplane.hookclient.engine.model import Context, Rules, Shape
from devplane.hookclient.engine.paths import MAX_PATH, Resolver, expand_home, join
from devplane.hookclient.engine.shell import handed
from devplane.hookclient.engine.shell.expand import UNKNOWN, Glob
from devplane.hookclient.engine.shell.runs import Run, Survey
from devplane.hookclient.engine.shell.shape import shape
from devplane.hookclient.engine.touch import LOOK, MENTION, READ, WRITE, Touch
from devplane.hookclient.engine.wildcard import match_any, match_pieces

MAX_NAMES = 5_000
UNNAMED = "a file that is worked out when it runs"


def suspected(
    survey: Survey, accesses: list[Access], lists: list[Rules], context: Context
) -> Finding | None:
    codes = {run: handed.code_of(run, survey) for run in survey.runs}
    for run, code in codes.items():
        if finding := _hidden_act(run, code, lists, survey.disk):
            return finding
    if not any(rules.paths for rules in lists):
        return None
    if finding := _unnamed_file(survey, accesses, lists):
        return finding
    possible = []
    for run, code in codes.items():
        for directory in run.directories:
            touches = _possible_touches(run, code, directory, survey)
            possible += [_placed(each, directory, run, context) for each in touches]
    files = FileRules(lists, context, survey.disk)
    possible = [each for each in possible if len(each.path) <= MAX_PATH]
    if finding := files.covered(possible[:MAX_NAMES], reads_cover_writes=True):
        return finding[0], f"may reach {finding[1].partition(' ')[2]}", finding[2]
    if files.unchecked or possible[MAX_NAMES:]:
        rule = files.unchecked or _path_rule(lists, "Read", "Edit")
        return rule, "may reach too many files to check", None
    return None


def _possible_touches(run: Run, code: str, directory: str, survey: Survey) -> list[Touch]:
    place = handed.Place(directory, survey.disk)
    # What follows a wrapper's own arguments is a run of its own.
    inner = [len(e.argv) for e in survey.runs_of(run.command) if _ends_with(run.argv, e.argv)]
    own = run.argv[1 : len(run.argv) - max(inner, default=0)]
    set_here = [t for _, word in run.command.assignments for t in survey.expander.texts(word)]
    found = place.named(WRITE, [each for each in set_here if "PATH=" not in each], None)
    return found + handed.touches(run.program.lower(), own, place) + place.in_code(code)


def _ends_with(argv: list[str], inner: list[str]) -> bool:
    return len(inner) < len(argv) and argv[-len(inner) :] == inner


def _placed(touch: Touch, directory: str, run: Run, context: Context) -> Access:
    if not isinstance(touch.path, Glob):
        touch.path = expand_home(touch.path, context.home)
    return Access(touch, directory, run)


def _path_rule(lists: list[Rules], *tools: str) -> str:
    groups = [rules.paths.get(tool, ()) for rules in lists for tool in tools]
    return next((rule[0] for group in groups for rule in group if not rule[3]), "")


def _unnamed_file(survey: Survey, accesses: list[Access], lists: list[Rules]) -> Finding | None:
    """As in `cat "$FILE"`. What `find` supplies has been followed, and git's sweeps will be."""
    followed = {run.command for run in survey.runs if run.found_by}
    for each in accesses:
        if UNKNOWN not in each.path or each.access in (LOOK, MENTION) or each.program == "git":
            continue
        if each.command in followed and each.program and not each.written.strip("./" + UNKNOWN):
            continue
        if rule := _path_rule(lists, "Read", *(() if each.access == READ else ("Edit",))):
            return rule, f"{each.access} {UNNAMED}", each.command
    return None


def _hidden_act(run: Run, code: str, lists: list[Rules], disk: Resolver) -> Finding | None:
    program, arguments = run.program.lower(), run.argv[1:]
    words = f" {' '.join(handed.words_in(code))} "
    for rules in lists:
        for group in rules.commands.values() if code else ():
            for text, alternatives, _ in group:
                spoken = " ".join(handed.words_in(alternatives[0][0]))
                # A lone word must start a string, as in `os.system("sudo ls")`.
                starts = " " in spoken or any(mark + spoken in code for mark in "'\"`")
                if spoken and starts and f" {spoken} " in words:
                    return text, f"runs code that holds `{spoken}`", run.command
        for text, _, rule_shape in rules.commands.get(program, ()):
            if not rule_shape:
                continue
            if not run.is_fed and _could_become(program, arguments, rule_shape):
                return text, f"does not show all of {shown(run.argv)}", run.command
            if program == "git" and _pushes_unnamed(run, rule_shape, disk):
                return text, "pushes a branch that it does not name", run.command
    return None


def _could_become(program: str, arguments: list[str], rule: Shape) -> bool:
    """Whether the words that the text hides could be the rule's missing options or operands."""
    if UNKNOWN not in "".join(arguments):
        return False
    options = arguments[: arguments.index("--")] if "--" in arguments else arguments
    flags, readings = shape(program, arguments)
    hides_options = any(each.lstrip("-").startswith(UNKNOWN) for each in options)
    if not hides_options and not flags.issuperset(rule[0]):
        return False
    for reading in readings:
        given, pieces = " ".join(reading), rule[1][0]
        start = given.partition(UNKNOWN)[0]
        is_open = UNKNOWN in given and (pieces[0].startswith(start) or start.startswith(pieces[0]))
        if is_open or match_any(rule[1], given):
            return True
    return False


def _pushes_unnamed(run: Run, rule: Shape, disk: Resolver) -> bool:
    """`git push` and `git push origin HEAD` send the current branch, and `--all` every one."""
    flags, (operands, *_) = shape("git", run.argv[1:])
    if operands[:1] != ["push"] or not flags.issuperset(rule[0]):
        return False
    start = f"push {''.join(operands[1:2]) or 'origin'} "
    if not flags.isdisjoint(("--all", "--mirror", "--branches")) or "*" in "".join(operands):
        return any(each[0].startswith(start) or start.startswith(each[0]) for each in rule[1])
    if operands[2:] and {"HEAD", "@"}.isdisjoint(each.lstrip("+") for each in operands[2:]):
        return False
    from devplane.hookclient.engine.gitfolder import current_branch

    folders = [join(each, handed.git_directory(run.argv[1:])) for each in run.directories]
    branches = [current_branch(each, disk) for each in folders]
    return any(match_pieces(pieces, start + each) for pieces in rule[1] for each in branches)
