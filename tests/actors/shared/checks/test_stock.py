"""A change to what setup reads needs no registry in the sandbox, unless it adds a dependency."""

import io
import json
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path

import pytest

from devplane.actors.shared.checks import wheelhouse
from devplane.actors.shared.environment import owninstall
from support.selection import needs
from support.servers import Server

WHEEL = "left-1-py3-none-any.whl"


def wheel():
    files = {
        "left.py": "",
        "left-1.dist-info/METADATA": "Metadata-Version: 2.1\nName: left\nVersion: 1\n",
        "left-1.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        "left-1.dist-info/RECORD": "",
    }
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return packed.getvalue()


def edited(machine, setup, check, env):
    """Work whose agent edits a file that setup copies, so that the base's result cannot serve."""
    machine.write("README", "old")
    machine.write(".gitignore", "made\nnode_modules\npackage-lock.json\n")
    gates = {"check": [check, "grep new made"], "max_feedback_rounds": 0}
    machine.project(workspace={"setup": f"{setup} && cat README > made"}, gates=gates)
    machine.script([{"write": "README", "text": "new"}])
    return machine.work("--unattended", "--wait", env=env)


def test_pip_installs_what_the_base_did(machine):
    files = {"/left/": f'<a href="/{WHEEL}">{WHEEL}</a>'.encode(), f"/{WHEEL}": wheel()}
    machine.write("requirements.txt", "left\n")
    with Server(files) as registry:
        env = {"PIP_INDEX_URL": registry.url, "PIP_DISABLE_PIP_VERSION_CHECK": "1"}
        env["PATH"] = f"{Path(sys.executable).parent}:{machine.env['PATH']}"
        setup = "python3 -m pip install -q -r requirements.txt"
        work = edited(machine, setup, "python3 -c 'import left'", env)
    assert work["verified"] and work["refused"] == []


@pytest.mark.wide
def test_npm_installs_what_the_base_did(machine):
    folder, manifest = Path(needs("npm")).parent, {"name": "left", "version": "1.0.0"}
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w:gz") as archive:
        entry, data = tarfile.TarInfo("package/package.json"), json.dumps(manifest).encode()
        entry.size = len(data)
        archive.addfile(entry, io.BytesIO(data))
    machine.write("package.json", json.dumps({"dependencies": {"left": "1"}}))
    with Server({"/left.tgz": packed.getvalue()}) as registry:
        release = manifest | {"dist": {"tarball": f"{registry.url}/left.tgz"}}
        registry.files["/left"] = json.dumps({"versions": {"1.0.0": release}}).encode()
        env = {"npm_config_registry": registry.url, "PATH": f"{machine.env['PATH']}:{folder}"}
        work = edited(machine, "npm install --no-audit", "test -d node_modules/left", env)
    assert work["verified"] and work["refused"] == []


def test_the_wheelhouse_takes_each_wheel_that_pip_took(tmp_path):
    (local := tmp_path / "near-1-py3-none-any.whl").touch()
    (built := tmp_path / "cache/wheels/ab/built-2-py3-none-any.whl").parent.mkdir(parents=True)
    built.touch()
    (log := tmp_path / "log").write_text(
        f"12:00 Processing {local}\n"
        "12:00   Downloading https://a.example/far-1.0%2Bcpu-py3-none-any.whl (1 kB)\n"
        "12:00   Using cached far-2-py3-none-any.whl (1 kB)\n"
        "12:00   Downloading weighed-3-py3-none-any.whl.metadata (1 kB)\n"
        "12:00   Found link https://a.example/seen-4-py3-none-any.whl (from https://a.example)\n"
        "12:00   Using cached built-2-py3-none-any.whl\n"
    )
    commands = wheelhouse.gather(log, tmp_path / "cache", house := tmp_path / "house")
    assert {each.name for each in house.iterdir()} == {local.name, built.name}
    pretend = 'python3() { shift 11; echo "$@"; }; ' + "; ".join(commands)
    asked = subprocess.run(["sh", "-c", pretend], capture_output=True, text=True).stdout
    assert asked.splitlines() == ["far==1.0+cpu", "far==2"]


def test_a_kept_environment_holds_nothing_of_the_bases_own_code(tmp_path):
    site, script = tmp_path / "venv/lib/python3/site-packages", tmp_path / "venv/bin/app"
    files = {
        "app-1.dist-info/direct_url.json": json.dumps({"url": "file:///app", "dir_info": {}}),
        "app-1.dist-info/RECORD": f"app.py,,\n{script},,\n../../../../outside,,\n",
        "left-1.dist-info/RECORD": "left.py,,\n",
    }
    for name in [*files, "app.py", "left.py", script, tmp_path / "outside"]:
        (site / name).parent.mkdir(parents=True, exist_ok=True)
        (site / name).write_text(files.get(name, ""))
    owninstall.uninstall_local(tmp_path / "venv")
    left = {each.name for each in tmp_path.rglob("*") if each.is_file()}
    assert left == {"left.py", "RECORD", "outside"}
