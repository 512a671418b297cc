"""Every byte that Devplane writes is accounted for, stays in its place, and can be taken away."""

import ast
import re
import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest

from devplane.actors.shared.checks.stock import CACHES, Stock
from devplane.hookclient.prompts import socket_name
from devplane.ops.setup import belongings
from devplane.schemas import stores
from devplane.schemas.layout import Layout
from support.machine import ROOT, until
from support.otlp import Exporter, logs, request
from support.selection import needs
from support.vendors import VENDORS

WRITES = {
    "write_text",
    "write_bytes",
    "touch",
    "mkdir",
    "makedirs",
    "mkdtemp",
    "TemporaryDirectory",
    "copy2",
    "copyfile",
    "write_atomically",
    "symlink_to",
}
# What writes without the registry's functions, and which of `privacy audit`'s stores that is in.
OUTSIDE = {
    "actors/driver/critique.py": "an empty folder, for one critique",
    "actors/shared/branches/merging.py": "a scratch folder, for one merge",
    "actors/shared/branches/mover.py": "the base's checkout, and its index's lock for one move",
    "actors/shared/checks/checkout.py": "worktrees, checkouts",
    "actors/shared/checks/gitfolder.py": "worktrees",
    "actors/shared/checks/hearing/ears.py": "a gate's scratch folder",
    "actors/shared/worktrees/ticking.py": "a worktree's task file, and a scratch index",
    "actors/shared/checks/sandboxed.py": "sandbox copies",
    "actors/shared/checks/stock.py": "checkouts",
    "actors/shared/checks/wheelhouse.py": "checkouts",
    "actors/shared/checks/walled.py": "sandbox copies",
    "actors/shared/environment/copying.py": "worktrees",
    "actors/shared/environment/owninstall.py": "worktrees",
    "actors/shared/environment/ownpackages.py": "worktrees",
    "actors/shared/environment/pythonlayer.py": "worktrees",
    "actors/shared/environment/variables.py": "worktrees",
    "actors/shared/worktrees/kept.py": "worktrees",
    "actors/shared/sandbox/backends.py": "sandbox copies",
    "actors/shared/sandbox/caches.py": "sandbox copies, work files, worktrees",
    "actors/shared/sandbox/hardlinks.py": "worktrees",
    "actors/shared/sandbox/copy.py": "sandbox copies",
    "actors/shared/sandbox/dependencies.py": "sandbox copies",
    "actors/shared/sandbox/history.py": "sandbox copies, work files",
    "actors/shared/sandbox/probe.py": "sandbox copies",
    "actors/shared/sandbox/scratch.py": "sandbox copies",
    "actors/shared/sandbox/screening.py": "sandbox copies",
    "actors/shared/sandbox/venvs.py": "sandbox copies",
    "actors/shared/git/trees.py": "work files",
    "actors/shared/vendors/settingsfile.py": "agents' settings",
    "actors/work/effects/findings.py": "worktrees",
    "actors/work/effects/shell.py": "worktrees",
    "actors/work/effects/updating.py": "worktrees",
    "actors/shared/worktrees/workspace.py": "worktrees, work files",
    "hookclient/system.py": "the state folder itself",
    "ops/service/files.py": "service",
    "schemas/stores.py": "the registry",
}
SCRATCH_ONLY = ("ops/demo/", "ops/conformance/", "ops/commands/demo.py", "ops/bootstrap.py")


def test_no_new_writer_goes_round_the_registry(tmp_path):
    writers = {
        str(path.relative_to(ROOT))
        for folder in ("actors", "broker", "hookclient", "ops", "schemas")
        for path in (ROOT / folder).rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text()))
        if isinstance(node, ast.Call)
        and getattr(node.func, "attr", getattr(node.func, "id", "")) in WRITES
    }
    assert {each for each in writers if not each.startswith(SCRATCH_ONLY)} == set(OUTSIDE)
    with pytest.raises(ValueError, match="no store"):
        stores.write(str(tmp_path), f"{tmp_path}/new.json", b"")


