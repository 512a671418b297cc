"""Everyday git that stays on this machine, and runs no program that its arguments choose."""

import re

from devplane.actors.shared.driven.editors import transferred
from devplane.actors.shared.driven.effects import Effects, UnprovenError
from devplane.actors.shared.driven.options import Options
from devplane.actors.shared.driven.places import Place

DIFF = (
    "-p -s -u -w -b -z -R -M? -U? -S= -G= --patch --no-patch --stat? --numstat --shortstat "
    "--dirstat? --summary --compact-summary --name-only --name-status --raw --check --color? "
    "--no-color --no-ext-diff --no-renames --find-renames? --word-diff? --color-words? --unified? "
    "--diff-filter= --ignore-all-space --ignore-space-change --function-context --relative? "
    "--quiet --exit-code --no-prefix"
)
COMMITS = (
    "-# -n= -i -E -F --max-count= --skip= --all --branches? --tags? --remotes? --not --reverse "
    "--merges --no-merges --first-parent --ancestry-path --left-right --cherry-pick --topo-order "
    "--date-order --author= --committer= --grep= --all-match --invert-grep --since= --until= "
    "--after= --before= --oneline --format? --pretty? --date= --abbrev-commit --abbrev? --parents "
    "--full-history --regexp-ignore-case"
)
LOG = f"{DIFF} {COMMITS} -m --graph --decorate? --no-decorate --follow --source"
REFS = "--contains? --no-contains? --merged? --no-merged? --points-at= --sort= --format="
LOOKS = {
    "status": "-s -b -v -z -u? --short --branch --porcelain? --untracked-files? --ignored?",
    "diff": f"{DIFF} --cached --staged --merge-base",
    "diff-tree": f"{DIFF} -r --root --no-commit-id",
    "log": LOG,
    "show": LOG,
    "shortlog": "-s -n -e --all --no-merges --since= --summary --numbered",
    "rev-list": f"{COMMITS} --count --max-parents?",
    "blame": "-w -s -e -l -L= --porcelain --line-porcelain --date=",
    "grep": "-c -E -F -h -i -I -l -L -n -o -P -q -v -w -e= -A= -B= -C= --cached --name-only",
    "ls-files": "-c -d -m -o -s -u -i -z --cached --deleted --modified --others --stage "
    "--unmerged --ignored --exclude-standard --error-unmatch",
    "ls-tree": "-r -d -t -l -z --name-only --full-tree --long",
    "cat-file": "-p -t -s -e",
    "rev-parse": "-q --quiet --verify --short? --abbrev-ref? --symbolic-full-name --show-toplevel "
    "--show-prefix --git-dir --git-common-dir --is-inside-work-tree",
    "merge-base": "-a --all --is-ancestor --fork-point",
    "describe": "--tags --always --long --dirty? --abbrev? --exact-match --contains",
    "name-rev": "--name-only --tags",
    "show-ref": "-q --heads --tags --verify --quiet",
    "for-each-ref": f"{REFS} --count=",
    "check-ignore": "-v -q -n --verbose",
    "cherry": "-v",
    "count-objects": "-v -H",
    "stash list": "",
    "stash show": DIFF,
    "worktree list": "-v --porcelain",
    "reflog show": LOG,
}
# With a name and without one of the options that select, these make a ref.
LISTS_REFS = {"branch": f"{REFS} -a -r -v -l --all --list --remotes --show-current --no-color"}
LISTS_REFS["tag"] = f"{REFS} -l -n? --list"
SELECTS = "-l --list --contains --no-contains --merged --no-merged --points-at"
RESUME = "--continue --abort --skip"
# They change the index or the work's own branch, and no file.
RECORDS = {
    "add": "-A -u -N -v -n --all --update --intent-to-add --verbose --dry-run",
    "commit": "-a -q -s -v -m= --message= -F= --file= --all --amend --no-edit --allow-empty "
    "--quiet --signoff --fixup= --no-gpg-sign",
    "reset": "-q --quiet --soft --mixed",
}
# They replace files with those of another commit.
MOVES = {
    "switch": "-q -c= -d --create= --detach --quiet",
    "merge": "-q -m= --no-edit --no-ff --ff --ff-only --squash --no-commit --continue --abort",
    "rebase": f"-q {RESUME} --onto=",
    "cherry-pick": f"-x -n {RESUME} --no-commit --no-edit",
    "revert": f"-n {RESUME} --no-commit --no-edit",
}
NAME_FILES = {
    "checkout": "-q -b= --quiet --detach --ours --theirs",
    "restore": "-q -S -W -s= --staged --worktree --source= --ours --theirs",
    "rm": "-q -r -f --quiet --cached --force --ignore-unmatch",
    "mv": "-v",
}
OPTIONS = LOOKS | LISTS_REFS | RECORDS | MOVES | NAME_FILES
# Not every setting, since some hold a token.
SHOWS_SETTING = re.compile(
    r"config (?:--get |get )?(?:(?:user|core|init|pull|push|commit|branch)\.[\w./-]+"
    r"|remote\.[\w-]+\.url)"
)


