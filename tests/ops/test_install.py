"""The demo, and the package as it is installed."""

import shutil
import sys
import sysconfig
import tomllib
import venv
import zipfile
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path

import click

from devplane.ops.cli import devplane
from support.machine import ROOT

PACKAGES = ("actors", "broker", "hookclient", "ops", "schemas")


def test_the_demo_tells_its_story_and_leaves_nothing(machine):
    (scratch := machine.top / "tmp").mkdir()
    shown = machine.cli(
        "demo", env={"TMPDIR": str(scratch), "DEVPLANE_HOME": str(machine.state)}
    ).stdout
    position = 0
    for beat in (
        "is a script",
        " deny ",
        "All the tests pass",
        " red ",
        " feedback ",
        " green ",
        "devplane audit",
        "Bash(rm -rf *)",
        "work land --all",
        " repair ",
        "All three have landed",
        "try next",
    ):
        position = shown.index(beat, position)
    assert not list(scratch.iterdir()) and not machine.state.exists()


def test_every_package_is_listed_for_the_wheel():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    found = [
        path.parent.relative_to(ROOT)
        for name in PACKAGES
        for path in (ROOT / name).rglob("__init__.py")
    ]
    assert sorted(listed) == sorted(".".join(["devplane", *path.parts]) for path in found)


def test_a_wheel_built_from_a_git_url_works_outside_the_checkout(machine):
    source, prefix = machine.top / "source", machine.top / "mon é/venv"
    for name in PACKAGES:
        shutil.copytree(ROOT / name, source / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    shutil.copy(ROOT / ".gitignore", source)
    for arguments in (["init", "-q"], ["add", "-A"], ["commit", "-qm", "a"]):
        machine.git(*arguments, cwd=source)
    pip = (sys.executable, "-m", "pip", "--quiet")
    machine.run(
        *pip,
        "wheel",
        "--no-deps",
        "--no-build-isolation",
        "--no-index",
        f"git+{source.as_uri()}",
        cwd=machine.top,
    )
    with zipfile.ZipFile(next(machine.top.glob("*.whl"))) as wheel:
        packed = {name.removeprefix("devplane/") for name in wheel.namelist()}
    assert set(machine.git("ls-files", *PACKAGES, cwd=source).split("\n")) - packed == set()
    shutil.rmtree(source)
    venv.create(prefix, symlinks=True)
    install = ("install", "--no-deps", "--no-index", "--no-compile", *machine.top.glob("*.whl"))
    machine.run(*pip, "--python", prefix / "bin/python", *install)
    # A plain path entry lends the dependencies, without the editable install's import hook.
    (next(prefix.glob("lib/*/site-packages")) / "borrowed.pth").write_text(
        sysconfig.get_path("purelib")
    )
    machine.program = prefix / "bin/devplane"
    machine.write("schemas/__init__.py", "raise SystemExit('shadowed')")
    machine.configure(policy={"never_auto": ["Bash(rm -rf *)"]})

    assert machine.json("demo")["work"]["verified"]
    machine.cli("connect", "claude", "--yes")
    assert machine.verdict("rm -rf x") == "deny"
    assert str(ROOT) not in Path(machine.state, "hook.sh").read_text()
    assert str(prefix) in machine.json("service", "install", "--dry-run")["text"]
    address = machine.json("start")["url"].removeprefix("http://")
    with closing(HTTPConnection(address)) as board:
        board.request("GET", "/")
        assert board.getresponse().read() == (ROOT / "actors/board/page/index.html").read_bytes()


def leaves(command, path=()):
    if not isinstance(command, click.Group):
        return [(path, command)]
    context = click.Context(command)
    names = command.list_commands(context)
    return [
        leaf for name in names for leaf in leaves(command.get_command(context, name), (*path, name))
    ]


def test_every_command_takes_json():
    assert [
        path
        for path, command in leaves(devplane)
        if "as_json" not in [p.name for p in command.params]
    ] == []


def test_wrong_usage_exits_2_and_a_refusal_1(machine):
    machine.cli("work", "start", code=2)
    assert machine.json("work", "show", "w-nothing", code=1)["ok"] is False
