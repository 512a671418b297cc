"""`devplane verify`, in real bubblewrap."""

import asyncio
import json
import select
import shutil
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest

from devplane.actors.shared.checks.sandboxed import run_sandboxed
from devplane.actors.shared.sandbox import evidence
from devplane.actors.shared.sandbox.backends import Bubblewrap, Docker, Seatbelt
from devplane.actors.shared.sandbox.walls import Mount, Walls
from devplane.schemas.config import Sandbox
from devplane.schemas.layout import Layout
from devplane.schemas.messages import RunGate
from devplane.schemas.work.checks import GateReport
from support.machine import FOREVER, toml, until
from support.samples import private_key, token
from support.sealed import AGENTS
from support.selection import needs


def verify(machine, command, *flags, **options):
    done = machine.cli("verify", "--json", *flags, "--", command, code=None, **options)
    report = json.loads(done.stdout)
    assert done.returncode == (report["outcome"] != "passed")
    return report | {"said": "".join(each["output"] for each in report["results"])}


def settle(machine, **table):
    machine.state.mkdir(exist_ok=True)
    (machine.state / "policy.toml").write_text(toml(sandbox=table))


def fake_bwrap(machine, body):
    (program := machine.top / "guard/bwrap").write_text(f"#!/bin/bash\n{body}\n")
    program.chmod(0o755)


def test_a_tool_that_only_setup_installs_is_explained(machine):
    red = {"gates.named.red": {"run": ["false"]}}
    machine.project(gates={"check": ["a-linter ."]}, workspace={"setup": "install a-linter"}, **red)
    assert "run it here first: install a-linter" in machine.cli("verify", code=1).stderr
    assert "workspace.setup" not in machine.cli("verify", "red", code=1).stderr


def test_a_command_sees_a_copy_and_nothing_else(machine):
    machine.write("tracked", "mine")
    machine.commit()
    machine.write("new", "edit")
    (machine.home / "private").write_text("CANARY")
    (machine.repo / "link").symlink_to(machine.home / "private")
    (machine.repo / "own").symlink_to(machine.repo / "tracked")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        tries = [
            f"cat {machine.repo}/tracked",
            f"cat {machine.home}/private",
            "cat link",
            "printenv SECRET",
        ]
        tries += [
            f"touch {machine.repo}/x",
            "touch /usr/x",
            "touch /x",
            "touch ../x",
            "echo x > link",
        ]
        tries.append(f"bash -c 'echo > /dev/tcp/127.0.0.1/{listener.getsockname()[1]}'")
        script = "".join(
            f"({each}) 2>/dev/null && echo ESCAPED {n}; " for n, each in enumerate(tries)
        )
        report = verify(
            machine,
            f"{script} cat own new; git log --format=%s; rm tracked; mkdir -m 0 locked",
            env={"SECRET": "CANARY"},
        )
        assert not select.select([listener], [], [], 0)[0]
    assert (report["outcome"], report["backend"], report["said"]) == (
        "passed",
        "bubblewrap",
        "mineeditchange",
    )
    assert (machine.repo / "tracked").read_text() == "mine" and not list(
        (machine.top / "tmp").iterdir()
    )
    assert not (machine.state / "run").exists()


def test_untracked_credentials_are_withheld_and_listed(machine):
    machine.write("fixtures/test.key", "committed on purpose")
    machine.write("data/big.csv", "")
    machine.write(".gitignore", ".env\n")
    machine.configure(gates={"withhold": ["data/", "!.env"]})
    machine.commit()
    for name in (".env", "a/.aws/config", "id_ed25519", ".env.example"):
        machine.write(name, "x")
    machine.write("notes.txt", private_key())
    report = verify(machine, "find . -type f ! -path './.git/*' | sort")
    assert report["withheld"] == [".env", "a/.aws/", "data/", "id_ed25519", "notes.txt"]
    assert report["said"].split() == [
        "./.env.example",
        "./.gitignore",
        "./devplane.toml",
        "./fixtures/test.key",
    ]


def test_a_build_can_clear_its_own_output(machine):
    machine.write(".gitignore", "dist\n")
    machine.write("dist/node_modules/own", "")
    assert verify(machine, "rm -r dist && echo gone")["said"] == "gone"


