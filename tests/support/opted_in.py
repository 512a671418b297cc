"""A fixture for the tests of pull requests."""

import pytest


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
        github.has_main(machine)

    return commit
