"""Gathering the rules in force at one place. Both hosts of the engine start here."""

from devplane.hookclient import planlock, rulecache
from devplane.hookclient.checkouts import CONFIG_NAME, Checkout, enclosing
from devplane.hookclient.engine.model import (
    ALLOW,
    ASK,
    DENY,
    DOUBT,
    MACHINE,
    PROJECT,
    VENDOR,
    Context,
    Rules,
    Verdict,
)
from devplane.hookclient.engine.paths import Resolver, inside, join, parent
from devplane.hookclient.system import RealDisk, folder_from_environment, user_home

MANAGED_SETTINGS = ("/etc/claude-code", "/Library/Application Support/ClaudeCode")
PROJECT_SETTINGS = (".claude/settings.json", ".claude/settings.local.json")

# vendor: (the variable that moves its folder, the folder, the files there that bear on hooks)
USER_SETTINGS = {
    "codex": ("CODEX_HOME", "~/.codex", "hooks.json config.toml"),
    "copilot": ("COPILOT_HOME", "~/.copilot", "hooks/devplane.json settings.json"),
    "gemini": ("GEMINI_CLI_HOME", "~", ".gemini/settings.json"),
}
# A repository's files that can switch each vendor's hooks off.
SWITCHES = {
    "claude": PROJECT_SETTINGS,
    "codex": (".codex/config.toml",),
    "copilot": (".github/copilot/settings.json", ".github/copilot/settings.local.json"),
    "gemini": (".gemini/settings.json",),
}


def claude_folder() -> str:
    return folder_from_environment("CLAUDE_CONFIG_DIR", "~/.claude")


def user_settings(vendor: str) -> list[str]:
    """The file that holds the vendor's hooks, then any other that can switch them off."""
    if vendor == "claude":
        return [join(claude_folder(), "settings.json")]
    variable, default, names = USER_SETTINGS[vendor]
    folder = folder_from_environment(variable, default)
    return [join(folder, name) for name in names.split()]


def _hook_files(claude: str, folders: list[str]) -> list[str]:
    files = [join(claude, "settings.json"), parent(__file__)]
    files += [path for vendor in USER_SETTINGS for path in user_settings(vendor)]
    return files + [
        join(folder, name) for folder in folders for names in SWITCHES.values() for name in names
    ]


class Situation:
    """The engine's context, with what a person should know about the rule files behind it."""

    def __init__(
        self,
        cwd: str,
        state: str,
        *,
        started_in: str = "",
        checkout: Checkout | None = None,
        claude: str = "",
    ) -> None:
        """`started_in` is the session's first folder, whose rules a `cd` does not shed."""
        home, disk = user_home(), Resolver(RealDisk())
        here = [checkout] if checkout else enclosing(cwd, home, disk)
        origin = enclosing(started_in, home, disk) if started_in not in ("", cwd) else here
        # A session that moved into a worktree of its own project now works there.
        moved_within = here and origin and here[0].owner == origin[0].owner
        checkouts = here + origin if moved_within else origin + here
        self.project = checkouts[0] if origin else None
        root = self.project.root if self.project else started_in or cwd
        self.context = Context(disk.disk, cwd, root, home, state)
        self.files: list[str] = []  # the rule files that exist
        self.vendor_files: list[tuple[str, list[str]]] = []  # Claude's with rules, and their roots
        self.problems: list[str] = []
        # The [privacy] tables that set anything, by MACHINE or PROJECT.
        self.privacy: dict[str, list[dict[str, object]]] = {}
        self.withheld: list[Rules] = []  # grants that wait for `devplane trust`
        self.trusted = self.project is not None and self.project.is_trusted(state)
        self._add(join(state, "policy.toml"), MACHINE, root, self.context.allow)
        for each in {each.root: each for each in checkouts}.values():
            grants = self.context.allow if self.trusted else self.withheld
            # Standing in another project, a session is held to its prohibitions and gains nothing.
            is_own = self.project is not None and each.root == self.project.root
            self._add(
                join(each.owner, CONFIG_NAME),
                PROJECT,
                each.root,
                grants if is_own else [],
            )
        lock = self.context.planning = planlock.find([each.root for each in checkouts], state, disk)
        if lock and not self.trusted:
            lock.inspect = []
        self._add_vendor(claude or claude_folder(), started_in, disk)
        if started_in and inside(disk.real(started_in), root):
            self.context.workspace = started_in

    def file_of(self, verdict: Verdict) -> str:
        """That holds its rule, or "" if none does."""
        if not verdict.rule or verdict.rule.startswith("builtin:"):
            return ""
        context = self.context
        lists = {ALLOW: context.allow, DENY: context.deny}.get(verdict.verdict)
        for rules in context.ask + context.deny + context.doubt if lists is None else lists:
            if rules.has(verdict.rule):
                return rules.file
        return ""

    def _add(self, path: str, kind: str, root: str, grants: list[Rules]) -> None:
        loaded = rulecache.load(path, kind, self.context.state)
        if loaded is None:
            return
        policy, error, dropped, privacy = loaded
        if privacy:
            self.privacy.setdefault(kind, []).append(privacy)
        self.files.append(path)
        self.problems += dropped
        if policy is None:
            self.context.unloadable = f"the rules are not in force, because {error}"
            self.problems.append(f"{error} (no rules from it are in force, so every call asks)")
            return
        if error:
            self.problems.append(f"{error} (its last good rules are in force)")
        self.context.deny.append(Rules(policy[DENY], root, path))
        self.context.ask.append(Rules(policy[ASK], root, path))
        self.context.doubt.append(Rules(policy[DOUBT], root, path))
        grants.append(Rules(policy[ALLOW], root, path))

    def _add_vendor(self, claude: str, started_in: str, disk: Resolver) -> None:
        context = self.context
        folders = [
            context.root,
            started_in or context.cwd,
            self.project.owner if self.project else "",
        ]
        files = [(join(claude, "settings.json"), claude)]
        folders = list(filter(None, dict.fromkeys(folders)))
        for folder in folders:
            files += [(join(folder, name), folder) for name in PROJECT_SETTINGS]
        context.hook_files = lambda: _hook_files(claude, folders)
        for folder in filter(disk.kind, MANAGED_SETTINGS):
            extra = disk.disk.entries(join(folder, "managed-settings.d"), 100)
            names = [f"managed-settings.d/{name}" for name, _ in extra if name.endswith(".json")]
            files += [(join(folder, name), folder) for name in ["managed-settings.json", *names]]
        for path, folder in files:
            loaded = rulecache.load(path, VENDOR, context.state)
            if loaded and loaded[0] is None:
                context.no_grants = loaded[1]
            elif loaded and loaded[0] and any(loaded[0][ASK]):
                # `/x` in a settings file starts at that file's folder; `x` starts at the project.
                roots = dict.fromkeys([folder, context.root])
                context.vendor += [Rules(loaded[0][ASK], root) for root in roots]
                self.vendor_files.append((path, list(roots)))
