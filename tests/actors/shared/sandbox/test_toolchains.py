"""Toolchains in the home are found, and what lies beside them is not shown."""

import json
import os
import shutil
import sys

import pytest

from devplane.actors.shared.sandbox import toolchains
from devplane.schemas.layout import Layout

NODE, CONDA = ".nvm/versions/node/v22", "miniforge/envs/shop"
UV = ".local/share/uv/python/cpython-3.13"
# Each program, and a file of its installation that it needs.
PROGRAMS = {
    ".local/bin/uv": f"{UV}/lib/python3.13/os.py",
    ".pyenv/shims/pip": ".pyenv/versions/3.12/lib/python3.12/os.py",
    f"{NODE}/bin/node": f"{NODE}/include/node/node.h",
    ".local/share/pnpm/pnpm": ".local/share/pnpm/.tools/pnpm/10/main.js",
    ".cargo/bin/cargo": ".rustup/toolchains/stable/lib/rustlib/components",
    f"{CONDA}/bin/pytest": f"{CONDA}/lib/python3.12/os.py",
}
SECRETS = (
    f".local/bin/deploy .local/share/uv/credentials/all {NODE}/etc/npmrc .npmrc .pyenv/pip.conf "
    f".cargo/credentials.toml .cargo/config.toml {CONDA}/.condarc {CONDA}/conda-meta/state "
    f"{CONDA}/etc/conda/activate.d/keys.sh .local/share/pnpm/rc"
).split()


def lay(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(0o755)


def verify(machine, command, *folders):
    path = ":".join([*map(str, folders), machine.env["PATH"]])
    report = json.loads(machine.cli("verify", "--json", "--", command, env={"PATH": path}).stdout)
    return report["results"][0]["output"]


def test_each_runs_with_no_mounts_and_brings_no_credential(machine):
    for program, needed in PROGRAMS.items():
        lay(machine.home / program, f"#!/bin/sh\ncat {machine.home / needed}\n")
        lay(machine.home / needed, "found\n")
    for name in SECRETS:
        lay(machine.home / name, 'token = "CANARY"\n')
    lay(machine.home / ".cargo/registry/cache/own/a-1.crate", "found\n")
    machine.write("Cargo.toml", "")
    names = "; ".join(map(os.path.basename, PROGRAMS))
    look = f"cat ~/.cargo/registry/cache/own/*; grep -Rl CANARY {machine.home} ~"
    look += f"; ! touch {machine.home}/.rustup/toolchains/x 2>/dev/null"
    said = verify(machine, f"{names}; {look}", *((machine.home / e).parent for e in PROGRAMS))
    assert said.split() == ["found"] * (len(PROGRAMS) + 1)


@pytest.mark.parametrize("place", ["repo/.venv", "home/venvs/shop"])
def test_a_virtual_environment_brings_its_python_and_tests_the_copy(machine, place):
    venv = machine.top / place
    machine.run(sys.executable, "-m", "venv", "--without-pip", venv)
    (venv / "CACHEDIR.TAG").touch()  # as uv leaves it
    (venv / "pip.conf").write_text("CANARY")
    machine.write(".gitignore", ".venv")
    machine.write("src/shop.py", "")
    [packages] = venv.glob("lib/*/site-packages")
    (packages / "shop.pth").write_text(f"{machine.repo}/src\n")
    command = f"cat {venv}/pip.conf 2>/dev/null; python -c 'import shop; print(shop.__file__)'"
    assert verify(machine, command, venv / "bin") == "/sandbox/repo/src/shop.py"


def test_a_tree_cannot_have_anything_else_mounted(machine):
    lay(machine.home / ".ssh/key", "CANARY")
    for fake in (machine.repo / "fake", machine.top / "elsewhere"):
        lay(fake / "lib/python3.1/os.py", "")
        (fake / "bin").symlink_to(machine.home / ".ssh")
    targets = [machine.home / ".ssh/key", machine.repo / "fake/bin/key", fake / "bin/key"]
    for target in targets:
        shutil.rmtree(venv := machine.repo / ".venv", ignore_errors=True)
        lay(venv / "pyvenv.cfg", "")
        (venv / "bin").mkdir()
        (venv / "bin/python").symlink_to(target)
        given = machine.env | {"PATH": f"{venv}/bin"}
        found = toolchains.find(given, Layout(machine.state), [str(machine.repo)], [venv])
        assert not [each for each in found.mounts if ".ssh" in each.source]
