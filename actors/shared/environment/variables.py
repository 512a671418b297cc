"""The person's variables, made to lead into a copy instead of their checkout or a worktree."""

import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from devplane.actors.shared.environment import commandpaths, owninstall, pythonlayer
from devplane.actors.shared.environment.mapping import Mapping
from devplane.actors.shared.git.run import Git
from devplane.actors.shared.system import folders
from devplane.actors.shared.system.stamps import digest
from devplane.hookclient.engine.paths import inside

SYSTEM_PROGRAMS = ("/usr/bin", "/bin", "/usr/sbin", "/sbin")  # too many links to follow each time
# They name the person, or Devplane, whichever folder that lies in.
NEVER_MAPPED = ("HOME", "DEVPLANE_HOME", "SHELL")


@dataclass
class Surroundings:
    given: dict[str, str]
    repository: str
    copy: str
    own: Path  # a folder for what this needs to make
    worktree: str = ""

    @cached_property
    def python(self) -> pythonlayer.Python | None:
        return pythonlayer.find(self.given, self.repository)

    @property
    def layer(self) -> Path:
        return self.own / "python"

    @property
    def moves(self) -> dict[str, str]:
        return dict.fromkeys(filter(None, [self.repository, self.worktree]), self.copy)

    def variables(self) -> dict[str, str]:
        """Makes the layer if it is missing. Ask again after setup, which may make a venv."""
        python, moves = self.python, self.moves
        if python:
            self._lay(python, self.layer)
        venv = self._venv(python)
        mapping = Mapping(moves | ({python.venv: venv} if python and python.venv else {}))
        mapped = {name: self._mapped(name, value, mapping) for name, value in self.given.items()}
        if python:
            first = dict.fromkeys([f"{venv}/bin", f"{self.layer}/bin"])
            mapped["PATH"] = ":".join([*first, mapped.get("PATH", os.defpath)])
            if python.venv or "CONDA_PREFIX" in mapped:  # where uv and poetry install
                mapped["VIRTUAL_ENV"] = venv
            # Its own cache is out of a sandbox's sight, and would keep one for each copy for ever.
            mapped["POETRY_VIRTUALENVS_IN_PROJECT"] = "true"
        return mapped

    def _lay(self, python: pythonlayer.Python, layer: Path) -> None:
        mark, wanted = layer / "made-for", digest(python, self.copy)
        if not mark.is_file() or mark.read_text() != wanted:
            folders.remove(layer)
            moves = self.moves | owninstall.other_clones(python.sites, self.repository, self.copy)
            site = pythonlayer.make(python, layer, moves, self.given.get("PATH", os.defpath))
            owninstall.redirect(python.sites, self.repository, self.copy, site)
            mark.write_text(wanted)

    def _venv(self, python: pythonlayer.Python | None) -> str:
        """The copy's own, where `include` or setup has put one in the place of the person's."""
        own = Mapping(self.moves).path(python.venv) if python else ""
        if not inside(own or "/", self.copy) or not os.path.isfile(f"{own}/pyvenv.cfg"):
            return str(self.layer)
        named = [
            each
            for site in Path(own).glob("lib/*/site-packages")
            for each in pythonlayer.pointers_in(site)
        ]
        is_plain_copy = pythonlayer.leads_to(self.repository, [*named, Path(own, "bin/pip")])
        return str(self.layer) if is_plain_copy else own

    def commands(self, commands: list[str]) -> list[str]:
        """Where one names the project's files, or an environment that has them, by their path."""
        home = self.given.get("HOME", "/nowhere")
        known = [self.repository, self.python.venv if self.python else ""]
        return [commandpaths.turned(each, home, known, self._stand_in) for each in commands]

    def _stand_in(self, path: str) -> str:
        folder, is_program, program = path.rpartition("/bin/")
        venv = os.path.realpath(folder if is_program else os.path.dirname(path))
        if (is_program or path.endswith("/bin")) and (python := pythonlayer.of_venv(venv)):
            layer = self._layer_over(python)
            return layer and os.path.normpath(f"{layer}/bin/{program * bool(is_program)}")
        moved = Mapping({self.repository: self.copy}).path(path)
        if moved == path or inside(path, self.copy):
            return ""
        # What only the person's checkout has, such as a .env, is what the command came for.
        name, git = os.path.relpath(moved, self.copy), Git(self.repository, self.given)
        return moved if git.maybe("--literal-pathspecs", "ls-files", "--", name) else ""

    def _layer_over(self, python: pythonlayer.Python) -> str:
        """Or "", for an environment that is not active and holds nothing of the project's."""
        if self.python and python.venv == self.python.venv:
            return self._venv(python)
        if not pythonlayer.leads_to(self.repository, python.pointers()) and not (
            owninstall.redirects(python.sites, self.repository, self.copy)
        ):
            return ""
        self._lay(python, layer := self.own / f"python-{digest(python.venv)[:8]}")
        return str(layer)

    def _mapped(self, name: str, value: str, mapping: Mapping) -> str:
        if name in NEVER_MAPPED:
            return value
        is_list = name.endswith("PATH")
        parts = value.split(":") if is_list else [value]
        moved = [self._entry(each, mapping) if is_list else mapping.text(each) for each in parts]
        if inside(self.given.get("HOME", "/nowhere"), self.repository):
            # Then nearly everything is in the checkout, and only what is committed is the project.
            moved = [
                new if os.path.exists(new) else old for old, new in zip(parts, moved, strict=True)
            ]
        return ":".join(moved)

    def _entry(self, folder: str, mapping: Mapping) -> str:
        """A folder that holds links into the checkout, as `npm link` leaves, gets a stand-in."""
        moved = mapping.path(folder)
        if moved != folder or not os.path.isabs(folder) or folder in SYSTEM_PROGRAMS:
            return moved
        if not (links := mapping.links_in(folder)):
            return folder
        # Node finds a package's own dependencies only in a folder of the same name.
        mirror = self.own / "mirrors" / digest(folder, links)[:12] / os.path.basename(folder)
        scopes = {name.partition("/")[0] for name in links if "/" in name}
        names = [each for each in os.listdir(folder) if each not in scopes]
        names += [f"{scope}/{each}" for scope in scopes for each in os.listdir(f"{folder}/{scope}")]
        for name in names:
            if not os.path.lexists(mirror / name):
                (mirror / name).parent.mkdir(parents=True, exist_ok=True)
                (mirror / name).symlink_to(links.get(name, f"{folder}/{name}"))
        return str(mirror)
