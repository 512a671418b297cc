"""A copy of the project that is installed in the person's Python, as by `pip install .`.

Tests would import it, and pass whatever the commit holds. So its modules are redirected.
"""

import contextlib
import csv
import glob
import json
import os
import re
import tomllib
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote

from devplane.actors.shared.environment.mapping import Mapping
from devplane.actors.shared.system import folders
from devplane.hookclient.engine.paths import inside

# The name marks it as an editable install, whose paths are turned whenever it is copied.
MODULE = "__editable___devplane_own"
PROJECT_FOLDERS = ("", "*/", "packages/*/", "libs/*/", "src/*/")
SOURCE_FOLDERS = ("src", ".", "lib", "python")
DECLARED_NAME = re.compile(r"""(?m)(?:^|[(,])\s*name\s*=\s*["']?([\w.-]+)""")
# A finder for the folder, not on `meta_path`, where pytest puts its own first.
REDIRECT = """\
import os, sys
from importlib import machinery as m

class Finder(m.FileFinder):
    def find_spec(self, name, target=None):
        for record, written, sources in FOLDERS[self.path].get(name, ()):
            # Unless setup has installed the commit over it.
            if os.path.exists(record) and int(os.stat(record).st_mtime) == written:
                return m.PathFinder.find_spec(name, sources)
        return super().find_spec(name, target)

def hook(folder):
    if folder not in FOLDERS:
        raise ImportError
    return Finder(folder, (m.ExtensionFileLoader, m.EXTENSION_SUFFIXES),
        (m.SourceFileLoader, m.SOURCE_SUFFIXES), (m.SourcelessFileLoader, m.BYTECODE_SUFFIXES))

FOLDERS = {}
sys.path_hooks.insert(0, hook)
for each in FOLDERS:
    sys.path_importer_cache.pop(each, None)
"""

# By installed folder and module: the file that lists it, that file's time, and where its source is.
Redirects = dict[str, dict[str, list[tuple[str, int, list[str]]]]]


def redirect(sites: list[str], repository: str, copy: str, into: Path) -> None:
    """Has the Python whose packages are `into` take the project's modules from the copy."""
    if found := redirects(sites, repository, copy):
        text = REDIRECT.replace("FOLDERS = {}", f"FOLDERS = {found!r}")
        (into / f"{MODULE}.py").write_text(text, encoding="utf-8")
        (into / f"{MODULE}.pth").write_text(f"import {MODULE}\n")


def redirects(sites: list[str], repository: str, copy: str) -> Redirects:
    found: Redirects = {}
    declared, mapping = _declared(repository), Mapping({repository: copy})
    for site in sites:
        for listing, project, is_certain in _installed(Path(site), repository, declared):
            for module in () if _is_setups(listing, repository, copy) else _modules(listing):
                homes = _homes(project, module)
                if homes or is_certain:
                    homes += [project / each for each in SOURCE_FOLDERS]
                    sources = [mapping.path(str(each / module.parent)) for each in homes]
                    entry = str(listing), int(listing.stat().st_mtime), list(dict.fromkeys(sources))
                    names = found.setdefault(str(site / module.parent), {})
                    names.setdefault(".".join(module.parts), []).append(entry)
    return found


def other_clones(sites: list[str], repository: str, copy: str) -> dict[str, str]:
    """Where the project is installed as an editable from some other folder than this checkout."""
    declared, found = _declared(repository), {}
    for info in (each for site in sites for each in Path(site).glob("*.dist-info")):
        if declared.get(_name_of(info)) == Path(repository):
            origin, is_editable = _origin(info)
            if is_editable and not inside(origin, repository):
                found[origin] = copy
    return found


def uninstall_local(venv: Path) -> None:
    """Takes out each package that was installed from a folder, as against a registry."""
    for info in list(venv.glob("lib/*/site-packages/*.dist-info")):
        if _origin(info)[0]:
            for row in filter(None, csv.reader((info / "RECORD").read_text().splitlines())):
                if inside(path := os.path.normpath(info.parent / row[0]), str(venv)):
                    folders.remove(path)
            folders.remove(info)


