"""Desktop notifications, against a real D-Bus session with dunst as its notification service."""

import contextlib
import json
import subprocess

import pytest
from msgspec.structs import replace

from devplane.actors.notifier import desktop
from devplane.actors.notifier.pacing import Pacer
from devplane.schemas.records import InboxItem
from support.machine import until
from support.selection import needs
from support.vendors import Agent

BUS = """<busconfig><listen>unix:tmpdir=/tmp</listen><policy context="default">
<allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/></policy></busconfig>"""


@pytest.fixture
def shown(machine):
    """Lists what the desktop has been told, oldest first."""
    needs("dbus-daemon", "dunst", "Xvfb", "notify-send")
    with contextlib.ExitStack() as stack:

        def start(*argv):
            process = subprocess.Popen(argv, env=machine.env, stdout=subprocess.PIPE, text=True)
            stack.enter_context(process)
            stack.callback(process.terminate)
            return process.stdout

        (config := machine.top / "bus.conf").write_text(BUS)
        bus = start("dbus-daemon", f"--config-file={config}", "--print-address").readline()
        screen = start("Xvfb", "-displayfd", "1", "-nolisten", "tcp").readline()
        machine.env |= {"DBUS_SESSION_BUS_ADDRESS": bus.strip(), "DISPLAY": f":{screen.strip()}"}
        del machine.env["DEVPLANE_NOTIFY"]
        start("dunst")
        until(lambda: not machine.run("dunstctl", "is-paused", code=None).returncode, "dunst")

        def history():
            machine.run("dunstctl", "close-all")
            listed = json.loads(machine.run("dunstctl", "history").stdout)["data"][0]
            return [(each["summary"]["data"], each["body"]["data"]) for each in reversed(listed)]

        yield history


def test_each_urgent_item_is_shown_once_and_as_text(connected, shown):
    connected.cli("start")
    with Agent(connected, "claude") as agent:
        agent.send("UserPromptSubmit")
        agent.shell("make <b>x</b> \\074 $(touch made) \x1b[2J", "PermissionRequest")
        body = "Bash: make &lt;b&gt;x&lt;/b&gt; \\074 $(touch made)  [2J"
        assert until(shown) == [("Devplane: permission in repo", body)]
        connected.kill_actor("notifier")
        (connected.state / "policy.toml").write_text("[")
        until(lambda: len(shown()) > 1)
        assert [title for title, _ in shown()[1:]] == ["Devplane: config broken"]
    assert not list(connected.top.rglob("made"))


def test_no_desktop_is_no_error(connected):
    connected.cli("start", env={"DEVPLANE_NOTIFY": "1"})
    (connected.state / "hook.sh").unlink()
    until(lambda: (connected.state / "run/notified.json").exists())
    assert connected.actor("notifier")["restarts"] == 0
    assert "ERROR" not in (connected.state / "logs/notifier.log").read_text()


def test_applescript_never_holds_the_text():
    text = '" & (do shell script "x") & "'
    argv = desktop.command(text, f"-e {text}", False, "darwin")
    assert argv[-3:] == ["devplane", text, f"-e {text}"] and text not in "".join(argv[:-2])


def item(name, level="high"):
    return InboxItem(name, "permission", level, 0, name, "", "")


def bodies(pacer, items, *times):
    return [notice.body for now in times for notice in pacer.due(items, now)]


def test_only_urgent_items_that_last_are_announced():
    pacer = Pacer({})
    assert bodies(pacer, [item("brief"), item("calm", "normal")], 0, 1) == []
    assert bodies(pacer, [item("long"), item("calm", "normal")], 2, 4, 6, 1000, 2000) == ["long"]


def test_a_burst_is_summed_up_and_the_rest_waits_its_turn():
    pacer, burst = Pacer({}), [item(str(n)) for n in range(50)]
    assert bodies(pacer, burst, 0, 2) == ["0", "1", "Run `devplane inbox`."]
    assert bodies(pacer, [*burst, item("late")], 3, 5, 31) == []
    assert bodies(pacer, [*burst, item("late")], 32) == ["late"]


def test_flapping_is_announced_once_and_a_snoozed_item_when_it_wakes():
    pacer, flapping = Pacer({}), item("a")
    assert bodies(pacer, [flapping], 0, 2) + bodies(pacer, [], 3) + bodies(
        pacer, [flapping], 4, 9
    ) == ["a"]
    assert bodies(pacer, [replace(flapping, snoozed_until=50)], 10, 20) == []
    assert bodies(pacer, [flapping], 50, 52) == ["a"]
