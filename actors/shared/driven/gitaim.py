"""The folders that a command's git runs would change, as far as its text shows."""

from collections.abc import Iterator

from devplane.hookclient.engine.paths import join
from devplane.hookclient.engine.shell.expand import UNKNOWN
from devplane.hookclient.engine.shell.options import GIT_GLOBAL_VALUED, Arguments
from devplane.hookclient.engine.shell.runs import DECLARATIONS, Run, Survey
from devplane.hookclient.engine.shell.wrappers import SHELLS

VARIABLES = {"GIT_DIR": "--git-dir", "GIT_WORK_TREE": "--work-tree"}
# Wider than the engine's read-only list: a miss there costs a grant, here it is a refusal.
LOOKS = frozenset(
    "annotate archive blame cat-file check-attr check-ignore check-ref-format cherry count-objects "
    "describe diff diff-files diff-index diff-tree for-each-ref grep help log ls-files ls-remote "
    "ls-tree merge-base merge-tree name-rev range-diff rev-list rev-parse shortlog show "
    "show-branch show-ref status var verify-commit verify-tag version whatchanged".split()
)
# subcommand: the verbs that only look, where "" is no verb at all
LOOKING_VERBS = {
    "bisect": ("log",),
    "notes": ("", "list", "show"),
    "remote": ("", "show", "get-url"),
    "sparse-checkout": ("list",),
    "stash": ("list", "show"),
    "submodule": ("", "status", "summary"),
    "worktree": ("list",),
}
LISTS_REFS = "-l --list --contains --no-contains --merged --no-merged --points-at"
CHANGES_REFS = (
    "-d -D -m -M -c -C -f -u --delete --move --copy --force --set-upstream-to --unset-upstream "
    "--edit-description"
)
READS_CONFIG = "-l --list --get --get-all --get-regexp --get-urlmatch"
CHANGES_CONFIG = "-e --edit --unset --unset-all --remove-section --rename-section"

Environment = dict[str, list[str]]


def changed_by_git(survey: Survey) -> Iterator[tuple[str, list[str]]]:
    """Each folder, with git's subcommand and its arguments."""
    exported: Environment = {}
    for run in survey.runs:
        if run.program in DECLARATIONS:
            for name in VARIABLES.keys() & {each.partition("=")[0] for each in run.argv[1:]}:
                exported[name] = survey.expander.variables.get(name, [])
        elif run.program == "unset":
            exported = {name: exported[name] for name in exported if name not in run.argv}
        elif run.program in SHELLS or run.program == "eval":
            exported |= _given(run, survey)  # its script's runs come next, and inherit them
        elif run.program.lower() == "git":
            parsed = Arguments(run.argv[1:], GIT_GLOBAL_VALUED, in_order=True)
            if not _only_looks(parsed):
                folders = _folders(parsed, run.directories, exported | _given(run, survey))
                yield from ((each, parsed.operands) for each in folders if UNKNOWN not in each)


def _given(run: Run, survey: Survey) -> Environment:
    """What is set for this command alone, in front of it or through a wrapper such as `env`."""
    texts = [text for _, word in run.command.assignments for text in survey.expander.texts(word)]
    for wrapper in survey.runs_of(run.command):
        texts += wrapper.argv[: max(len(wrapper.argv) - len(run.argv), 0)]
    given: Environment = {}
    for name, _, value in (text.partition("=") for text in texts):
        if name in VARIABLES:
            home = survey.expander.variables["HOME"][0]
            given.setdefault(name, []).append(home + value[1:] if value[:2] == "~/" else value)
    return given


def _folders(parsed: Arguments, directories: list[str], environment: Environment) -> Iterator[str]:
    for directory in directories:
        for step in parsed.values("-C"):
            directory = join(directory, step)
        for name, option in VARIABLES.items():
            for path in parsed.values(option)[-1:] or environment.get(name) or ["."]:
                yield join(directory, path)


def _only_looks(git: Arguments) -> bool:
    if not git.operands or git.has("-h --help -v --version") or git.operands[1:] == ["--help"]:
        return True
    command = git.operands[0]
    parsed = Arguments(git.operands[1:], "--sort --format --file --type --default --ref")
    verb = "".join(parsed.operands[:1])
    if command in LOOKS:
        return not parsed.has("--output -o" if command == "archive" else "--output")
    if command in ("branch", "tag"):
        return not parsed.has(CHANGES_REFS) and (not verb or parsed.has(LISTS_REFS))
    if command == "config":
        reads = parsed.has(READS_CONFIG) or verb in ("get", "list")
        return not parsed.has(CHANGES_CONFIG) and (
            reads or ("." in verb and not parsed.operands[1:])
        )
    if command == "reflog":
        return verb not in ("expire", "delete", "drop", "write")
    if command == "symbolic-ref":
        return len(parsed.operands) == 1 and not parsed.has("-d --delete")
    if command == "stash" and git.operands[1:2] != [verb]:
        return False  # `git stash -m list` stashes
    return verb in LOOKING_VERBS.get(command, ())
