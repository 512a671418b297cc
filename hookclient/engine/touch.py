"""A file that a call touches."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

READ, WRITE = "reads", "writes"
LOOK = "lists"  # sees names and sizes, not contents
MAY_WRITE = "may write"  # harmless as written, but Claude Code counts it as an edit
MENTION = "names"  # an argument of a program that the engine does not know

MAX_ALTERNATIVES = 256
RIPGREP_TYPES = {
    "py": "py pyi",
    "python": "py pyi",
    "js": "js jsx mjs cjs vue",
    "ts": "ts tsx mts cts",
    "typescript": "ts tsx mts cts",
    "rust": "rs",
    "go": "go",
    "java": "java jsp properties",
    "ruby": "rb gemspec rbw",
    "c": "c h",
    "cpp": "cpp cc cxx hpp hh hxx h inl",
    "md": "md markdown mdx",
    "markdown": "md markdown mdx",
    "json": "json lock sarif",
    "yaml": "yaml yml",
    "toml": "toml lock",
    "html": "html htm ejs",
    "css": "css scss",
}


def alternatives(glob: str) -> list[str]:
    """Each glob that `{a,b}/*.{c,d}` stands for. If there are too many, the widest reading."""
    head, *groups = glob.split("{")
    found = [head]
    for group in groups:
        options, _, tail = group.partition("}")
        if len(found) * (options.count(",") + 1) > MAX_ALTERNATIVES:
            return [] if glob.startswith("!") else ["*"]
        found = [start + option + tail for start in found for option in options.split(",")]
    return found


class Tree:
    """Which files a recursive command reaches below a folder."""

    def __init__(self, include: list[str] | None = None, exclude: list[str] | None = None) -> None:
        self.include, self.exclude = include or [], exclude or []
        self.exclude_files: list[str] = []  # names that spare a folder
        self.skips_hidden = self.skips_ignored = self.follows_links = self.skips_root = False
        self.depth = 4096
        # Given the folder, a `reach.Explorer` and a sieve, in place of that one's walk.
        self.own_walk: Callable[..., Iterator[tuple[str, bool]]] | None = None

    @classmethod
    def ripgrep(cls, globs: list[str], types: list[str]) -> "Tree":
        tree = cls()
        for glob in globs:
            for each in alternatives(glob):
                (tree.exclude if each.startswith("!") else tree.include).append(each.lstrip("!"))
        if all(name in RIPGREP_TYPES for name in types):
            tree.include += [f"*.{end}" for name in types for end in RIPGREP_TYPES[name].split()]
        tree.skips_ignored = True
        return tree


class Touch:
    def __init__(
        self,
        access: str,
        path: str,
        tree: Tree | None = None,
        *,
        if_in: str = "",
        only_files: bool = False,
        unless_piped: bool = False,
    ) -> None:
        self.access, self.path, self.tree = access, path, tree
        self.checked = True  # whether Claude Code looks at it before it grants
        self.if_in = if_in  # counts only if this is a folder
        self.only_files = only_files  # counts only if the path is an existing file
        self.unless_piped = unless_piped  # counts only if nothing arrives on standard input


def touching(access: str, paths: list[str], tree: Tree | None = None) -> list[Touch]:
    return [Touch(access, path, tree) for path in paths if path not in ("", "-")]
