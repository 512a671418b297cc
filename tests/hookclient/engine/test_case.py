"""Paths on a file system that ignores case, as macOS's does."""

import os
import posix
from types import SimpleNamespace

import pytest

from devplane.hookclient import system
from devplane.hookclient.engine.paths import Resolver


def folded(path):
    found = "/"
    for name in filter(None, path.split("/")):
        names = os.listdir(found) if os.path.isdir(found) else []
        same = (each for each in names if each.casefold() == name.casefold())
        found = os.path.join(found, name if name in names else next(same, name))
    return found


@pytest.fixture
def top(tmp_path, monkeypatch):
    """Linux has no such file system without privileges, so its two system calls are imitated."""
    (tmp_path / "Repo/src").mkdir(parents=True)
    (tmp_path / "Repo/link").symlink_to("SRC")
    calls = {name: getattr(posix, name) for name in ("listdir", "readlink")}
    imitation = SimpleNamespace(**calls, lstat=lambda path: posix.lstat(folded(path)))
    monkeypatch.setattr(system, "posix", imitation)
    monkeypatch.setattr(system, "FOLDS_CASE", "/")
    return tmp_path.resolve()


@pytest.mark.parametrize("given", ["REPO/Src/New", "repo/LINK/New", "Repo/\u017frc/New"])
def test_a_path_resolves_to_the_case_that_is_stored(top, given):
    assert Resolver(system.RealDisk()).real(f"{top}/{given}") == f"{top}/Repo/src/New"


def test_where_case_counts_two_names_stay_apart(tmp_path, monkeypatch):
    monkeypatch.setattr(system, "FOLDS_CASE", "/")
    (tmp_path / "repo").mkdir()
    other = f"{tmp_path.resolve()}/REPO"
    stored = other.replace("REPO", "repo") if os.path.exists(other) else other
    assert Resolver(system.RealDisk()).real(other) == stored
