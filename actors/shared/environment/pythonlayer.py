"""A virtual environment of the work's own, laid over the person's Python.

It sees their packages, but their editable installs point at the copy, and pip writes only to it.
"""

import fnmatch
import functools
import json
import os
import re
import shutil
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from devplane.actors.shared.environment.mapping import Mapping, with_interpreter
from devplane.actors.shared.system.stamps import digest, stamp

POINTERS = ("*.pth", "*.egg-link", "__editable__*.py", "_editable_impl_*.py")
MANIFESTS = ("pyproject.toml", "setup.py", "setup.cfg", "requirements*.txt")
MAX_SCRIPT_BYTES, PROBE_SECONDS = 1_000_000, 20
PROBE_KEPT_SECONDS = 60
CHOOSES = re.compile(r"PATH$|HOME$|PYTHON|PYENV|ASDF|MISE|CONDA|XDG_|LD_|DEVELOPER_DIR")
PROBE = """\
import json, site, sys, sysconfig
own = [site.getusersitepackages()] * bool(site.ENABLE_USER_SITE)
scripts = [site.getuserbase() + "/bin", sysconfig.get_path("scripts"), sys.prefix + "/bin"]
print(json.dumps([sys.executable, "%d.%d" % sys.version_info[:2], own + site.getsitepackages(),
    scripts, sys.prefix if sys.prefix != sys.base_prefix else ""]))
"""


@dataclass(frozen=True)
class Python:
    executable: str
    version: str
    sites: list[str]
    scripts: list[str]  # folders
    venv: str = ""

    def pointers(self) -> list[Path]:
        return [each for site in self.sites for each in pointers_in(Path(site))]

    def fingerprint(self) -> str:
        """It changes when a package is installed or removed."""
        files = [*self.sites, *self.scripts, *map(str, self.pointers())]
        return digest(self, [stamp(each) for each in files])


def pointers_in(site: Path) -> list[Path]:
    names = os.listdir(site) if os.path.isdir(site) and os.access(site, os.R_OK) else []
    found = {site / name for pattern in POINTERS for name in fnmatch.filter(names, pattern)}
    return sorted(filter(Path.is_file, found))