def files(top):
    return {path for path in top.rglob("*") if not path.is_dir() or path.is_symlink()}


def use_everything(machine):
    for vendor in VENDORS:
        machine.cli("connect", vendor, "--yes")
    machine.script([{"run": "touch made"}, {"say": "1. A plan."}])
    machine.project(gates={"check": ["true"]}, policy={"auto_allow": ["Bash"]})
    machine.verdict("ls")
    Exporter(machine).post(logs(request()))
    work, planned = machine.work("--wait"), machine.work("--wait", "--plan")
    machine.cli("snooze", work["id"])
    machine.cli("verify", code=None)
    return work, planned


def test_the_audit_accounts_for_every_file_and_uninstall_takes_only_those(machine):
    machine.state.mkdir()
    mine = {machine.state / "policy.toml", machine.state / "notes.txt", machine.settings}
    for path in mine:
        path.parent.mkdir(exist_ok=True)
        path.write_text('{"model": "x"}' if path == machine.settings else "# mine")
    unmerged, untouched = use_everything(machine)
    inner = [machine.state / "work" / each["id"] / "mine.txt" for each in (unmerged, untouched)]
    inner += [each / "mine.txt" for each in (machine.state / "checkouts").iterdir()]
    for path in inner:
        path.write_text("mine")
    report = machine.json("privacy", "audit")
    places = [Path(path) for store in report["stores"] for path in store["paths"]]
    strays = {
        path
        for path in files(machine.home)
        if not any(map(path.is_relative_to, places)) and path.exists()
    }
    assert {path.name for path in strays} == {
        ".gitconfig",
        "policy.toml",
        "agents.toml",
        "notes.txt",
    }
    assert (
        set(report["unknown"]) == set(map(str, [machine.state / "notes.txt", *inner]))
        and "Titles, plans" in report["notes"][0]
    )
    assert [each["name"] for each in report["stores"] if each["committed"]] == ["branches"]
    assert all(
        each["bytes"]
        for each in report["stores"]
        if each["name"] in ("database", "plans", "snoozes")
    )
    with (machine.state / "hook.sh").open("a") as file:
        file.write("# mine\n")
    (machine.state / "cache/link").symlink_to(machine.repo)
    processes = machine.processes()

    dry = machine.json("uninstall", "--dry-run")
    assert (
        processes[0].is_running()
        and Path(untouched["worktree"]).exists()
        and "hooks" in machine.settings.read_text()
    )
    done = machine.json("uninstall", "--yes")

    assert done["spared"] == dry["spared"] and "not merged" in str(done["spared"])
    left = {path for path in files(machine.home) if not path.is_relative_to(unmerged["worktree"])}
    assert left == strays | mine | {machine.state / "hook.sh", *inner}
    assert (
        machine.settings.read_text() == '{"model": "x"}'
        and Path(unmerged["worktree"], "made").exists()
    )
    assert machine.git("branch", "--format=%(refname:short)").split() == [
        unmerged["branch"],
        "main",
    ]
    assert (machine.repo / "devplane.toml").exists()


@pytest.mark.parametrize(
    "name",
    [
        "pending-decisions.jsonl",
        "devplane.db",
        "trust.json",
        "logs",
        "cache",
        "run",
        "work",
        "last-good",
    ],
)
def test_no_write_or_delete_follows_a_symlink_out_of_the_state_folder(connected, name):
    (outside := connected.top / "outside").mkdir()
    (outside / "file").write_text("")
    shutil.rmtree(connected.state / "cache", ignore_errors=True)
    (connected.state / name).symlink_to(outside / "file" if "." in name else outside)
    connected.script([])
    connected.configure(policy={"never_auto": ["Bash(rm *)"]})
    connected.commit()
    assert connected.verdict("rm a") == "deny"
    for arguments in (
        ["trust", "--yes"],
        ["work", "start", "x", "--agent=script", "--wait"],
        ["uninstall", "--yes"],
    ):
        connected.cli(*arguments, code=None)
    assert [(path.name, path.read_text()) for path in outside.iterdir()] == [("file", "")]