def _is_setups(listing: Path, repository: str, copy: str) -> bool:
    """Whether it was installed in the copy, rather than brought there from the person's."""
    if not listing.is_relative_to(copy):
        return False
    theirs = repository / listing.relative_to(copy)
    return not theirs.is_file() or theirs.read_bytes() != listing.read_bytes()


def _installed(
    site: Path, repository: str, declared: dict[str, Path]
) -> Iterator[tuple[Path, Path, bool]]:
    """Each one's list of files, its folder in the checkout, and whether more than a name says so.

    An example or a fixture may share its name with a real dependency.
    """
    names = os.listdir(site) if os.path.isdir(site) and os.access(site, os.R_OK) else []
    for name in (each for each in sorted(names) if each.endswith((".dist-info", ".egg-info"))):
        # Most come from a registry, and this runs before every gate.
        is_declared = _normal(name.rpartition(".")[0].partition("-")[0]) in declared
        if not is_declared and not os.path.exists(f"{site}/{name}/direct_url.json"):
            continue
        info = site / name
        listing = info / ("RECORD" if info.suffix == ".dist-info" else "top_level.txt")
        origin, is_editable = _origin(info)
        named = declared.get(_name_of(info))
        if is_editable or not listing.is_file():
            continue
        if origin and inside(origin, repository):
            yield listing, Path(origin), True
        elif named:
            yield listing, named, named == Path(repository)


def _origin(info: Path) -> tuple[str, bool]:
    """The folder that it was installed from, and whether as an editable."""
    try:
        said = json.loads((info / "direct_url.json").read_bytes())
        folder = os.path.realpath(unquote(said["url"].removeprefix("file://")))
        return folder, bool(said["dir_info"].get("editable"))
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return "", False


def _name_of(info: Path) -> str:
    return _normal(info.stem.partition("-")[0])


def _normal(name: str) -> str:
    return re.sub(r"[-_.]+", "_", name).lower()


def _declared(repository: str) -> dict[str, Path]:
    """The folder of each Python project in the checkout, by its name."""
    found: dict[str, Path] = {}
    for folder in PROJECT_FOLDERS:
        places = glob.glob(folder, root_dir=repository, include_hidden=True) if folder else [""]
        for manifest in ("pyproject.toml", "setup.cfg", "setup.py"):
            for path in filter(os.path.isfile, (f"{repository}/{e}{manifest}" for e in places)):
                with contextlib.suppress(OSError, ValueError, LookupError, TypeError):
                    found.setdefault(_normal(_name_in(Path(path))), Path(path).parent)
    return found


def _name_in(manifest: Path) -> str:
    text = manifest.read_text(encoding="utf-8")
    if manifest.suffix != ".toml":
        return str(DECLARED_NAME.findall(text)[0])
    tables = tomllib.loads(text)
    return str(tables.get("project", {}).get("name") or tables["tool"]["poetry"]["name"])


def _modules(listing: Path) -> set[Path]:
    """The outermost that are wholly its own: a namespace package may hold other projects too."""
    lines = listing.read_text(encoding="utf-8", errors="replace").splitlines()
    if listing.name != "RECORD":
        return {Path(each) for each in lines if each.isidentifier()}
    files = {Path(row[0]) for row in csv.reader(lines) if row}
    found = set()
    for file in (each for each in files if each.suffix in (".py", ".so")):
        packages = [each for each in file.parents[:-1] if each / "__init__.py" in files]
        found.add(packages[-1] if packages else file.with_name(file.name.partition(".")[0]))
    importable = (each for each in found if all(map(str.isidentifier, each.parts)))
    return {each for each in importable if not each.name.startswith(("__editable_", "_editable_"))}


def _homes(project: Path, module: Path) -> list[Path]:
    """The folders from which the module can be imported."""
    inner = [each for each in sorted(project.glob("[!.]*")) if each.name not in ("build", "dist")]
    return [
        folder
        for folder in (project, *inner)
        if os.path.isfile(f"{folder}/{module}/__init__.py")
        or os.path.isfile(f"{folder}/{module}.py")
    ]
