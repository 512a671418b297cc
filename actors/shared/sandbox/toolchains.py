"""Finding the person's toolchains, so that a project runs in the sandbox with no `mounts`.

They are found from the person's own environment. Nothing in a tree, which may be hostile, brings
in more than the code of a Python that is really installed.
"""

import os
import shutil
from dataclasses import dataclass, field
from pathlib import Path

from devplane.actors.shared.sandbox import installations
from devplane.actors.shared.sandbox.installations import parts
from devplane.actors.shared.sandbox.walls import Mount, hops
from devplane.hookclient.engine.paths import inside
from devplane.schemas.layout import Layout

PROGRAMS = (
    "python python3 pip uv uvx poetry pdm hatch tox pytest ruff pre-commit pyenv conda mamba "
    "micromamba node npm npx corepack pnpm pnpx yarn bun deno rustup cargo rustc rustdoc rustfmt "
    "cargo-fmt cargo-clippy clippy-driver cargo-nextest go gofmt java just"
).split()
# A version manager: the variable that names its folder, where that usually is, and what holds code.
MANAGERS = [
    ("PYENV_ROOT", [".pyenv"], "bin libexec shims versions version pyenv.d plugins"),
    ("RUSTUP_HOME", [".rustup"], "toolchains settings.toml update-hashes"),
    ("PNPM_HOME", [".local/share/pnpm", "Library/pnpm"], "pnpm pnpx bin .tools global nodejs"),
    ("COREPACK_HOME", [".cache/node/corepack"], "v1 lastKnownGood.json"),
    ("VOLTA_HOME", [".volta"], "bin tools layout.v4"),
    ("UV_PYTHON_INSTALL_DIR", [".local/share/uv/python"], "*python-* pypy-*"),
    ("HOMEBREW_PREFIX", [], "bin sbin lib libexec include opt share Cellar Frameworks"),
]
CHOICES = (
    "PYENV_VERSION RUSTUP_TOOLCHAIN CONDA_PREFIX CONDA_DEFAULT_ENV JAVA_HOME GOROOT DEVELOPER_DIR"
).split()
# A gate has no network, and its dependencies are read-only, so nothing may try to renew them.
SETTLED = {"UV_NO_SYNC": "1", "UV_OFFLINE": "1", "CARGO_NET_OFFLINE": "true", "GOPROXY": "off"}
PNPM_SETTLED = {f"{tool}_config_verify_deps_before_run": "false" for tool in ("npm", "pnpm")}


@dataclass
class Toolchains:
    mounts: list[Mount] = field(default_factory=list)
    variables: dict[str, str] = field(default_factory=dict)

    def with_python(self, executable: str, sites: list[str]) -> "Toolchains":
        """The one that the person's `python3` turned out to be, and its packages."""
        more = installations.needs(executable) + [Mount(each, each) for each in sites]
        return Toolchains(self.mounts + more, self.variables)

    def pythons(self) -> list[Path]:
        """Each installation or environment that may hold packages."""
        shown = {Path(each.source) for each in self.mounts}
        versions = [v for each in shown if each.name == "versions" for v in each.iterdir()]
        return sorted({*versions, *(each.parent for each in shown if each.name == "lib")})


def find(given: dict[str, str], home: Layout, trees: list[str], venvs: list[Path]) -> Toolchains:
    """`venvs` are the project's own, and nothing is taken from within `trees`."""
    found = Toolchains(variables={name: given[name] for name in CHOICES if name in given})
    own = map(str, (home.root, home.worktrees, home.rooms))
    foreign = [os.path.realpath(each) for each in (*trees, *own)]

    def is_foreign(path: str) -> bool:
        return any(inside(each, top) for top in foreign for each in (path, os.path.realpath(path)))

    folders = [each for each in given.get("PATH", "").split(":") if each[:1] == "/"]
    search = ":".join(each for each in folders if not is_foreign(os.path.normpath(each)))
    programs = {name: shutil.which(name, path=search) or "" for name in PROGRAMS}
    for program in programs.values():
        found.mounts += installations.needs(program and os.path.normpath(program))
    for variable, usual, names in MANAGERS:
        places = [given.get(variable, ""), *(f"{given.get('HOME')}/{each}" for each in usual)]
        if root := next((Path(e) for e in places if e[:1] == "/" and os.path.isdir(e)), None):
            present = [each.name for pattern in names.split() for each in root.glob(pattern)]
            found.mounts += parts(root, present)
            found.variables[variable] = str(root)
    for prefix in (given.get("CONDA_PREFIX", ""), given.get("JAVA_HOME", "")):
        found.mounts += installations.installation(Path(prefix)) if prefix[:1] == "/" else []
    for venv in venvs:
        found.mounts += base_of(venv)
    found.mounts = [
        m for m in found.mounts if not is_foreign(m.target) and not is_foreign(m.source)
    ]
    return found


def base_of(venv: Path) -> list[Mount]:
    mounts = []
    for hop in hops(venv / "bin/python")[1:] if (venv / "bin/python").exists() else ():
        prefix = hop.parent.parent
        if hop.parent.name == "bin" and any(prefix.glob(installations.PYTHON)):
            mounts += installations.installation(prefix)
    return mounts


def uses_pnpm(tree: str) -> bool:
    return any(any(Path(tree).glob(f"{folder}pnpm-lock.yaml")) for folder in ("", "*/"))


def settled(tree: str) -> dict[str, str]:
    return SETTLED | PNPM_SETTLED if uses_pnpm(tree) else SETTLED


def venvs_in(*trees: str) -> list[Path]:
    return [each.parent for tree in trees for each in Path(tree).glob("*/pyvenv.cfg")]
