"""Telling a gate that is red for want of `workspace.setup` from one that the agent can mend."""

import json
import os
import re
from pathlib import Path

from devplane.actors.shared.git.trees import Worktree
from devplane.actors.shared.projects.guesses import guess, pip_line
from devplane.actors.shared.system import folders
from devplane.actors.shared.system.rebuildable import holds_dependencies
from devplane.schemas.work.checks import CommandResult

MISSING_NAME = re.compile(
    r"""No module named '?(\w+)|Cannot find (?:module|package) '((?:@[\w.-]+/)?\w[\w.-]*)"""
    r"""|(\w[\w.-]*): (?:command )?not found|Command "(\w[\w.-]*)" not found"""
)
COMPLAINT = re.compile(r"not found|No such file|[Cc]annot find|can't open")
PLACES = ("{}", ".bin/{}", "bin/{}", "lib/*/site-packages/{}", "lib/*/site-packages/{}.py")
MANIFESTS = ("package.json", "pyproject.toml", "setup.py", "setup.cfg", "requirements*.txt")
UNKNOWN = "THE COMMAND THAT INSTALLS YOUR DEPENDENCIES"


def advice(worktree: Worktree, failed: CommandResult) -> str:
    """What to tell the person, or "" if the cause lies elsewhere."""
    work, root = worktree.work, Path(worktree.work.checkout.worktree)
    if work.terms.setup or not (lacked := _lacked(worktree, failed)):
        return ""
    is_folder = lacked in dict(_installed(worktree))
    setup = _setup_for(root, failed.command, lacked if is_folder else "")
    line = f"setup = {json.dumps(setup or UNKNOWN)}"
    return (
        f"a fresh checkout lacks {lacked}, and nothing installs it. Add {line} under [workspace] "
        f"in devplane.toml, then run `devplane work retry {work.id}`"
    )


def _setup_for(root: Path, command: str, folder: str) -> str:
    """One whose packages the gate will find, as it is written."""
    setup = guess(root).setup
    for runner, own in (("uv run", "uv sync --locked"), ("poetry run", "poetry install")):
        if own in setup and runner not in command and (runner, folder) != ("uv run", ".venv"):
            setup = setup.replace(own, pip_line(root) or own)
    if folder and "node_modules" not in folder:
        setup = setup.replace("python3 -m pip", f"python3 -m venv {folder} && {folder}/bin/pip")
    return setup


def _lacked(worktree: Worktree, failed: CommandResult) -> str:
    root, installed = Path(worktree.work.checkout.worktree), _installed(worktree)
    # What the command, or a complaint in its output, names inside a folder of dependencies.
    complaints = [line for line in failed.output.split("\n") if COMPLAINT.search(line)]
    words = re.findall(r"[\w@./-]+", "\n".join([failed.command, *complaints]))
    for word in (each.removeprefix(f"{root}/").removeprefix("./") for each in words):
        for name, place in installed:
            inner = word.removeprefix(f"{name}/")
            if inner not in ("", word) and os.path.lexists(place / inner):
                return name
    files = [file for pattern in MANIFESTS for file in root.glob(pattern) if file.is_file()]
    declared = " ".join(os.fsdecode(file.read_bytes()) for file in files)
    is_given = any(holds_dependencies(f"{root}/{each}") for each in worktree.work.checkout.included)
    for name in ("".join(groups) for groups in MISSING_NAME.findall(failed.output)):
        if (root / "src" / name / "__init__.py").exists():  # the project itself
            if f"No module named '{name}'" in failed.output and not is_given:
                return name
        elif not (root / name).exists() and not (root / f"{name}.py").exists():
            spelling = re.escape(name).replace("_", "[-_]")
            is_declared = re.search(rf"""(?i)(^|["'\s]){spelling}(["'\s<>=~\[]|$)""", declared)
            found = (
                p
                for _, place in installed
                for each in PLACES
                for p in place.glob(each.format(name))
            )
            if any(found) or (is_declared and not is_given):
                return name
    return ""


def _installed(worktree: Worktree) -> list[tuple[str, Path]]:
    """The folders of dependencies that the agent or the person has, and the gate does not."""
    work = worktree.work
    root, own = Path(work.checkout.worktree), Path(work.repository)
    places = [(path, root / path) for path in worktree.ignored]
    places += [
        (str(each.relative_to(own)), each) for each in (*own.glob("*"), *own.glob("*/node_modules"))
    ]
    given = set(work.checkout.included)
    return [
        (n, p) for n, p in places if holds_dependencies(str(p)) and not folders.is_within(n, given)
    ]