def test_a_whole_dependency_folder_can_be_withheld(machine):
    machine.configure(gates={"withhold": ["private/node_modules/", "licensed"]})
    for name in ("node_modules/a", "private/node_modules/b", "licensed/pyvenv.cfg"):
        machine.write(name, "FOUND")
    report = verify(machine, "grep -Rl FOUND .")
    assert report["withheld"] == ["licensed/", "private/node_modules/"]
    assert report["said"] == "./node_modules/a"


def test_a_hostile_repository_runs_nothing_on_the_host_and_relaxes_nothing(machine):
    run = f"touch {machine.top}/ran"
    machine.write(".gitattributes", "* filter=x")
    machine.configure(gates={"check": [run]}, sandbox={"mounts": [str(machine.home)]})
    machine.write("bwrap", f"#!/bin/sh\n{run}").chmod(0o755)
    machine.commit()
    machine.write(".gitattributes", "* filter=x\n")
    for key in ("core.fsmonitor", "filter.x.clean", "core.pager", "core.sshCommand"):
        machine.git("config", key, run)
    report = verify(machine, f"ls {machine.home}", env={"PATH": f".:{machine.env['PATH']}"})
    assert report["outcome"] == "failed"
    named = machine.json("verify", code=1)
    assert named["outcome"] == "invalid" and "verify -- COMMAND" in named["detail"]
    machine.cli("privacy", "scan")
    assert not (machine.top / "ran").exists()


def test_gates_by_name_and_what_satisfies_one_that_must_fail(machine):
    gates = {"red": "false", "green": "true", "missing": "no-such-tool"}
    named = {f"gates.named.{name}": {"run": [run], "expect": "fail"} for name, run in gates.items()}
    machine.project(gates={"check": ["test -f devplane.toml"]}, **named)
    (machine.repo / "sub").mkdir()
    outcomes = [
        machine.json("verify", *name, code=None, cwd=machine.repo / "sub")["outcome"]
        for name in ([], *zip(gates, strict=True), ["other"])
    ]
    assert outcomes == ["passed", "passed", "failed", "failed", "invalid"]
    assert machine.cli("verify", "--", "printf", "%s", "a b").stdout.endswith(
        "  a b\npassed in bubblewrap\n"
    )
    real = shutil.which("bwrap")
    fake_bwrap(machine, f'[[ "$*" = *probe* ]] && exec {real} "$@"; echo no namespaces; exit 1')
    assert machine.json("verify", "red", code=1)["outcome"] == "unavailable"


def test_there_is_no_fallback_and_a_backend_that_confines_nothing_is_found_out(machine):
    fake_bwrap(machine, 'while [ "$1" != -- ]; do shift; done; shift; DEVPLANE_PROBE=x exec "$@"')
    settle(machine, backend="bubblewrap")
    [backend] = machine.json("sandbox", "status", code=1)["backends"]
    assert len(backend["probe"]) == 6 and not any(backend["probe"].values())
    assert verify(machine, f"touch {machine.top}/ran")["outcome"] == "unavailable"
    settle(machine, backend="podman")
    assert verify(machine, f"touch {machine.top}/ran")["outcome"] == "unavailable"
    assert not (machine.top / "ran").exists()
    (machine.top / "guard/bwrap").unlink()
    settle(machine)
    assert all(machine.json("sandbox", "status")["backends"][0]["probe"].values())


def test_a_toolchain_outside_is_asked_for_and_the_home_cannot_be_one(machine):
    (tools := machine.home / "toolchain/bin").mkdir(parents=True)
    shutil.copy(shutil.which("true"), tools / "tool")
    machine.env["PATH"] = f"{tools}:{machine.env['PATH']}"
    report = verify(machine, "tool")
    assert report["outcome"] == "unavailable" and f'mounts = ["{tools.parent}"]' in report["detail"]
    settle(machine, mounts=["~/toolchain"])
    assert verify(machine, f"tool && ! touch {tools}/x")["outcome"] == "passed"
    for wide in ("~", "/", "~/.devplane/evidence", str(machine.repo)):
        settle(machine, mounts=[wide])
        assert "would expose" in verify(machine, "true")["detail"]
    settle(machine)
    assert verify(machine, "true", cwd=machine.home)["outcome"] == "invalid"