def test_with_keep_off_no_prompt_or_reply_is_in_any_file(machine):
    crash = {"run": 'echo "$PROMPT" >&2; echo "not json $PROMPT" > /proc/$PPID/fd/1; kill $PPID'}
    machine.script([{"say": "REPLY-MARKER"}], reloaded=[[{"say": "REPLY-MARKER"}, crash]])
    machine.project(transcripts={"keep": False}, policy={"auto_allow": ["Bash"]})
    work = machine.json("dispatch", "PROMPT-MARKER", "--agent", "script", "--wait")
    assert "exited" in machine.json("say", work["id"], "PROMPT-MARKER", "--wait", code=1)["reason"]
    written = files(machine.home) | files(machine.repo)
    assert machine.state / "devplane.db-wal" in written
    assert not [
        path for path in written if path.is_file() and b"-MARKER" in path.read_bytes().upper()
    ]


def test_default_paths_open_no_connection_beyond_loopback(machine):
    needs("strace")
    machine.script([{"run": "touch made"}])
    machine.project(gates={"check": ["true"]}, policy={"auto_allow": ["Bash"]})
    machine.git("remote", "add", "origin", "https://a.example/r.git")
    verbs = [
        "connect claude --yes",
        "start",
        "work start x --agent script --wait",
        "ls",
        "inbox",
        "audit",
        "check",
    ]
    verbs += ["issues", "prs", "privacy audit", "privacy scan", "open --print", "doctor", "stop"]
    script, trace = "; ".join(f"{machine.program} {verb}" for verb in verbs), machine.top / "trace"
    machine.run(
        "strace",
        "-f",
        "--seccomp-bpf",
        "-qq",
        "-e",
        "trace=connect,sendto,sendmsg,bind",
        "-s",
        "0",
        "-o",
        trace,
        "sh",
        "-c",
        script,
    )
    text = trace.read_text()
    until(lambda: machine.json("work", "list")[0]["verified"])
    assert (
        set(re.findall(r'(?:inet_addr\(|AF_INET6, )"([^"]+)"', text)) == {"127.0.0.1"}
        and "htons(53)" not in text
    )


def test_uninstall_spares_a_strangers_file_inside_a_store(connected):
    connected.cli("memory", "add", "use pnpm")
    connected.cli("start")
    names = ("memory/ideas.txt", "logs/backup.log", "work/thesis/one.tex", "cache/rules/mine")
    mine = {connected.state / name for name in names}
    for path in mine:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("mine")
    assert set(connected.json("privacy", "audit")["unknown"]) == set(map(str, mine))
    done = connected.json("uninstall", "--yes")
    assert {each["what"] for each in done["spared"]} == set(map(str, mine))
    assert set(files(connected.state)) == mine


def test_every_file_that_devplane_names_counts_as_its_own(tmp_path):
    home = Layout(tmp_path)
    named = [path for path in vars(home).values() if path.parent.parent == tmp_path]
    named += [home.landing_lock("q-d652f5c7db9f"), tmp_path / socket_name(1.5), home.log("work")]
    for path in (*named, tmp_path / "cache/mine.json"):
        if path != home.prompts:
            home.write(path, b"", durable=False)
    assert belongings.unknown(home) == [tmp_path / "cache/mine.json"]


def test_the_packages_that_setup_fetched_are_devplanes_own(tmp_path):
    (folder := tmp_path / "checkouts/ab-cd").mkdir(parents=True)
    request, owner = SimpleNamespace(landed="", commit=""), SimpleNamespace(entries=lambda _: {})
    stock = Stock(SimpleNamespace(folder=folder, tree=folder, key="", request=request, owner=owner))
    variables = stock.begin({})
    for name in CACHES:
        Path(variables[name]).mkdir()
        Path(variables[name], "package").touch()
    stock.finish()
    (mine := folder / "mine.txt").touch()
    assert belongings.unknown(Layout(tmp_path)) == [mine]
