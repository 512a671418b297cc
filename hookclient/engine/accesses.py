"""The files that a call touches, as absolute paths, and the path rules that cover them."""

from devplane.hookclient.engine.commandrules import Finding
from devplane.hookclient.engine.model import FILE, Context, Rules, clipped
from devplane.hookclient.engine.pathrules import PathProhibitions
from devplane.hookclient.engine.paths import MAX_PATH, Resolver, join, normalise
from devplane.hookclient.engine.shell.expand import UNKNOWN, UNKNOWN_WORDS, Glob
from devplane.hookclient.engine.shell.operands import touches
from devplane.hookclient.engine.shell.runs import Run, Survey
from devplane.hookclient.engine.touch import LOOK, MAY_WRITE, MENTION, READ, WRITE, Touch, Tree

TYPE_CHECKING = False
if TYPE_CHECKING:
    from devplane.hookclient.engine.reach import Explorer


class Access:
    """A touch, placed in its folder. `program` is "" for a redirection or a file tool."""

    def __init__(self, touch: Touch, directory: str, run: Run | None = None) -> None:
        self.access, self.tree, self.written = touch.access, touch.tree, touch.path
        self.directory, self.path = directory, join(directory, touch.path)
        self.command = run.command if run else None
        self.program = run.program.lower() if run else ""
        self.checked = touch.checked
        # Set when the shell will expand it as a glob.
        self.pattern = touch.path.pattern if isinstance(touch.path, Glob) else ""
        # Whether xargs or find fills it in, rather than the text of the command.
        self.supplied = touch.path == UNKNOWN and run is not None and run.is_fed


def shell_accesses(survey: Survey) -> list[Access]:
    found = []
    for operator, target, place in survey.redirections:
        for access in (READ, WRITE) if operator == "<>" else (READ if "<" in operator else WRITE,):
            found += [Access(Touch(access, target), each, place) for each in place.directories]
    for run in survey.runs:
        named = touches(run.program.lower(), run.argv[1:])
        if run.found_by:
            from devplane.hookclient.engine.shell.finding import through_find

            survey.budget.spend(len(run.found_by.argv))
            named = through_find(named, run.found_by.argv[1:])
        for touch in named:
            if UNKNOWN in run.program and touch.access == MENTION:
                touch.access = MAY_WRITE  # an unknown program could do anything to it
            for directory in run.directories:
                if _applies(touch, run, directory, survey.disk):
                    found.append(Access(touch, directory, run))
    return found


def _applies(touch: Touch, run: Run, directory: str, disk: Resolver) -> bool:
    if len(touch.path) > MAX_PATH // 2 and (touch.access == MENTION or "/" not in touch.path):
        return False  # too long to be a file's name
    if touch.unless_piped:
        fed = any(redirect.operator.startswith("<") for redirect in run.command.redirects)
        return run.command.operator != "|" and not fed
    if touch.only_files:
        return disk.kind(normalise(join(directory, touch.path))) == FILE
    return not touch.if_in or disk.is_directory(join(directory, touch.if_in))


class FileRules:
    """The Read and Edit rules of one verdict, put to a call's accesses."""

    def __init__(self, lists: list[Rules], context: Context, disk: Resolver) -> None:
        self.context, self.disk = context, disk
        self._explorer: Explorer | None = None
        self.unchecked = ""  # a rule that was not put to every file, since there were too many
        self._lists, self._by_tool = lists, dict[str, PathProhibitions]()

    def _of(self, tool: str) -> PathProhibitions:
        """Made when an access needs them, since that asks the disk about every rule."""
        if tool not in self._by_tool:
            self._by_tool[tool] = PathProhibitions(self._lists, tool, self.context, self.disk)
        return self._by_tool[tool]

    def covered(self, accesses: list[Access], reads_cover_writes: bool) -> Finding | None:
        for each in accesses:
            if each.access in (WRITE, MAY_WRITE):
                tools = ["Edit", "Read"] if reads_cover_writes else ["Edit"]
            else:
                tools = [] if each.access == MENTION else ["Read"]
            governing = [rules for rules in map(self._of, tools) if rules.lists]
            if governing and (found := self._reach(each, governing)):
                rule, path = found
                shown = path.removeprefix(self.context.root + "/")
                shown = shown.replace(UNKNOWN_WORDS, "…").replace(UNKNOWN, "…")
                return rule, f"{each.access} {clipped(shown)}", each.command
            if self._explorer and self._explorer.exhausted and governing:
                self.unchecked = self.unchecked or governing[0].lists[0].rules[-1][0]
        return None

    def explorer(self) -> "Explorer":
        if not self._explorer:
            from devplane.hookclient.engine.reach import Explorer

            self._explorer = Explorer(self.disk)
        return self._explorer

    def _reach(self, each: Access, governing: list[PathProhibitions]) -> tuple[str, str] | None:
        # A name that is not shown matches no pattern, but the folder that holds it may.
        known = each.written.rstrip(UNKNOWN)
        paths = [join(each.directory, known) if known.endswith("/") else each.path] if known else []
        if each.pattern and each.access != LOOK:
            paths += self.explorer().glob(each.directory, each.pattern)
        if each.directory != self.context.cwd and known.strip("./"):
            # Claude Code also reads the name as if the `cd` had failed.
            spellings = self.disk.spellings(join(self.context.cwd, known))
            for rules in governing:
                if rule := rules.match(spellings, False):
                    return rule, spellings[0]
        for path in paths:
            is_directory = self.disk.is_directory(path)
            searched = each.tree is not None and each.tree.skips_root and is_directory
            spellings = self.disk.spellings(path)
            for rules in () if searched else governing:
                if rule := rules.match(spellings, is_directory):
                    return rule, spellings[0]
            if (
                each.tree
                and is_directory
                and (found := self._below(path, spellings, each.tree, each.directory, governing))
            ):
                return found
        return None

    def _below(
        self, top: str, tops: list[str], tree: Tree, start: str, governing: list[PathProhibitions]
    ) -> tuple[str, str] | None:
        from devplane.hookclient.engine.sieve import from_patterns

        wanted = from_patterns([each for rules in governing for each in rules.patterns()])
        # The kernel reads `link/..` as the folder above the link's target.
        for folder in dict.fromkeys([tops[0], self.disk.real(top) if ".." in top else tops[0]]):
            for path, linked in self.explorer().walk(folder, tree, start, wanted):
                rest = path[len(folder.rstrip("/")) :]
                spellings = [each.rstrip("/") + rest for each in tops]
                for rules in governing:
                    if rule := rules.match(
                        self.disk.spellings(path) if linked else spellings, False
                    ):
                        return rule, path
        return None
