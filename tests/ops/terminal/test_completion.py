"""Shell completion."""

import pytest

from support.selection import needs


def offered(machine, line):
    """What the script's own call gets when Tab is pressed at the end of `line`."""
    asking = {"_DEVPLANE_COMPLETE": "bash_complete", "COMP_WORDS": f"devplane {line}"}
    done = machine.cli(env=asking | {"COMP_CWORD": str(len(line.split(" ")))})
    assert done.stderr == ""
    return [each.partition(",")[2] for each in done.stdout.split()]


def test_names_and_ids_complete_without_the_daemon(machine):
    assert offered(machine, "co") == ["connect", "completion", "conformance"]
    assert offered(machine, "connect co") == ["codex", "copilot"]
    assert offered(machine, "work show ") == [] and not machine.state.exists()
    machine.script([])
    machine.project()
    work = machine.work("--wait")
    machine.cli("stop")
    for line in ("work finish ", "plan show w", "say ", "brief w-", "audit --work "):
        assert offered(machine, line) == [work["id"]]
    assert offered(machine, "work start x --agent s") == ["script"]
    (machine.state / "agents.toml").write_text("[broken")
    assert offered(machine, "work start x --agent s") == []
    assert not machine.json("stop")["stopped"]


PRESSING_TAB = {
    "bash": 'eval "$(devplane completion bash)"; COMP_WORDS=(devplane service uni) COMP_CWORD=2; '
    '_devplane_completion devplane; echo "${COMPREPLY[@]}"',
    "zsh": 'compdef() { :; }; _describe() { print -l ${(P)3}; }; eval "$(devplane completion zsh)";'
    " words=(devplane service uni) CURRENT=3; _devplane_completion; true",
    "fish": "devplane completion fish | source; complete -C 'devplane service uni'",
}


@pytest.mark.parametrize("shell", PRESSING_TAB)
def test_the_script_works_in_its_shell(machine, shell):
    program = needs(shell)
    if shell == "bash" and machine.run(program, "-c", "echo $BASH_VERSION").stdout < "4.4":
        pytest.skip("needs bash 4.4")
    (machine.top / "guard/devplane").symlink_to(machine.program)
    assert machine.run(program, "-c", PRESSING_TAB[shell]).stdout.startswith("uninstall")
