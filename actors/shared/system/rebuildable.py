"""Folders and files that a tool makes again, so that no copy of one is the only copy."""

import os
import re

CACHES = frozenset(
    (
        "__pycache__ .pytest_cache .mypy_cache .ruff_cache .hypothesis .tox .nox .cache .next "
        ".turbo .gradle target coverage htmlcov .vite .vite-temp .vitest-cache .nyc_output "
        ".parcel-cache .import_linter_cache"
    ).split()
)
PACKAGES = frozenset("node_modules bower_components .pnpm-store Pods .dart_tool".split())
COMPILED = re.compile(
    r"\.(py[co]|[oa]|obj|so|dylib|class|tsbuildinfo)$|\.egg-info/"
    r"|(^|/)\.(coverage|DS_Store|\w*cache)[^/]*$"
)


def holds_dependencies(folder: str) -> bool:
    return os.path.basename(folder) in PACKAGES or os.path.isfile(f"{folder}/pyvenv.cfg")


def is_rebuildable(folder: str) -> bool:
    return os.path.basename(folder) in CACHES or holds_dependencies(folder)


def is_cached(path: str) -> bool:
    return not CACHES.isdisjoint(path.split("/")[:-1])
