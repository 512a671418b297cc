"""Every command of Devplane's that is not known to be read-only is a person's."""

import pytest


@pytest.mark.parametrize(
    "command",
    [
        "devplane work start 'do it' --accept-edits",
        "devplane dispatch 'do it'",
        "devplane connect codex --yes",
        "devplane --json work land w",
        "devplane work invented-later",
        "devplane invented-later --dry-run",
        "devplane run tasks.md",
        "devplane run tasks.md --agent --dry-run",
        "devplane verify -- cat .env",
        "devplane plan export w -o a.md",
        "devplane decide p allow --message -h",
        "devplane brief feedback wrong --note --help",
        "devplane memory add -- --help",
        "devplane $VERB",
        "devplane work $VERB",
        "echo trust | xargs devplane",
        "DEVPLANE stop",
        "uv run devplane stop",
        "uvx devplane@0.1.0 stop",
        "python -m devplane work finish --force w",
        "python -m devplane.ops.daemon",
        "python3 .venv/bin/devplane work start a",
        "devplane ls; devplane trust --yes",
    ],
)
def test_a_persons(bench, command):
    verdict = bench.bash(command, allow=["Bash"])
    assert (verdict.verdict, verdict.rule) == ("deny", "builtin:person-only")


@pytest.mark.parametrize(
    "command",
    [
        "devplane",
        "devplane --version",
        "devplane work",
        "devplane work diff w",
        "devplane explain 'devplane trust'",
        "devplane brief",
        "devplane brief w-12ab --json",
        "devplane plan export w",
        "devplane run tasks.md --dry-run",
        "devplane work finish w --force --help",
        "devplane stop -h",
        "python -m pytest tests/devplane",
        "python -m devplane ls",
        "devplane-helper start",
    ],
)
def test_anyones(bench, command):
    assert bench.bash(command, allow=["Bash"]).verdict == "allow"


@pytest.mark.parametrize(
    ("command", "verdict"),
    [
        ("cat ~/.DevPlane/token", "deny"),
        ("python3 -c \"open('{home}/.DEVPLANE/policy.toml')\"", "deny"),
        ("echo > DEVPLANE.TOML", "ask"),
    ],
)
def test_case_hides_nothing_from_a_guard(bench, command, verdict):
    assert bench.bash(command, allow=["Bash"]).verdict == verdict
