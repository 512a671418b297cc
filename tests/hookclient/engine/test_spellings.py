"""Other spellings of a prohibited act."""

import pytest

RULES = {
    "deny": [
        "Bash(git reset --hard *)",
        "Bash(git push * main)",
        "Bash(git push --force-with-lease *)",
        "Bash(git switch -f *)",
        "Bash(* --no-verify)",
        "Bash(aws s3 rm * --recursive)",
        "Bash(kubectl delete --all-namespaces *)",
        "Bash(rm -rf *)",
        "Read(.env)",
    ],
    "allow": ["Bash"],
}


@pytest.mark.parametrize(
    "command",
    [
        "git-reset --hard",
        "/usr/lib/git-core/git-push origin main",
        "git-show HEAD:.env",
        "git reset --ha HEAD~1",
        "git -C src reset HEAD~1 --har",
        "git push --force-with origin a",
        "git push origin HEAD:main",
        "git push -u origin a +b:refs/heads/main",
        "git push origin main other",
        "git switch --discard-changes a",
        "git switch --disc a",
        "git merge a --no-veri",
        "aws s3 rm s3://a --recur",
        "timeout --sig KILL 5 rm -rf a",
        "grep --recur alpha src",
    ],
)
def test_denied(bench, command):
    assert bench.bash(command, **RULES).verdict == "deny"


@pytest.mark.parametrize(
    "command",
    [
        "git reset --help",
        "git push --force origin a",
        "git push origin main:topic",
        "git push origin a/main",
        "git switch -c a",
        "git commit -m --har",
        "kubectl delete --all pods",
        "git-lfs status",
    ],
)
def test_another_act(bench, command):
    assert bench.bash(command, **RULES).verdict == "allow"


@pytest.mark.parametrize(
    ("command", "verdict"),
    [("docker $((1+2)) run", "deny"), ("docker ps $((1+2))", "allow")],
)
def test_an_expansion_may_come_to_nothing(bench, command, verdict):
    rules = {"deny": ["Bash(docker run:*)"], "allow": ["Bash(docker *)"]}
    assert bench.bash(command, **rules).verdict == verdict