def test_an_edit_during_the_run_makes_it_invalid_and_one_after_makes_it_stale(machine):
    (flag := machine.write("node_modules/flag", "")).unlink()
    with ThreadPoolExecutor() as pool:
        waiting = f"until [ -e node_modules/flag ]; do :; done # {machine.top}"
        running = pool.submit(verify, machine, waiting)
        until(
            lambda: any(
                each.info["cmdline"] == ["/bin/sh", "-c", waiting]
                for each in psutil.process_iter(["cmdline"])
            )
        )
        machine.write("file", "edited")
        flag.touch()
        assert running.result()["outcome"] == "invalid"
    verify(machine, "true")
    assert [each["stale"] for each in machine.json("sandbox", "runs")] == [False, True]
    machine.write("file", "again")
    assert machine.json("sandbox", "runs")[0]["stale"]
    heading, newest, _ = map(str.split, machine.cli("sandbox", "runs").stdout.lower().splitlines())
    assert heading[1:3] == ["outcome", "tree"] and newest[-4:-2] == ["passed", "stale"]


def test_a_run_ends_at_its_time_limit_and_only_fifty_are_kept(machine):
    for _ in range(60):
        evidence.keep(
            RunGate("", "/gone", [], 0, {}), GateReport("passed", []), "", Layout(machine.state)
        )
    report = verify(machine, f"setsid {FOREVER} {machine.top} & {FOREVER}", "--timeout=0.3")
    assert (report["outcome"], report["timed_out"]) == ("failed", True)
    until(
        lambda: (
            not any(
                each.info["cmdline"] == [*FOREVER.split(), str(machine.top)]
                for each in psutil.process_iter(["cmdline"])
            )
        )
    )
    runs = machine.json("sandbox", "runs")
    assert len(runs) == 50 and runs[0]["outcome"] == "timeout"


def test_a_python_project_with_an_editable_install_tests_the_copy(machine):
    machine.write("src/shop/__init__.py", "PRICE = 2")
    machine.write(".gitignore", ".venv")
    subprocess.run(
        [sys.executable, "-m", "venv", "--without-pip", machine.repo / ".venv"], check=True
    )
    [packages] = machine.repo.glob(".venv/lib/*/site-packages")
    (packages / "__editable__.shop.pth").write_text(f"{machine.repo}/src\n")
    script = machine.write(
        ".venv/bin/check", f"#!{machine.repo}/.venv/bin/python\nimport shop; print(shop.__file__)"
    )
    script.chmod(0o755)
    report = verify(machine, ".venv/bin/check && ! touch .venv/x 2>/dev/null")
    assert (report["outcome"], report["said"]) == ("passed", "/sandbox/repo/src/shop/__init__.py")


def test_an_editable_install_of_a_neighbour_keeps_its_path(machine):
    machine.write(".venv/pyvenv.cfg", "")
    pointer = ".venv/lib/python3.11/site-packages/both.pth"
    machine.write(pointer, f"{machine.repo}\n{machine.repo}-lib/src\n")
    said = verify(machine, f"cat {pointer}")["said"]
    assert said.split() == ["/sandbox/repo", f"{machine.repo}-lib/src"]


def test_the_actors_heartbeat_goes_on_while_a_container_is_removed(machine, monkeypatch):
    """`podman rm --force` waits 10 s for a command that ran out of time."""
    monkeypatch.setenv("HOME", str(machine.home))
    answers = []

    async def run():
        loop = asyncio.get_running_loop()

        def clean_up(*_):
            beat = threading.Event()
            loop.call_soon_threadsafe(beat.set)
            answers.append(beat.wait(5))

        monkeypatch.setattr(Bubblewrap, "clean_up", clean_up)
        gate = RunGate("", str(machine.repo), ["true"], 0, machine.env)
        return await run_sandboxed(gate, Layout(machine.state))

    assert asyncio.run(run()).outcome == "passed" and answers == [True]


@pytest.mark.parametrize("package", ["left-pad", "vite"])
@pytest.mark.sampled
def test_a_node_project_runs_its_own_tests(machine, package):
    needs(AGENTS / "node/bin/node")
    machine.write(f"node_modules/{package}/index.js", "module.exports = 7")
    machine.write("a.test.js", f"require('assert').equal(require('{package}'), 7)")
    machine.write("package.json", json.dumps({"scripts": {"test": "node --test"}}))
    machine.env["PATH"] = f"{AGENTS}/node/bin:{machine.env['PATH']}"
    cache = " && touch node_modules/.vite-temp/x" * (package == "vite")
    report = verify(
        machine, f"npm test && ! touch node_modules/x && ! touch node_modules/{package}/x{cache}"
    )
    assert report["outcome"] == "passed" and "pass 1" in report["said"]


