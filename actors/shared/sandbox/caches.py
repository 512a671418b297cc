"""The package caches of a scratch home. The person's own are read, and never written."""

import contextlib
import os
import re
import shutil
import sqlite3
from pathlib import Path

from devplane.actors.shared.sandbox import toolchains
from devplane.actors.shared.sandbox.installations import installation, parts
from devplane.actors.shared.sandbox.network import registries
from devplane.actors.shared.sandbox.walls import Mount, Walls
from devplane.hookclient.system import read_file

CRATES = ("registry/cache", "registry/index")
GIT_CRATE = re.compile(r"""(?:"git\+|\bgit *= *["'])[^"'?#]*/([\w.-]+?)(?:\.git)?/?["'?#]""")
GO_MODULE = re.compile(r"(?m)^(\w[\w.~/-]*) (v[\w.+-]+)(/go\.mod)? h1:")


def lend(
    walls: Walls, tree: str, own_home: Path, given: dict[str, str], setups: Path | None = None
) -> None:
    """What tools keep in a home and not in the project. A scratch home keeps what it has.

    `setups` is the home in which a sandboxed setup has run.
    """
    home, later = Path(given.get("HOME", "/")), [setups] if setups else []
    cargo = Path(given.get("CARGO_HOME") or home / ".cargo").resolve()
    _lend_crates(walls, tree, own_home / ".cargo", [cargo, *(each / ".cargo" for each in later)])
    modules = [_go_cache(given, home), *(each / "go/pkg/mod" for each in later)]
    _lend_go(walls, tree, own_home / "go", modules)
    cache = Path(given.get("XDG_CACHE_HOME") or home / ".cache")
    _lend_hooks(walls, tree, own_home, Path(given.get("PRE_COMMIT_HOME") or cache / "pre-commit"))


def _texts(tree: str, *names: str) -> list[str]:
    """Of the files of these names, at the top or in a part of the project."""
    patterns = (f"{folder}{name}" for folder in ("", "*/", "*/*/") for name in names)
    return [_text(path) for pattern in patterns for path in Path(tree).glob(pattern)]


def _text(path: Path) -> str:
    with contextlib.suppress(OSError):
        return (read_file(str(path)) or b"").decode(errors="replace")
    return ""


def _lend_crates(walls: Walls, tree: str, own: Path, sources: list[Path]) -> None:
    """A link to each crate, and a copy of each git dependency that the project names."""
    if not (manifests := _texts(tree, "Cargo.toml", "Cargo.lock")):
        return
    named = {name.lower() for name in GIT_CRATE.findall("\n".join(manifests))}
    of_git = {
        source: [
            str(each.relative_to(source))
            for kind in ("db", "checkouts")
            for each in source.glob(f"git/{kind}/*")
            if each.name.rpartition("-")[0].lower() in named
        ]
        for source in sources
    }
    mounts = [each for source in sources for each in parts(source, list(CRATES))]
    walls.show(mounts)
    if os.path.lexists(own):
        return
    own.mkdir()
    (own / "config.toml").write_text(registries.cargo_settings(sources[0]))
    for mount in mounts:
        top = own.joinpath(*Path(mount.target).parts[-2:])
        for folder, _, names in os.walk(mount.source):
            (copy := top / os.path.relpath(folder, mount.source)).mkdir(parents=True, exist_ok=True)
            for name in names:
                with contextlib.suppress(FileExistsError):
                    (copy / name).symlink_to(f"{mount.target}{folder[len(mount.source) :]}/{name}")
    for source in reversed(sources):  # a setup's began as a copy of the person's
        for name in of_git[source]:
            if _is_plain(source, name) and (source / name).is_dir() and not (own / name).exists():
                of_the_fetch = shutil.ignore_patterns("FETCH_HEAD")  # its URL may hold a login
                shutil.copytree(source / name, own / name, symlinks=True, ignore=of_the_fetch)


def _is_plain(source: Path, name: str) -> bool:
    """Whether no link lies on the way, as one that a sandboxed setup left might."""
    return os.path.realpath(source / name) == f"{source}/{name}"


