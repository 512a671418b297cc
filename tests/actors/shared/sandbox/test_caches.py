"""What Go, cargo and pre-commit keep in a home is lent, as far as the project names it."""

import contextlib
import json
import os
import shutil
import sqlite3
import zipfile
from pathlib import Path

import pytest

from devplane.actors.shared.sandbox import caches
from devplane.actors.shared.sandbox.walls import Walls
from support.sealed import AGENTS
from support.selection import needs

MODULES = "go/pkg/mod/cache/download"


def lay(top, files):
    for name, text in files.items():
        (top / name).parent.mkdir(parents=True, exist_ok=True)
        (top / name).write_text(text)


def lent(top, setups=None):
    """The walls, and the files in the scratch home."""
    (own := top / "own").mkdir()
    walls = Walls(str(top / "tree"), [], {"PATH": "/bin", "HOME": str(own)}, [])
    caches.lend(walls, walls.directory, own, {"HOME": str(top / "home")}, setups)
    return walls, {str(each.relative_to(own)) for each in own.rglob("*") if each.is_file()}


def test_only_the_go_modules_that_go_sum_names_are_lent(tmp_path):
    names = ["a.example/Used v1.0.0", "a.example/new v2.0.0", "a.example/link v1.0.0"]
    names += ["a.example/old v0.1.0/go.mod", "a/../../../../../../../secret v1"]
    lay(tmp_path, {"tree/go.mod": "", "tree/go.sum": "".join(f"{e} h1:x\n" for e in names)})
    wanted = ["!used/@v/v1.0.0.zip", "old/@v/v0.1.0.mod"]
    others = ["!used/@v/v1.0.0.ziphash", "old/@v/v0.1.0.zip", "private/@v/v1.0.0.zip"]
    lay(tmp_path / "home" / MODULES / "a.example", dict.fromkeys(wanted + others, ""))
    lay(tmp_path, {"secret/@v/v1.zip": "", "secret/@v/v1.0.0.zip": ""})
    lay(added := tmp_path / "setups" / MODULES / "a.example", {"new/@v/v2.0.0.zip": ""})
    (added / "link").symlink_to(tmp_path / "secret")
    files = lent(tmp_path, tmp_path / "setups")[1]
    assert files == {f"{MODULES}/a.example/{each}" for each in [*wanted, "new/@v/v2.0.0.zip"]}


def test_a_newer_go_that_was_downloaded_is_on_the_path(tmp_path):
    newer = tmp_path / "home/go/pkg/mod/golang.org/toolchain@v0.0.1-go1.99.2.linux-amd64"
    lay(tmp_path, {"tree/go.mod": "", newer / "bin/go": "", newer / "pkg/tool/compile": ""})
    walls, files = lent(tmp_path)
    assert files == {"go/bin/go1.99.2"} and walls.environment["PATH"].endswith("own/go/bin")
    assert {each.target for each in walls.mounts} == {f"{newer}/bin", f"{newer}/pkg"}


def test_only_the_git_dependencies_that_cargo_names_are_lent(tmp_path):
    lock = 'source = "git+https://a.example/org/Used.git?branch=next#0a1b"'
    lay(tmp_path, {"tree/Cargo.toml": "", "tree/Cargo.lock": lock})
    wanted = ["db/used-12/HEAD", "checkouts/used-12/0a1b/Cargo.toml"]
    others = ["db/used-12/FETCH_HEAD", "db/private-34/HEAD"]
    lay(tmp_path / "home/.cargo/git", dict.fromkeys(wanted + others, ""))
    assert lent(tmp_path)[1] == {".cargo/config.toml", *(f".cargo/git/{each}" for each in wanted)}


def test_only_the_hooks_that_pre_commit_is_given_are_lent(tmp_path):
    store = tmp_path / "home/.cache/pre-commit"
    lay(tmp_path, {"tree/.pre-commit-config.yaml": "- repo: https://a.example/lint\n# https\n"})
    lay(store, dict.fromkeys(["repo1/a", "repo2/a", "repo3/a", "patch123"], ""))
    names = ["https://a.example/lint", "https://a.example/lint:more", "https://a.example/linter"]
    rows = [(name, "v1", f"{store}/repo{number}") for number, name in enumerate(names, 1)]
    with contextlib.closing(sqlite3.connect(store / "db.db")) as theirs, theirs:
        theirs.execute("CREATE TABLE repos (repo, ref, path)")
        theirs.executemany("INSERT INTO repos VALUES (?, ?, ?)", rows)
    walls, _ = lent(tmp_path)
    assert [(e.target, e.writable) for e in walls.mounts] == [(row[2], False) for row in rows[:2]]
    with contextlib.closing(sqlite3.connect(tmp_path / "own/.cache/pre-commit/db.db")) as own:
        assert own.execute("SELECT * FROM repos").fetchall() == rows[:2]


def path_with(machine, program, folder):
    own = shutil.which(program, path=AGENTS / folder)
    return f"{Path(needs(own or program)).parent}:{machine.env['PATH']}"


def verified(machine, command, env):
    report = json.loads(machine.cli("verify", "--json", "--", command, env=env, code=None).stdout)
    assert report["outcome"] == "passed", report


@pytest.mark.wide
def test_real_go_finds_its_modules_with_no_network(machine):
    (served := machine.top / "proxy/a.example/left/@v").mkdir(parents=True)
    lay(served, {"v1.0.0.mod": "module a.example/left\n", "v1.0.0.info": '{"Version":"v1.0.0"}'})
    with zipfile.ZipFile(served / "v1.0.0.zip", "w") as archive:
        archive.writestr("a.example/left@v1.0.0/left.go", "package left\n")
    machine.write("go.mod", "module app\n\ngo 1.21\n\nrequire a.example/left v1.0.0\n")
    machine.write("app.go", 'package app\n\nimport _ "a.example/left"\n')
    env = {"PATH": path_with(machine, "go", "go/bin"), "GOSUMDB": "off"}
    env |= {"GOPROXY": (machine.top / "proxy").as_uri(), "GOFLAGS": "-modcacherw"}
    machine.run("go", "mod", "tidy", env=env)
    verified(machine, "go build ./...", env)


@pytest.mark.wide
def test_real_cargo_finds_its_git_dependencies_with_no_network(machine):
    package = '[package]\nname = "{}"\nversion = "1.0.0"\nedition = "2021"\n'
    lay(left := machine.top / "left", {"Cargo.toml": package.format("left"), "src/lib.rs": ""})
    machine.run("sh", "-c", "git init -q && git add -A && git commit -qm one", cwd=left)
    dependency = f'[dependencies]\nleft = {{ git = "{left.as_uri()}" }}\n'
    lay(machine.repo, {"Cargo.toml": package.format("app") + dependency, "src/lib.rs": ""})
    env = {"PATH": path_with(machine, "cargo", "rust/bin")}
    env["RUSTUP_HOME"] = os.environ.get("RUSTUP_HOME", os.path.expanduser("~/.rustup"))
    machine.run("cargo", "fetch", env=env)
    verified(machine, "cargo check", env)
