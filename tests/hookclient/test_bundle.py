"""What makes the hook start quickly must never change its answer."""

import json
import os
import shutil
import sys

import pytest

from devplane.ops import launcher
from devplane.schemas.layout import Layout
from support.machine import ROOT

# Its rule is matched only by functions that everyday calls do not run.
RARE = "if true; then eval 'r'\\m {-rf,x}; fi"
WAKE_ALL = """
main, woken = sys.modules["__main__"], 0
for module in [each for name, each in sys.modules.items() if name.startswith("devplane.")]:
    owners = [module, *(each for each in vars(module).values() if isinstance(each, type))]
    for function in [each for owner in owners for each in vars(owner).values()]:
        if type(function) is type(main.wake) and "__wake__" in function.__code__.co_names:
            name, place = function.__code__.co_consts[-2:]
            assert main.wake(function.__globals__, name, place) is function, name
            woken += 1
print(woken)
"""


@pytest.fixture
def strict(connected):
    connected.configure(policy={"never_auto": ["Bash(rm -rf *)"]})
    return connected


@pytest.fixture
def installed(strict):
    """The hook's package where an installer would put it."""
    copy = strict.top / f"lib/python3.{sys.version_info.minor}/site-packages/devplane"
    for name in ("hookclient", "schemas"):
        shutil.copytree(ROOT / name, copy / name, ignore=shutil.ignore_patterns("__pycache__"))
    os.utime(entry := copy / "hookclient/launch.py", (1, 1))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "dont_write_bytecode", False)
        patch.setattr(sys, "pycache_prefix", None)
        launcher.install(Layout(strict.state), entry=entry)
    return entry


def early(machine, command):
    return machine.hook("PreToolUse", "Bash", {"command": command}).get("permissionDecision")


def test_every_function_that_is_put_aside_can_be_woken(strict):
    assert early(strict, RARE) == "deny"
    loading = launcher.ENTRY.read_text().partition("    except Exception:")[0]
    code = f"__file__ = {str(launcher.ENTRY)!r}\n{loading}    finally: pass\nfinally: pass\n"
    argv = sys.executable, "-I", "-S", "-c", code + WAKE_ALL, strict.state, "claude"
    assert int(strict.run(*argv).stdout) > 50
    assert (strict.state / "cache/claude.bundle").exists()


def test_parts_that_are_damaged_are_not_run_and_are_written_anew(strict):
    assert early(strict, RARE) == "deny"
    parts = strict.state / "cache/claude.bundle.more"
    parts.write_bytes(zeros := bytes(parts.stat().st_size))
    assert early(strict, RARE) == early(strict, RARE) == "deny"
    assert parts.read_bytes() != zeros


def test_an_installation_starts_from_its_bytecode_unless_that_is_damaged_or_old(strict, installed):
    [compiled] = installed.parent.glob("__pycache__/launch.*.pyc")
    source, whole = installed.read_text(), compiled.read_bytes()
    installed.write_text("raise ValueError('the source ran')")
    os.utime(installed, (1, 1))
    assert early(strict, "rm -rf x") == "deny"
    os.utime(compiled, (0, 0))
    assert "the source ran" in json.dumps(strict.hook("PreToolUse", "Bash", {"command": "ls"}))
    installed.write_text(source)
    os.utime(installed, (1, 1))
    for damaged in (b"", whole[: len(whole) // 2], b"\0\0" + whole[2:]):
        compiled.write_bytes(damaged)
        assert early(strict, "rm -rf x") == "deny"


def test_a_hook_that_fails_after_reading_the_call_asks(strict, installed):
    with installed.with_name("hook.py").open("a") as file:
        file.write("\ndel _decide\n")
    assert early(strict, "ls") == "ask"
