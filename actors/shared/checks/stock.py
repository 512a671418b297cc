"""The packages that the base's setup fetches, kept so that a sandboxed setup needs no network.

Setup reads more than manifests: a README, a module with the version, a folder that it lists. An
agent that edits one adds no dependency, and its work must not wait for a registry to be admitted.
Only the base's setup ever writes here. A sandbox gets a copy.
"""

import os
import re
import shutil
import time
from pathlib import Path

from devplane.actors.shared.checks import wheelhouse
from devplane.actors.shared.checks.checkout import MAX_AGE_SECONDS, FreshCheckout
from devplane.actors.shared.environment import copying, owninstall
from devplane.actors.shared.sandbox import caches
from devplane.actors.shared.system import folders
from devplane.actors.shared.system.stamps import digest

MANIFEST = re.compile(
    r"(^|/)(pyproject\.toml|setup\.(py|cfg)|[^/]*requirements[^/]*(/[^/]*)?\.txt|(uv|poetry)\.lock"
    r"|package(-lock)?\.json|pnpm-(lock|workspace)\.yaml|yarn\.lock|Cargo\.(toml|lock)|go\.(mod|sum))$"
)
CACHES = {"UV_CACHE_DIR": "uv", "npm_config_cache": "npm", "YARN_CACHE_FOLDER": "yarn"}
LENT = ["uv", "npm/_cacache", "yarn", "pnpm", "pnpm-store", "wheels"]  # no log, no pip's cache
NO_CACHE = ("PIP_NO_CACHE_DIR", "UV_NO_CACHE", "NPM_CONFIG_CACHE")
# Cargo and Go need no stock, since every sandbox is lent what they have fetched.
OFFLINE = "UV_OFFLINE PIP_NO_INDEX npm_config_offline pnpm_config_offline CARGO_NET_OFFLINE".split()
# Poetry cannot install from its cache alone, so what it installed is kept instead.
POETRYS_LOCK, POETRYS_VENV = "poetry.lock", ".venv"


class Stock:
    def __init__(self, checkout: FreshCheckout) -> None:
        self._checkout, self._folder = checkout, checkout.folder / "stock"
        self._mark, self._log = self._folder / "made-for", self._folder / "pip.log"
        request = checkout.request
        base, commit = map(checkout.owner.entries, (request.landed, request.commit))
        self.manifests = {path: entry for path, entry in base.items() if MANIFEST.search(path)}
        self._has_same_lock = base.get(POETRYS_LOCK) == commit.get(POETRYS_LOCK)
        self._key = digest(checkout.key, self.manifests)

    def is_current(self) -> bool:
        try:
            age = time.time() - self._mark.stat().st_mtime
            return self._mark.read_text() == self._key and 0 <= age < MAX_AGE_SECONDS
        except OSError:
            return False

    def _caches(self, folder: Path) -> dict[str, str]:
        found = {name: str(folder / each) for name, each in CACHES.items()}
        if any("pnpm-" in each for each in self.manifests):  # npm warns of what it does not know
            found |= caches.pnpm_store(str(folder / "pnpm-store"))
            found |= {f"{tool}_config_cache_dir": str(folder / "pnpm") for tool in ("npm", "pnpm")}
        return found

    def begin(self, environment: dict[str, str]) -> dict[str, str]:
        """The variables under which the base's setup fills it."""
        folders.remove(self._folder)
        self._folder.mkdir(mode=0o700)
        kept = {name: value for name, value in environment.items() if name not in NO_CACHE}
        of_pip = {"PIP_CACHE_DIR": str(self._folder / "pip"), "PIP_LOG": str(self._log)}
        return kept | self._caches(self._folder) | of_pip

    def downloads(self) -> list[str]:
        """The commands that complete it, once setup has passed."""
        return wheelhouse.gather(self._log, self._folder / "pip", self._folder / "wheels")

    def finish(self) -> None:
        tree = self._checkout.tree
        if (tree / POETRYS_LOCK).is_file():
            (kept := self._folder / "poetry").mkdir()
            shutil.copy2(tree / POETRYS_LOCK, kept)
            if (tree / POETRYS_VENV / "pyvenv.cfg").is_file():
                owninstall.uninstall_local(tree / POETRYS_VENV)
                shutil.move(tree / POETRYS_VENV, kept)
        for each in (self._log, self._folder / "pip", self._folder / "npm/_logs"):
            folders.remove(each)  # they may name a registry's login
        self._mark.write_text(self._key)

    def lend(self, into: Path) -> dict[str, str]:
        """Copies it to a sandbox's folder, and returns the variables that install from there."""
        into.mkdir()
        copying.bring(LENT, str(self._folder), str(into))
        if self._has_same_lock:
            kept, tree = self._folder / "poetry", self._checkout.tree
            names = [n for n in (POETRYS_LOCK, POETRYS_VENV) if not os.path.lexists(tree / n)]
            copying.bring(names, str(kept), str(tree))
        found = self._caches(into) | dict.fromkeys(OFFLINE, "true")
        return found | {"PIP_FIND_LINKS": (into / "wheels").as_uri(), "GOPROXY": "off"}
