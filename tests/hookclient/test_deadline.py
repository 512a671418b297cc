"""Vendors run a call whose hook times out, so each hook answers before they would end it."""

import json
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from devplane.actors.driver import launch, relay
from devplane.actors.shared.vendors.hooks import TIMEOUT_SECONDS
from devplane.hookclient import deadline
from devplane.hookclient.hook import dialect_of
from support.vendors import VENDORS, installed, verdict_of


def hastened(machine, seconds, to_record):
    copy = machine.own_installation()
    with (copy / "hookclient/deadline.py").open("a") as file:
        file.write(f"SECONDS, SECONDS_TO_RECORD = {seconds}, {to_record}\n")
    return copy


def deafen():
    signal.signal(signal.SIGALRM, signal.SIG_IGN)
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGALRM])


def test_our_limits_end_before_the_vendors():
    assert deadline.SECONDS + deadline.SECONDS_TO_RECORD < TIMEOUT_SECONDS
    assert relay.PATIENCE_SECONDS < launch.HOOK_SECONDS


@pytest.mark.parametrize("vendor", VENDORS)
@pytest.mark.sampled
def test_a_hook_that_hangs_asks_or_refuses(machine, vendor):
    machine.cli("connect", vendor, "--yes")
    hastened(machine, 0.05, 10)
    command = installed(machine, vendor)[next(iter(dialect_of(vendor).deciding))]
    pipe = subprocess.PIPE
    for shell in ("/bin/sh", "bash"):
        with subprocess.Popen(  # its input never ends
            [shell, "-c", command], stdin=pipe, stdout=pipe, env=machine.env, preexec_fn=deafen
        ) as hook:
            said = hook.stdout.read()
            assert hook.wait() == 0 and b"builtin:deadline" in said
        wanted = "ask" if vendor in ("claude", "copilot") else "deny"
        assert verdict_of(vendor, json.loads(said)) == wanted


def test_a_denial_stands_alone_when_recording_it_hangs(connected):
    connected.configure(policy={"never_auto": ["Bash(rm *)"]})
    with (hastened(connected, 40, 0.5) / "hookclient/record.py").open("a") as file:
        file.write("def append_pending(*_):\n    posix.read(posix.pipe()[0], 1)\n")
    assert connected.hook("PreToolUse", "Bash", {"command": "rm x"})["permissionDecision"] == "deny"


def test_a_driven_call_that_nobody_answers_is_refused(tmp_path, monkeypatch):
    source = Path(relay.__file__).read_text().replace("13 * 86_400", "0.05")
    monkeypatch.chdir(tmp_path)
    with socket.socket(socket.AF_UNIX) as driver:
        driver.bind(relay.SOCKET_NAME)
        driver.listen()
        said = subprocess.check_output([sys.executable, "-c", source, ".", "refused"], input=b"{}")
    assert said == b"refused"
