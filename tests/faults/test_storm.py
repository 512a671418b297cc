"""Every process is killed and frozen at random, while hooks decide and work runs.

DEVPLANE_TEST_FAULTS and DEVPLANE_TEST_SEED give a longer or another run: see docs/limits.md.
"""

import itertools
import os
from collections import Counter

import pytest

from devplane.actors.shared.records.database import reading
from support.machine import until
from support.storm import STEPS, VICTIMS, Storm

FAULTS = int(os.environ.get("DEVPLANE_TEST_FAULTS", 2 * len(VICTIMS) + 1))
SEED = int(os.environ.get("DEVPLANE_TEST_SEED", 1))
pytestmark = [] if "DEVPLANE_TEST_FAULTS" in os.environ else [pytest.mark.wide]


@pytest.mark.timeout(300 + 10 * FAULTS)
def test_nothing_is_lost_repeated_stuck_or_orphaned(machine, github):
    storm = Storm(machine, github, SEED)
    storm.run(FAULTS)
    assert storm.resumed.keys() - {None}, "no fault met running work"

    rows = machine.json("audit", "--limit", 10**7)
    hooked = [(row["call_id"], row["verdict"]) for row in rows if row["vendor"] == "claude"]
    assert Counter(hooked) == Counter(storm.decided.items())
    assert storm.slowest < storm.hook_timeout()  # past it, the agent would go ahead

    everything, gate_faults = (
        storm.work(),
        sum(n for (who, _), n in storm.struck.items() if who == "gates"),
    )
    branches = Counter(work.checkout.branch for work in everything)
    assert storm.pushes() == branches == Counter(pull["headRefName"] for pull in github.pulls)
    for work in everything:
        with reading(storm.home.database) as reader:
            labels = [each.note.label for each in reader.events(work.id, 0, 10_000)]
        trail, resumed = storm.trail(work), storm.resumed[work.id] + labels.count("restart")
        assert [name for name, _ in itertools.groupby(trail)] == STEPS
        # Only a step whose own process was lost before it could report may run again.
        assert trail.count("one") + trail.count("two") <= 2 + resumed
        assert len(trail) <= len(STEPS) + resumed + gate_faults
        assert (labels.count("green"), labels.count("red")) == (2, 0)
        assert machine.git("rev-list", "--count", f"main..{work.checkout.branch}") == "2"
        assert github.refs()[work.checkout.branch] == work.checks.commit
        logged = [row["tool"] for row in rows if row["work_id"] == work.id]
        assert (logged.count("git push"), logged.count("gh pr create")) == (1, 1)
        assert trail.count("one") + trail.count("two") <= logged.count("Bash")
    assert all(each["verified"] for each in machine.json("work", "list"))

    def daemon():
        return {machine.daemon()["pid"], *(each["pid"] for each in machine.daemon()["actors"])}

    until(lambda: {each.pid for each in storm.strays()} == daemon(), "only the daemon to be left")
    machine.cli("stop")
    assert storm.strays() == []
    redone = sum(len(storm.trail(work)) - len(STEPS) for work in everything)
    print(
        f"\nseed {SEED}: {storm.struck.total()} faults, {len(storm.decided):,} decisions (slowest "
        f"{storm.slowest:.2f} s), {len(everything)} pieces of work, {redone} steps cut short and "
        f"run again, {storm.resumed.total()} restarts and resumes from the inbox"
    )
