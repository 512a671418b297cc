"""What `fd` runs is judged, as with `find -exec`."""

import pytest

RULES = {"deny": ["Bash(rm -rf *)"], "allow": ["Bash"]}


@pytest.mark.parametrize(
    "command",
    [
        *(f"fd . {option} rm -rf {{}}" for option in ("-x", "-X", "--exec", "--exec-batch", "-Hx")),
        "fdfind -e py -x rm -rf",
        "fd . -x echo {} \\; -x sudo rm -rf {//}",
        "fd . -x sh -c 'rm -rf {}'",
    ],
)
def test_denied(bench, command):
    assert bench.bash(command, **RULES).verdict == "deny"


@pytest.mark.parametrize("command", ["fd -tx rm", "fd -- -x rm -rf", "fd . -x wc -l", "fd -x"])
def test_not_interrupted(bench, command):
    assert bench.bash(command, **RULES).verdict == "allow"


def test_a_grant_for_the_inner_command_does_not_grant_fd(bench):
    assert bench.bash("fd . -x make {}", allow=["Bash(make *)"]).verdict == "none"
