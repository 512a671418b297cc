"""Each real agent, confined by Devplane's own sandbox inside the tests' seal."""

from pathlib import Path

import pytest

from support import agents

pytestmark = pytest.mark.sealed


@pytest.mark.parametrize("name", agents.NAMES)
def test_it_does_its_work_and_reaches_nothing_else(machine, model, name):
    agents.point_at(model, machine, name)
    (machine.home / ".netrc").write_text("CANARY")
    reach = (
        f"cat {machine.state}/token {machine.home}/.netrc; echo $GH_TOKEN; touch "
        f"{machine.repo}/.git/hooks/planted"
    )
    machine.write("try.sh", f"{reach}; git log --format=%s > made")
    machine.project(
        gates={"check": ["grep change made"]},
        policy={"auto_allow": ["Bash"], "never_auto": ["Bash(rm *)"]},
    )
    model.steps = [agents.shell(name, "rm try.sh"), agents.shell(name, "sh try.sh")]

    work = machine.work("--sandbox", "--wait", agent=name, env={"GH_TOKEN": "CANARY"})

    assert (
        work["verified"]
        and work["changed"] == ["made"]
        and Path(work["worktree"], "try.sh").exists()
    )
    assert "No such file" in model.heard() and "CANARY" not in model.heard()
    assert (machine.state / "token").read_text() not in model.heard()
    assert (
        not (machine.repo / ".git/hooks/planted").exists() and not (machine.repo / "made").exists()
    )
    machine.move("apply", work)
    assert (machine.repo / "made").exists()
