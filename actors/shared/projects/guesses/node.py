"""The checks of a package.json, and of the packages in its workspace."""

import json
import re
import shlex
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from devplane.actors.shared.projects.guesses.parts import (
    Check,
    Found,
    commands_in,
    is_ignored,
    is_shared,
    text_of,
)

LOCK_FILES = {
    "pnpm-lock.yaml": "pnpm",
    "pnpm-workspace.yaml": "pnpm",
    "yarn.lock": "yarn",
    "bun.lock": "bun",
    "bun.lockb": "bun",
}
# For each job, the names that its script may have, best first.
TYPES = ("typecheck", "type-check", "check-types", "check:types", "test:types", "types")
LINT = ("lint", "lint:check", "lint:ci")
TEST = ("test", "test:run", "test:ci", "test:unit")
BUILD = ("build",)
# It would change the tree that it judges, or never end, or is what `npm init` leaves.
NO_CHECK = re.compile(r" --(write|fix|apply|watch|watchAll)(?![\w=-])|no test specified")
# They wait for changes for ever, even with no terminal, unless CI is set.
WATCHES = re.compile(r"(?:^| )(?:vitest(?!.* (?:--)?run\b)|(?:react-scripts|craco) test)(?: |$)")
RUNS_SCRIPTS = re.compile(r"(?:(npm|pnpm|yarn|bun) (?:run |run-script )?|node --run )(\S+)")
RUNS_SEVERAL = ("npm-run-all", "npm-run-all2", "run-s", "run-p")
DEPENDENCIES = ("dependencies", "devDependencies", "optionalDependencies")

Manifest = dict[str, Any]


def _manifest(root: Path) -> Manifest:
    manifest: Manifest = json.loads(text_of(root / "package.json") or "{}")
    return manifest


def package_manager(root: Path) -> str:
    """The top of a repository chooses it for every part."""
    named = str(_manifest(root).get("packageManager", "")).partition("@")[0]
    locked = next((tool for name, tool in LOCK_FILES.items() if (root / name).exists()), "npm")
    return named if named in LOCK_FILES.values() else locked


def guess(root: Path) -> Found:
    manifest = _manifest(root)
    tool, members = package_manager(root), _members(root, manifest)
    types, lint, test, build = (
        _checks(root, tool, manifest, members, names) for names in (TYPES, LINT, TEST, BUILD)
    )
    checks = [*types, *lint, *test]
    if checks and _needs_build(root, members, checks):
        is_built_by_test = build and test and set(build[0].runs) <= set(test[0].runs)
        checks = [*test, *types, *lint] if is_built_by_test else [*build, *checks]
    has_dependencies = members or any(map(manifest.get, DEPENDENCIES))
    return list(map(_once, checks)), _install(root, tool) if has_dependencies else ""


def _once(check: Check) -> Check:
    watches = any(map(WATCHES.search, check.runs))
    return check._replace(command=f"CI=true {check.command}") if watches else check


def _install(root: Path, tool: str) -> str:
    if tool == "npm" and is_shared(root, "package-lock.json"):
        return "npm ci"
    is_locked = tool == "pnpm" and is_shared(root, "pnpm-lock.yaml")
    return f"{tool} install" + " --frozen-lockfile" * is_locked


def _members(root: Path, manifest: Manifest) -> dict[Path, Manifest]:
    listed = manifest.get("workspaces") or []
    patterns = listed.get("packages", []) if isinstance(listed, dict) else listed
    yaml = re.sub(r"(?m)(^|\s)#.*", "", text_of(root / "pnpm-workspace.yaml"))
    if block := re.search(r"(?m)^packages:(.*(?:\n(?:[ \t-].*)?$)*)", yaml):
        patterns = [each for each in re.findall(r"""[^\s'",\[\]]+""", block[1]) if each != "-"]
    found: dict[Path, Manifest] = {}
    for pattern in sorted(patterns, key=lambda each: each.startswith("!")):
        for folder in _folders(root, pattern.removeprefix("!").split("/")):
            if pattern.startswith("!"):
                found.pop(folder, None)
            elif folder != root and (text := text_of(folder / "package.json")):
                found[folder] = json.loads(text)
    return found


def _folders(folder: Path, pattern: list[str]) -> list[Path]:
    """As `Path.glob`, but never through node_modules."""
    if not pattern:
        return [folder]
    name, *rest = pattern
    if name in ("", "."):
        return _folders(folder, rest)
    found = _folders(folder, rest) if name == "**" else []
    for each in sorted(folder.glob("*")):
        is_own = each.name != "node_modules" and each.name[0] != "." and not each.is_symlink()
        if is_own and each.is_dir() and fnmatchcase(each.name, name):
            found += _folders(each, pattern if name == "**" else rest)
    return found


