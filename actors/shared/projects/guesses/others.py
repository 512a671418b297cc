"""The checks of Cargo, Go and make. A sandboxed check fetches nothing, so setup does."""

import re
import shlex
import tomllib
from pathlib import Path

from devplane.actors.shared.projects.guesses.parts import Check, Found, commands_in, text_of

TARGET = re.compile(r"^([\w -]+?)\s*::?(?![=:])([^\n#]*).*((?:\n\t.*)*)", re.MULTILINE)
SUBMAKE = re.compile(r"(?:make|\$[({]MAKE[)}]) ([\w -]+)")


def cargo(root: Path) -> Found:
    """In a workspace, plain `cargo test` may test the root's package alone."""
    is_workspace = "workspace" in tomllib.loads(text_of(root / "Cargo.toml"))
    return [Check("cargo test --workspace" if is_workspace else "cargo test")], "cargo fetch"


def go(root: Path) -> Found:
    """`./...` stops at the edge of a module, so each of a workspace's is named."""
    work = re.sub(r"//.*", "", text_of(root / "go.work"))
    used = " ".join(map("".join, re.findall(r"\buse\s*(?:\(([^)]*)\)|(\S+))", work)))
    folders = [each.rstrip("/").removeprefix("./") for each in shlex.split(used)] or ["."]
    inside = [each for each in folders if not each.startswith(("..", "/"))]
    packages = shlex.join("./..." if each == "." else f"./{each}/..." for each in inside)
    setup = "" if (root / "vendor/modules.txt").is_file() else "go mod download"
    return [Check(f"go vet {packages}"), Check(f"go test {packages}")], setup


def make(root: Path) -> Found:
    rules: dict[str, tuple[list[str], list[str]]] = {}
    for names, needs, recipe in TARGET.findall(text_of(root / "Makefile").replace("\\\n", " ")):
        for name in names.split():
            earlier, lines = rules.setdefault(name, ([], []))
            earlier += needs.split()
            for line in (each.lstrip("@-+") for each in commands_in(recipe)):
                if inner := SUBMAKE.fullmatch(line):
                    earlier += inner[1].split()
                else:
                    lines.append(line.replace("$@", name))

    def runs(name: str) -> tuple[str, ...]:
        reached = [name]
        for each in reached:
            reached += [need for need in rules[each][0] if need in rules and need not in reached]
        return tuple(line for each in reached for line in rules[each][1])

    names = [name for name in ("lint", "check", "test") if name in rules]
    return [Check(f"make {name}", runs(name)) for name in names], ""