def test_the_other_backends_ask_for_the_same_walls():
    walls = Walls(
        "/copy",
        [Mount("/copy", "/copy", True), Mount('/a "b"', '/a "b"')],
        {"HOME": "/h"},
        ["/home/x"],
    )
    line, _ = Docker(Sandbox(image="image"), {}).command(
        walls, ["/bin/sh", "-c", "x"], Path("/run-1")
    )
    assert {
        "--network=none",
        "--pull=never",
        "--cap-drop=ALL",
        "--read-only",
        '--volume=/a "b":/a "b":ro',
    } <= set(line)
    profile = Seatbelt(Sandbox(), {}).command(walls, ["x"], Path("/run-1"))[0][2]
    assert (
        "(deny default)" in profile
        and '(remote ip "*' not in profile
        and r'(subpath "/a \"b\"")' in profile
    )


def test_history_is_mounted_only_if_it_belongs_to_the_tree(machine):
    machine.write("file", "HISTORY")
    machine.commit()
    machine.git("worktree", "add", "-q", linked := machine.top / "linked")
    (unpacked := machine.top / "unpacked").mkdir()
    assert verify(machine, "git show HEAD:file", cwd=linked)["said"] == "HISTORY"
    for pointer in ("../repo/.git", "../repo/.git/worktrees/linked"):
        (unpacked / ".git").write_text(f"gitdir: {pointer}\n")
        assert "HISTORY" not in verify(machine, "git show HEAD:file", cwd=unpacked)["said"]


@pytest.mark.parametrize("package", ["left-pad", "vite"])
def test_credentials_among_dependencies_are_withheld_and_listed(machine, package):
    site = ".venv/lib/python3.11/site-packages"
    secret = [".venv/.env", ".venv/pip.conf", f"{site}/server.pem", "node_modules/.npmrc"]
    secret += [f"node_modules/{package}/.aws/config"]
    shipped = [f"{site}/shop/test.key", f"node_modules/{package}/roots.pem"]
    for name in secret:
        machine.write(name, "CANARY\n" + private_key())
    for name in shipped:
        machine.write(name, "shipped\n")
    machine.write(".venv/pyvenv.cfg", "")
    machine.write(f"{site}/shop-1.dist-info/RECORD", "shop/test.key,sha256=x,8\n")
    search = f"grep -Rl CANARY . {machine.repo}/.venv 2>/dev/null; cat {' '.join(shipped)}"
    report = verify(machine, search)
    assert report["said"].split() == ["shipped", "shipped"]
    assert report["withheld"] == sorted(name.removesuffix("config") for name in secret)


def test_a_venv_whose_python_is_outside_is_unavailable_rather_than_passed_over(machine):
    venv, base = machine.repo / ".venv", machine.home / "python"
    for folder in (venv, base):
        (folder / "bin").mkdir(parents=True)
    (base / "bin/python3").write_text("#!/bin/sh\necho the right one; exit 1\n")
    (base / "bin/python3").chmod(0o755)
    (venv / "bin/python3").symlink_to(base / "bin/python3")
    (venv / "pyvenv.cfg").touch()
    active = {"PATH": f"{venv}/bin:{machine.env['PATH']}"}
    needs = [str(base)]
    report = verify(machine, "python3 -c 'import shop' || exit 2", env=active)
    assert report["outcome"] == "unavailable" and json.dumps(needs) in report["detail"]
    assert verify(machine, "false", env=active)["outcome"] == "failed"
    settle(machine, mounts=needs)
    report = verify(machine, "python3", env=active)
    assert (report["outcome"], report["said"]) == ("failed", "the right one")


def test_a_runs_evidence_holds_no_secret(machine):
    machine.write("log", value := token())
    assert verify(machine, f"cat log; false {value}")["said"] == "[redacted:github-token]"
    [kept] = (machine.state / "evidence").iterdir()
    assert "redacted" in kept.read_text() and value not in kept.read_text()
