"""Whether the files that a shell command touches stand in the way of granting it."""

from devplane.hookclient.engine.accesses import Access
from devplane.hookclient.engine.model import Context, clipped
from devplane.hookclient.engine.pathrules import granting_rules
from devplane.hookclient.engine.paths import Resolver, inside, normalise, parent
from devplane.hookclient.engine.protected import is_ambiguous, is_protected
from devplane.hookclient.engine.shell.expand import UNKNOWN
from devplane.hookclient.engine.touch import MAY_WRITE, MENTION, WRITE

# Claude Code checks the operands of these. A rule for any other program grants it whole.
PATH_CHECKED = frozenset(
    "cd pushd ls find mkdir touch rm rmdir mv cp cat head tail sort uniq wc cut paste column tr "
    "file stat diff awk gawk mawk nawk strings hexdump od base64 nl grep egrep fgrep rg sed jq "
    "sha256sum sha1sum md5sum tee tac rev fold comm cmp fmt pr expand unexpand tsort numfmt "
    "git".split()
)
GIT_INTERNALS = ("HEAD", "objects", "refs", "hooks")


class FileGrants:
    def __init__(self, accesses: list[Access], context: Context, disk: Resolver) -> None:
        self.context, self.disk = context, disk
        self.accesses = [each for each in accesses if each.access != MENTION]
        self.workspace = (context.workspace, disk.real(context.workspace))
        self.moves = [each for each in self.accesses if each.program in ("cd", "pushd")]
        self.leaves = any(disk.real(each.path) != disk.real(context.cwd) for each in self.moves)
        self.plants_git_files = any(
            each.access == WRITE and name in GIT_INTERNALS
            for each in self.accesses
            for name in each.written.split("/")
        )

    def danger(self) -> str:
        """What not even a grant of every command covers, or ""."""
        for each in self.accesses:
            if each.access not in (WRITE, MAY_WRITE) and each.program != "cp":
                continue
            spellings = self.disk.spellings(each.path)
            if any(map(is_protected, spellings)):
                return f"writes {clipped(spellings[0])}, a protected path"
            if self._writes_through_link(each, spellings):
                return f"writes {clipped(spellings[0])}, a link out of the project"
            if each.program in ("rm", "rmdir") and not each.supplied:
                path = normalise(each.path.rstrip("*/") or "/")
                vital = (self.context.home, self.context.root, self.context.cwd)
                if parent(path) == "/" or any(inside(folder, path) for folder in vital):
                    searched = each.tree and each.tree.skips_root
                    return f"removes {'what find selects in ' if searched else ''}{clipped(path)}"
                if UNKNOWN in path and (each.tree or "/" in each.written):
                    return "removes a folder that is worked out when it runs"
                if each.pattern and self.leaves:
                    return "removes a glob after a cd"
        return ""

    def rules_for(self, each: Access) -> tuple[list[str], str]:
        """The path rules that an access needs, and else why it cannot be granted."""
        redirected = not each.program
        if each.supplied or not each.checked or not (redirected or each.program in PATH_CHECKED):
            return [], ""
        if each.path == "/dev/null" and (redirected or each.program == "tee"):
            return [], ""
        writes = each.access in (WRITE, MAY_WRITE) or each.program == "cp"
        if problem := self._unclear(each, writes):
            return [], problem
        spellings = self.disk.spellings(each.path)
        if all(map(self._is_at_home, spellings)) and not (writes and redirected):
            return [], ""
        tool = "Edit" if writes else "Read"
        if rules := granting_rules(tool, spellings, self.context, self.disk):
            return rules, ""
        shown = clipped(spellings[0].removeprefix(self.context.root + "/"))
        return [], f"{each.access} {shown}, which no {tool} rule grants"

    def _writes_through_link(self, each: Access, spellings: list[str]) -> bool:
        """Only an Edit rule for where the link leads grants that."""
        is_checked = each.checked and (not each.program or each.program in PATH_CHECKED)
        return (
            is_checked
            and each.access in (WRITE, MAY_WRITE)
            and self._is_at_home(spellings[0])
            and not all(map(self._is_at_home, spellings))
            and not granting_rules("Edit", spellings, self.context, self.disk)
        )

    def _is_at_home(self, path: str) -> bool:
        return any(inside(path, top) for top in self.workspace)

    def _unclear(self, each: Access, writes: bool) -> str:
        written, names = each.written, each.written.split("/")
        if any(char in written for char in f"{UNKNOWN}$`\n") or written[:1] in ("~", "="):
            return "touches a file that is worked out when it runs"
        if writes and (each.pattern or any(char in written for char in "*?[]{}")):
            return "writes a file whose name is a pattern"
        if writes and not each.program and normalise(each.path) in self.workspace:
            return "redirects to the project's own folder"
        if self.leaves and each not in self.moves and (writes or not each.program or ".." in names):
            return "touches a file after a cd"
        if self.leaves and each.tree and any(rules.paths for rules in self.context.deny):
            return "searches a folder after a cd"
        first_name = next((at for at, name in enumerate(names) if name not in ("", ".", "..")), 0)
        climbs_back = ".." in names[first_name + 1 :] and names[first_name] != ".."
        from_home = (
            writes and not each.program and each.command is not None and "~" in each.command.source
        )
        if climbs_back or from_home or is_ambiguous(normalise(each.path)):
            return "names a file in a roundabout way"
        return ""