def _go_cache(given: dict[str, str], home: Path) -> Path:
    folders = given.get("XDG_CONFIG_HOME") or home / ".config", home / "Library/Application Support"
    written = "\n".join(_text(Path(each, "go/env")) for each in folders)
    settings = dict(re.findall(r"(?m)^(\w+)=(.+)", written)) | given
    first = settings.get("GOPATH", "").partition(":")[0] or home / "go"
    return Path(settings.get("GOMODCACHE") or Path(first, "pkg/mod")).resolve()


def _lend_go(walls: Walls, tree: str, own: Path, sources: list[Path]) -> None:
    """Only the modules that go.sum names, since the cache holds other projects' private ones.

    Go unpacks each, and compares it with go.sum, as if it had just been downloaded.
    """
    if not _texts(tree, "go.mod"):
        return
    # A project may ask for a newer Go, which is looked for on the PATH before it is downloaded.
    newer = {
        found[1]: each
        for each in sources[0].glob("golang.org/toolchain@*")
        if (found := re.search(r"-(go[\w.]+)\.\w+-\w+$", each.name))
    }
    walls.show([mount for each in newer.values() for mount in installation(each)])
    walls.environment["PATH"] += f":{walls.environment['HOME']}/go/bin"
    if os.path.lexists(own):
        return
    (own / "bin").mkdir(parents=True)
    for version, folder in newer.items():
        (own / "bin" / version).symlink_to(folder / "bin/go")
    listed = GO_MODULE.findall("\n".join(_texts(tree, "go.sum", "go.work.sum")))
    for module, version, is_manifest in set(listed):
        stem = re.sub("[A-Z]", lambda letter: f"!{letter[0].lower()}", f"{module}/@v/{version}")
        for kind in ("mod",) if is_manifest else ("zip", "info"):
            name = f"cache/download/{stem}.{kind}"
            having = (e for e in sources if os.path.isfile(e / name) and _is_plain(e, name))
            if source := next(having, None):
                (copy := own / "pkg/mod" / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(source / name, copy)


def _lend_hooks(walls: Walls, tree: str, own_home: Path, store: Path) -> None:
    """The environments that pre-commit has installed for the repositories that are named."""
    settings = _text(Path(tree, ".pre-commit-config.yaml"))
    if not settings or not (store / "db.db").is_file():
        return
    rows = []
    with contextlib.suppress(sqlite3.Error):
        theirs = sqlite3.connect(f"{(store / 'db.db').absolute().as_uri()}?mode=ro", uri=True)
        with contextlib.closing(theirs):
            rows = theirs.execute("SELECT repo, ref, path FROM repos").fetchall()
    words = {each for each in re.split(r"""[\s"',{}]+""", settings) if "/" in each}
    # A name ends in the hook's further dependencies, after a colon.
    rows = [row for row in rows if any(f"{row[0]}:".startswith(f"{each}:") for each in words)]
    folders = [Path(path) for _, _, path in rows]
    walls.show(parts(store, [each.name for each in folders]))
    venvs = toolchains.venvs_in(*map(str, folders))
    walls.show([mount for venv in venvs for mount in toolchains.base_of(venv)])
    if os.path.lexists(own_home / ".cache"):
        return
    (own := own_home / ".cache/pre-commit").mkdir(parents=True)
    with contextlib.closing(sqlite3.connect(own / "db.db")) as lent, lent:
        lent.execute("CREATE TABLE repos (repo TEXT, ref TEXT, path TEXT, PRIMARY KEY (repo, ref))")
        lent.executemany("INSERT INTO repos VALUES (?, ?, ?)", rows)


def pnpm_store(path: str) -> dict[str, str]:
    """Left to itself, it would make one in the project, which is on another mount than home."""
    return {f"{tool}_config_store_dir": path for tool in ("npm", "pnpm")}


def stand_in_for_pnpm(walls: Walls, given: dict[str, str], store: Path, remaps: bool) -> None:
    """pnpm adds nothing to a `node_modules` unless its store is where it was. So `store` is."""
    data = given.get("XDG_DATA_HOME") or f"{given.get('HOME', '/')}/.local/share"
    theirs = f"{given.get('PNPM_HOME') or f'{data}/pnpm'}/store"
    place = theirs if remaps and os.path.isdir(theirs) else str(store)
    walls.mounts.append(Mount(str(store), place, writable=True))
    walls.environment |= pnpm_store(place)
