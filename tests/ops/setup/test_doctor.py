"""`doctor`'s notes on agents that are newer than those measured."""

import json

import pytest

from devplane.actors.shared.projects.agents import MEASURED
from devplane.ops.conformance import MEASURED_VERSION
from devplane.ops.setup.doctor import version_notes


def install(folder, name, says):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / name).write_text(f"#!/bin/sh\necho '{says}'\n")
    (folder / name).chmod(0o755)


def test_doctor_gives_the_conformance_command_for_a_newer_claude(machine):
    install(folder := machine.top / "bin", "claude", "2.1.1000 (Claude Code)")
    report = machine.json("doctor", env={"PATH": f"{folder}:{machine.env['PATH']}"}, code=1)
    [note] = [each for each in report["notes"] if each.startswith("Claude Code")]
    assert f"2.1.1000 is newer than {MEASURED_VERSION}" in note and "devplane conformance" in note


@pytest.mark.parametrize("name", ["claude", *MEASURED])
def test_only_a_newer_version_is_noted(tmp_path, monkeypatch, name):
    package, measured = MEASURED.get(name, ("@anthropic-ai/claude-code", MEASURED_VERSION))
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    for says in (measured, "0.0.9", "Usage"):
        install(tmp_path / "bin", name, says)
        assert version_notes() == []
    (tmp_path / "package.json").write_text(json.dumps({"name": package, "version": "10.0.0"}))
    [note] = version_notes()
    assert f"10.0.0 is newer than {measured}" in note


def test_doctor_does_not_say_that_hooks_decide_where_there_are_none(machine):
    [fault] = machine.json("doctor", code=1)["faults"]
    assert "will start it" in fault["message"] and "hooks" not in fault["message"]