def find(environment: dict[str, str], repository: str) -> Python | None:
    """An active virtual environment; or whichever Python would run, if the project uses it."""
    search = environment.get("PATH", os.defpath)
    program = shutil.which("python3", path=search) or shutil.which("python", path=search)
    for venv in (str(Path(program or "/").parent.parent), environment.get("VIRTUAL_ENV", "/")):
        if os.path.isabs(venv) and (found := of_venv(os.path.realpath(venv))):
            return found
    if not program:
        return None
    chosen_by = tuple(each for each in sorted(environment.items()) if CHOOSES.match(each[0]))
    if not (said := _probe(program, repository, chosen_by, time.time() // PROBE_KEPT_SECONDS)):
        return None
    executable, version, sites, scripts, venv = said
    if venv:
        return of_venv(os.path.realpath(venv))
    sites, scripts = (list(dict.fromkeys(filter(os.path.isdir, each))) for each in (sites, scripts))
    python = Python(os.path.realpath(executable), version, sites, scripts)
    patterns = (f"{folder}{name}" for folder in ("", "*/") for name in MANIFESTS)
    is_wanted = any(any(Path(repository).glob(each)) for each in patterns)
    return python if is_wanted or leads_to(repository, python.pointers()) else None


@functools.lru_cache(maxsize=32)
def _probe(
    program: str, repository: str, environment: tuple[tuple[str, str], ...], _: float
) -> Any:
    try:
        said = subprocess.run(
            [program, "-E", "-c", f"import sys; del sys.path[0]\n{PROBE}"],
            cwd=repository,  # where pyenv and its like choose the version
            env=dict(environment),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=PROBE_SECONDS,
        )
        return json.loads(said.stdout)
    except (OSError, ValueError, subprocess.TimeoutExpired):  # then no gate can run it either
        return None


def leads_to(repository: str, files: list[Path]) -> bool:
    """Whether any of these scripts or pointers names a place in it."""
    mapping = Mapping({repository: ""})
    texts = (os.fsdecode(each.read_bytes()) for each in files if each.is_file())
    return any(mapping.text(text) != text for text in texts)


def of_venv(venv: str) -> Python | None:
    if not os.path.isfile(f"{venv}/pyvenv.cfg") or not os.path.exists(f"{venv}/bin/python"):
        return None
    for site in Path(venv).glob("lib/*/site-packages"):
        version = site.parent.name.removeprefix("python")
        executable = os.path.realpath(f"{venv}/bin/python")
        return Python(executable, version, [str(site)], [f"{venv}/bin"], venv)
    return None


def make(python: Python, layer: Path, moves: dict[str, str], search: str) -> Path:
    """Returns its folder of packages.

    `search` is the person's PATH, whose order the layer's programs must not upset.
    """
    library = Path(python.sites[0]).parent.name if python.venv else f"python{python.version}"
    site, programs = layer / "lib" / library / "site-packages", layer / "bin"
    site.mkdir(parents=True)
    programs.mkdir()
    (layer / "lib64").symlink_to("lib")
    for name in {"python", "python3", f"python{python.version}"}:
        (programs / name).symlink_to(python.executable)
    # Its packages stay where they are, even if that is inside the checkout.
    _lay_packages(
        python, site, Mapping(moves | {python.venv: python.venv} if python.venv else moves)
    )
    if python.venv:
        _lay_venv_programs(python, programs, Mapping(moves | {python.venv: str(layer)}))
        shutil.copyfile(f"{python.venv}/pyvenv.cfg", layer / "pyvenv.cfg")
    else:
        _lay_programs(python, programs, search)
        settings = f"home = {os.path.dirname(python.executable)}\nversion = {python.version}\n"
        (layer / "pyvenv.cfg").write_text(settings + "include-system-site-packages = false\n")
    return site


def _lay_packages(python: Python, site: Path, mapping: Mapping) -> None:
    # Python reads these files in order of name, and no others in a folder that one of them adds.
    (site / "!beneath.pth").write_bytes(os.fsencode("".join(f"{s}\n" for s in python.sites)))
    # An editable install in the layer must win over a release of the same package beneath it.
    last = f"import sys; sys.path.sort(key={python.sites!a}.__contains__)\n"
    (site / "zz-beneath.pth").write_text(last)
    for pointer in reversed(python.pointers()):
        lines = os.fsdecode(pointer.read_bytes()).split("\n")
        for number, line in enumerate(lines):
            is_path = pointer.suffix == ".pth" and not line.startswith(("import ", "import\t", "#"))
            if is_path and line.strip():
                lines[number] = mapping.path(os.path.join(pointer.parent, line.rstrip()))
            else:
                lines[number] = mapping.text(line)
        (site / pointer.name).write_bytes(os.fsencode("\n".join(lines)))
    for folder in python.sites:
        for name, target in mapping.links_in(folder).items():
            if "/" not in name and not os.path.lexists(site / name):
                (site / name).symlink_to(target)


def script_text(path: Path) -> str:
    """Of a program or an `activate` file that is text. Otherwise ""."""
    try:
        if not path.is_file() or path.stat().st_size > MAX_SCRIPT_BYTES:
            return ""
        with path.open("rb") as file:
            start = file.read(2)
            is_script = start == b"#!" or path.name.startswith("activate")
            return os.fsdecode(start + file.read()) if is_script else ""
    except OSError:
        return ""


def remapped(script: str, mapping: Mapping) -> str:
    first = script.partition("\n")[0]
    if first.startswith("#!/") and (python := mapping.text(first[2:])) != first[2:]:
        if " -" not in python:
            return with_interpreter(mapping.text(script), python)
    return mapping.text(script)


def _write_program(path: Path, text: str) -> None:
    path.write_bytes(os.fsencode(text))
    path.chmod(0o755)


def _lay_venv_programs(python: Python, programs: Path, mapping: Mapping) -> None:
    for path in Path(python.scripts[0]).iterdir():
        if os.path.lexists(own := programs / path.name):
            continue
        if text := script_text(path):
            _write_program(own, remapped(text, mapping))
        else:
            own.symlink_to(os.path.realpath(path))


def _lay_programs(python: Python, programs: Path, search: str) -> None:
    """The scripts of a Python that is no virtual environment share their folders with others."""
    found_in = os.path.dirname(shutil.which("python3", path=search) or "")
    for path in (each for folder in python.scripts for each in Path(folder).iterdir()):
        text = script_text(path)
        named = "".join(text[2:].partition("\n")[0].split()[:1])
        # The Python of another environment, such as pipx makes, is a link to the same program.
        is_foreign = os.path.isfile(Path(named).parent.parent / "pyvenv.cfg")
        if text[:2] == "#!" and os.path.realpath(named) == python.executable and not is_foreign:
            first = os.path.dirname(shutil.which(path.name, path=search) or "")
            if first in (str(path.parent), found_in) and not (programs / path.name).exists():
                _write_program(programs / path.name, with_interpreter(text, f"{programs}/python"))
