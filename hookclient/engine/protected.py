"""Paths that Claude Code lets no grant reach."""

FOLDERS = ".git .claude .vscode .idea .husky .cargo .devcontainer .yarn .mvn".split()
FILES = (
    ".gitconfig .gitmodules .pre-commit-config.yaml lefthook.yml lefthook.yaml .lefthook.yml "
    ".lefthook.yaml .bashrc .bash_profile .bash_login .bash_aliases .bash_logout .zshrc .zprofile "
    ".zshenv .zlogin .zlogout .profile .envrc .npmrc .yarnrc .yarnrc.yml .pnp.cjs .pnp.loader.mjs "
    ".pnpmfile.cjs bunfig.toml .bunfig.toml .bazelrc .bazelversion .bazeliskrc "
    "gradle-wrapper.properties maven-wrapper.properties .devcontainer.json .ripgreprc "
    "pyrightconfig.json .mcp.json .claude.json"
).split()
DEVICES = ("con", "prn", "aux", "nul", "com", "lpt")


def is_protected(path: str) -> bool:
    """Whether it may not be written."""
    path = path.lower().replace("/.claude/worktrees/", "/")
    names = path.split("/")
    in_folder = any(name in FOLDERS for name in names) or "/.config/git/" in path + "/"
    return in_folder or names[-1] in FILES or is_ambiguous(path)


def is_ambiguous(path: str) -> bool:
    """Whether Windows, and so WSL, could read it as another file's name."""
    short_name = any(after[:1].isdigit() for after in path.split("~")[1:])
    device = "." in path and path.lower().rpartition(".")[2].rstrip("123456789") in DEVICES
    return short_name or device or any(name.endswith((".", " ")) for name in path.split("/"))