def _checks(
    root: Path,
    tool: str,
    manifest: Manifest,
    members: dict[Path, Manifest],
    names: tuple[str, ...],
) -> list[Check]:
    """The root's script for one job, or else its members'."""
    for name in names:
        if runs := _usable(manifest, name):
            is_short = name == "test" and tool != "bun"  # `bun test` is bun's own runner
            return [Check(f"{tool} test" if is_short else f"{tool} run {name}", runs)]
    for name in names:
        having = {at: each for at, each in members.items() if name in (each.get("scripts") or {})}
        usable = [at for at, each in having.items() if _usable(each, name)]
        if not usable:
            continue
        runs = tuple(f"{at}: {each}" for at in usable for each in _usable(having[at], name))
        if len(usable) == len(having) and (command := _in_every_member(root, tool, name)):
            return [Check(command, runs)]
        option = {"npm": "--prefix", "pnpm": "--dir"}.get(tool, "--cwd")
        verb = f"run {option} {{}} {name}" if tool == "bun" else f"{option} {{}} run {name}"
        places = (shlex.quote(str(at.relative_to(root))) for at in usable)
        return [Check(f"{tool} {verb.format(place)}") for place in places]
    return []


def _in_every_member(root: Path, tool: str, name: str) -> str:
    """Of those that have the script. Yarn 1 has no such command."""
    if tool == "yarn":
        is_modern = "__metadata:" in text_of(root / "yarn.lock")
        return f"yarn workspaces foreach --all --topological-dev run {name}" * is_modern
    return {
        "pnpm": f"pnpm -r run {name}",
        "npm": f"npm run {name} --workspaces --if-present",
        "bun": f"bun run --workspaces --if-present {name}",
    }[tool]


def _usable(manifest: Manifest, name: str) -> tuple[str, ...]:
    runs = _runs(manifest.get("scripts") or {}, name, set())
    is_gone = any(each.startswith("next lint") for each in runs) and _major(manifest, "next") >= 16
    return () if is_gone or any(map(NO_CHECK.search, runs)) else tuple(runs)


def _major(manifest: Manifest, package: str) -> int:
    """Next.js 16 has no `lint`, and many a project has kept the script that its template gave."""
    wanted = " ".join(str((manifest.get(key) or {}).get(package, "")) for key in DEPENDENCIES)
    return int(number[0]) if (number := re.search(r"\d{1,4}", wanted)) else 0


def _runs(scripts: dict[str, str], name: str, seen: set[str]) -> list[str]:
    """What a script comes down to, through its hooks and the scripts that it calls."""
    if name not in scripts or name in seen:
        return []
    seen.add(name)
    found = []
    for each in (f"pre{name}", name, f"post{name}"):
        for command in commands_in(str(scripts.get(each, ""))):
            called = _called(command, scripts)
            found += [line for inner in called for line in _runs(scripts, inner, seen)]
            found += [] if called and " --" not in command else [command]
    return found


def _called(command: str, scripts: dict[str, str]) -> list[str]:
    program, *words = (each.strip("'\"") for each in command.split())
    if program in RUNS_SEVERAL or program == "concurrently":
        patterns = [re.sub(r"^(npm|pnpm|yarn):", "", each) for each in words]
        return [name for name in scripts if any(fnmatchcase(name, each) for each in patterns)]
    target = call[2].strip("'\"") if (call := RUNS_SCRIPTS.match(command)) else ""
    if prefix := re.fullmatch(r"/\^([\w:-]+)(?:\.\*)?/", target):  # pnpm's pattern
        return [name for name in scripts if name.startswith(prefix[1])]
    return [target] if target in scripts else []


def _needs_build(root: Path, members: dict[Path, Manifest], checks: list[Check]) -> bool:
    """Whether a check, or a member that uses another, reads what only a build makes."""
    read = [
        path
        for check in checks
        for each in check.runs
        for path in re.findall(r"(?<= )(?:\./)?((?:dist|build|out|lib)/)", each)
    ]
    used = {name for each in members.values() for key in DEPENDENCIES for name in each.get(key, {})}
    for at, member in members.items():
        if member.get("name") in used:
            entries = json.dumps([member.get(key) for key in ("main", "types", "exports")])
            folders = re.findall(r'"(?:\./)?([\w-]+/)', entries)
            read += [f"{at.relative_to(root)}/{each}" for each in folders]
    return any(is_ignored(root, f"{each}index.js") for each in dict.fromkeys(read))
