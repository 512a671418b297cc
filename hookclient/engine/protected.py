"""Paths that Claude Code lets no grant write."""

FOLDERS = frozenset(
    ".git .claude .vscode .idea .husky .cargo .devcontainer .yarn .mvn".split(),
)
FILES = frozenset(
    ".gitconfig .gitmodules .pre-commit-config.yaml lefthook.yml lefthook.yaml .lefthook.yml "
    ".lefthook.yaml .bashrc .bash_profile .bash_login .bash_aliases .bash_logout .zshrc .zprofile "
    ".zshenv .zlogin .zlogout .profile .envrc .npmrc .yarnrc .yarnrc.yml .pnp.cjs .pnp.loader.mjs "
    ".pnpmfile.cjs bunfig.toml .bunfig.toml .bazelrc .bazelversion .bazeliskrc "
    "gradle-wrapper.properties maven-wrapper.properties .devcontainer.json .ripgreprc "
    "pyrightconfig.json .mcp.json .claude.json".split(),
)


def is_protected(path: str) -> bool:
    path = path.lower().replace("/.claude/worktrees/", "/")
    # Some file systems ignore a name's trailing dots and spaces.
    names = [name.rstrip(". ") for name in path.split("/")]
    return names[-1] in FILES or not FOLDERS.isdisjoint(names) or "/.config/git/" in path + "/"
