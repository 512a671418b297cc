"""Each load at one size and at ten times that, with fifty sessions and a million events stored.

Time may grow tenfold, and memory, the daemon's peak PSS, should not grow.
"""

import json
import shlex
import sys
import time
import uuid
from concurrent.futures import ThreadPoolExecutor

from benchmarks import watching, work
from benchmarks.figures import report, with_peak

from devplane.hookclient.record import new_id
from support import loud
from support.otlp import PROTOBUF, Exporter

# Each pair is run once, so a tenth is allowed for noise.
TENFOLD, FLAT = 11, 1.1


def compare(machine, name, prepare, size):
    """`prepare(size)` returns what is to be timed."""
    (short, low), (long, high) = (with_peak(machine, prepare(each)) for each in (size, size * 10))
    report(f"{name}: time", long / short, "x", TENFOLD, note=f"{short:.1f} s, {long:.1f} s")
    report(f"{name}: memory", high / low, "x", FLAT, note=f"{low:.0f} MB, {high:.0f} MB")


def telemetry(machine):
    exporter = Exporter(machine)

    def prepare(records):
        sent = list(watching.bodies(PROTOBUF, True, records // watching.RECORDS))

        def send():
            with ThreadPoolExecutor(watching.SENDERS) as pool:
                assert set(pool.map(lambda each: exporter.post(each, kind=PROTOBUF), sent)) == {200}

        return send

    compare(machine, "a million telemetry records", prepare, 100_000)


def late_decisions(machine):
    def line(number):
        call = {"id": new_id(), "at": time.time(), "call_id": uuid.uuid4().hex}
        call |= {"channel": "PreToolUse", "vendor": "claude", "session": f"late-{number % 50}"}
        call |= {"tool": "Bash", "subject": f"make {number}", "verdict": "none"}
        return json.dumps(call | {"rule": "", "reason": "no rule"}) + "\n"

    def prepare(count):
        (draft := machine.top / "pending").write_text("".join(map(line, range(count))))

        def file():
            draft.rename(machine.state / "pending-decisions.jsonl")
            assert machine.json("audit", "--limit", 1)[0]["subject"] == f"make {count - 1}"

        return file

    compare(machine, "50,000 late decisions", prepare, 5_000)


def floods(machine):
    for kind in loud.KINDS:

        def prepare(size, kind=kind):
            name = f"loud{uuid.uuid4().hex[:8]}"
            machine.agent(name, shlex.join([sys.executable, loud.__file__, kind, str(size)]))
            return lambda: machine.work("--wait", agent=name, code=int(kind == "one line"))

        compare(machine, f"an agent prints 1 GB, {kind}", prepare, 100_000_000)


def endless_gate(machine):
    def prepare(seconds):
        machine.configure(gates={"check": ["yes"], "timeout": seconds, "max_feedback_rounds": 0})
        return lambda: machine.work("--wait", agent="idle", code=1)

    machine.script([], name="idle")
    compare(machine, "a gate prints for 30 s", prepare, 3)


def measure(machine, _):
    print("Load, against a tenth of it")
    work.prepare(machine)
    machine.cli("connect", "claude", "--yes")
    with watching.crowd(machine):
        machine.work("--wait")  # loads the ACP library
        telemetry(machine)
        late_decisions(machine)
        machine.configure(gates={"check": ["true"]})
        floods(machine)
        endless_gate(machine)
    assert not any(each["restarts"] for each in machine.daemon()["actors"])