def folder_and_rest(arguments: list[str]) -> tuple[str, list[str]]:
    """Past the only options that may stand before the subcommand."""
    match arguments:
        case ["--no-pager", "-C", folder, *rest] | ["-C", folder, "--no-pager", *rest]:
            return folder, rest
        case ["-C", folder, *rest]:
            return folder, rest
    return ".", arguments[arguments[:1] == ["--no-pager"] :]


def git_effects(words: list[str], place: Place) -> Effects:
    if words[:1] == ["reflog"] and all(each[:1] == "-" for each in words[1:2]):
        words = ["reflog", "show", *words[1:]]
    if SHOWS_SETTING.fullmatch(" ".join(words)):
        return Effects(is_git=True)
    size = 2 if " ".join(words[:2]) in OPTIONS else 1
    command = " ".join(words[:size])
    if command not in OPTIONS:
        raise UnprovenError("is not everyday local git")
    parsed = Options(words[size:], OPTIONS[command], anywhere=True)
    # A revision is checked as if it were a path, since `git diff` compares any two files.
    named = parsed.operands[command == "grep" and not parsed.has("-e") :]
    effects = Effects(lists=named, is_git=True)
    if command in LISTS_REFS and named and not parsed.has(SELECTS):
        if command == "tag" or parsed.given:
            raise UnprovenError("makes a ref that every worktree shares")
        return effects._replace(changes=True)
    if command in RECORDS:
        message = [each for each in parsed.values("-F --file") if each != "-"]
        return effects._replace(reads=message, changes=True)
    if command in MOVES:
        return effects._replace(reshapes=True)
    if command in NAME_FILES:
        return _of_files(command, parsed, place)._replace(lists=named, is_git=True)
    return effects


def _of_files(command: str, parsed: Options, place: Place) -> Effects:
    paths = parsed.operands
    if command == "mv":
        return transferred(paths, place, removes=True)
    if parsed.has("--cached -S --staged") and not parsed.has("-W --worktree"):
        return Effects(changes=True)
    if command == "checkout" and parsed.has("-b") and not paths:
        return Effects(changes=True)
    if command == "checkout" and parsed.after_dashes is not None:
        paths = parsed.after_dashes
    if any(each[:1] == ":" or {*each} & {*"*?[\\"} or place.is_top(each) for each in paths):
        raise UnprovenError("discards changes in files that it does not name")
    if command == "checkout" and parsed.after_dashes is None and paths:
        # `HEAD~1` is a commit, which the engine would take for a Windows short name.
        paths = paths[paths[0].startswith("HEAD") :]
    written = [each + rest for each in paths for rest in place.below(each)]
    return Effects(writes=written, changes=True, reshapes=command != "rm")
