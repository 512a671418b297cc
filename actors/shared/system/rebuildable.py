"""Folders and files that a tool makes again, so that no copy of one is the only copy."""

import os
import re

CACHES = frozenset(
    (
        "__pycache__ .pytest_cache .mypy_cache .ruff_cache .hypothesis .tox .nox .cache .next "
        ".turbo .gradle .vite .vite-temp .vitest-cache .nyc_output .parcel-cache"
    ).split()
)
# People give their own folders these names too, so a file must show that a tool made it.
TELLTALES = {
    "target": ("CACHEDIR.TAG", "../Cargo.toml", "../pom.xml", "../build.sbt"),
    "coverage": ("lcov.info", "coverage-final.json", "clover.xml", "lcov-report", ".last_run.json"),
    "htmlcov": ("status.json",),
}
PACKAGES = frozenset("node_modules bower_components .pnpm-store Pods .dart_tool".split())
COMPILED = re.compile(
    r"\.(py[co]|o|class|tsbuildinfo)$|\.egg-info/"
    r"|(^|/)\.(coverage(\.[^/]*\d[^/]*)?|DS_Store|eslintcache|stylelintcache)$"
)


def is_cache(folder: str) -> bool:
    name = os.path.basename(folder)
    if name not in CACHES and holds_dependencies(folder):  # uv tags a virtual environment as one
        return False
    signs = TELLTALES.get(name, ("CACHEDIR.TAG",) if name.startswith(".") else ())
    return name in CACHES or any(os.path.exists(f"{folder}/{sign}") for sign in signs)


def holds_dependencies(folder: str) -> bool:
    return os.path.basename(folder) in PACKAGES or os.path.isfile(f"{folder}/pyvenv.cfg")


def is_rebuildable(folder: str) -> bool:
    return is_cache(folder) or holds_dependencies(folder)
