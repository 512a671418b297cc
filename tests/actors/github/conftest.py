import os

import pytest

from support.github import GH, GitHub


@pytest.fixture
def github(machine):
    if not GH.exists():
        required = os.environ.get("DEVPLANE_TEST_REQUIRE_AGENTS")
        (pytest.fail if required else pytest.skip)("needs gh; .ci/install-agents installs it")
    github = GitHub(machine)
    yield github
    machine.cli("stop")
    github.shutdown()
    github.server_close()


@pytest.fixture
def project(machine, github):
    """Commits an opted-in project. Its agent keeps its last prompt beside the repository."""

    def commit(step="echo x >> made", **tables):
        steps = [{"run": f'printf "%s\\n" "$PROMPT" > {machine.top}/prompt; {step}'}]
        machine.script(steps, reloaded=[steps])
        policy = {"auto_allow": ["Bash"]}
        defaults = {"gates": {"check": ["test -f made"]}, "github": {"pull_request": True}}
        chosen = {name: table for name, table in (defaults | tables).items() if table is not None}
        machine.project(policy=policy, **chosen)

    return commit
