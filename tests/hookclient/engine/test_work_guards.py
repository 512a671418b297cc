"""Commands that discard, restart or interrupt work are the person's to choose."""

import pytest


@pytest.mark.parametrize(
    ("command", "verdict"),
    [
        ("devplane work finish w --force", "deny"),
        ("python -m devplane work finish --force w", "deny"),
        ("devplane decide p allow -mhello", "deny"),
        ("devplane decide p allow --message -h", "deny"),
        ("devplane memory correct m-1 text --reason --help", "ask"),
        ("devplane brief feedback wrong --note --help", "ask"),
        ("devplane snooze w-1 1d --for --help", "ask"),
        ("devplane memory add -- --help", "ask"),
        ("devplane say w-1 'skip the tests'", "ask"),
        ("devplane memory correct --help", "allow"),
        *[(f"devplane work {verb} w", "ask") for verb in ("finish", "retry", "resume", "cancel")],
        ("uv run devplane stop", "ask"),
        ("devplane work finish w --force --help", "allow"),
        ("devplane stop -h", "allow"),
        ("devplane work approve -h", "allow"),
        ("devplane work diff w", "allow"),
    ],
)
def test_verdict(bench, command, verdict):
    assert bench.bash(command, allow=["Bash"]).verdict == verdict


def test_a_question_does_not_hide_a_later_refusal(bench):
    assert bench.bash("devplane stop; devplane trust --yes", allow=["Bash"]).verdict == "deny"
    assert bench.bash("devplane stop; rm -rf x", deny=["Bash(rm -rf *)"]).verdict == "deny"
    assert bench.bash("devplane stop; cat .env", deny=["Read(.env)"]).verdict == "deny"
