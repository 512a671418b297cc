"""The command and configuration references say exactly what the code does."""

import dataclasses
import re
import tomllib
import typing

import click
import pytest

from devplane.actors.work.admission.terms import DEFAULT_STALL_SECONDS
from devplane.schemas import config
from devplane.schemas.toml_reader import Document, Seconds
from support import reference
from support.machine import ROOT
from support.reference import keys

CONFIGURATION = (ROOT / "docs/configuration.md").read_text("utf-8")
SOURCE_FOLDERS = ("actors", "broker", "hookclient", "ops", "schemas")
# Set by Devplane, for code of its own to read.
OWN_USE = {"DEVPLANE_PROBE", "DEVPLANE_WORKTREE", "DEVPLANE_IN_A_TEST"}


def test_the_command_reference_is_current():
    remedy = "run: .venv/bin/python tests/support/reference.py"
    assert reference.PAGE.read_text("utf-8") == reference.page(), remedy


def test_every_command_has_help_and_takes_json():
    for context in reference.contexts():
        command = context.command
        assert len((command.help or "").split()) > 2, context.command_path
        if not isinstance(command, click.Group):
            assert any(each.opts == ["--json"] for each in command.params), context.command_path


def test_every_flag_and_argument_has_help():
    assert not [
        f"{context.command_path} {each.opts[0]}"
        for context in reference.contexts()
        for each in reference.parameters(context.command)
        if len((each.help or "").split()) < 2
    ]


def rows(heading):
    """The cells of each table row under a heading, by the name in its first."""
    pattern = rf"^(#+) {re.escape(heading)}\n(.*?)(?=^(?:##|\1) |\Z)"
    section = re.search(pattern, CONFIGURATION, re.M | re.S)
    found = re.findall(r"^\| `([^`]+)` \|(.*)\|$", section[2], re.M)
    assert len(found) == len(dict(found)), "a name is listed twice"
    return {name: [cell.strip() for cell in cells.split("|")] for name, cells in found}


def seconds(literal):
    return Document(f"timeout = {literal}".encode(), "").read(config.Gates).timeout


def stated_default(cell, kind):
    """A cell that starts with a value states it. Words stand for a key that is unset."""
    if cell == "required":
        return dataclasses.MISSING
    if not (literal := re.match(r"`([^`]+)`", cell)):
        return None
    return seconds(literal[1]) if kind is Seconds else tomllib.loads(f"v = {literal[1]}")["v"]


@pytest.mark.parametrize(
    ("headings", "model"),
    [
        (["devplane.toml", "Policy and privacy"], config.Config),
        (["policy.toml", "Policy and privacy"], config.MachinePolicy),
        (["agents.toml"], config.Agents),
    ],
)
def test_the_page_has_each_key_with_its_default_and_its_choices(headings, model):
    listed = {name: cells for heading in headings for name, cells in rows(heading).items()}
    assert sorted(listed) == sorted(name for name, _, _ in keys(model))
    for name, kind, default in keys(model):
        stated = stated_default(listed[name][0], kind)
        assert stated == default and isinstance(stated, bool) == isinstance(default, bool), name
        choices = typing.get_args(kind)[0] if typing.get_origin(kind) is list else kind
        for choice in typing.get_args(choices) * (typing.get_origin(choices) is typing.Literal):
            assert f"`{choice}`" in listed[name][1], name


def test_the_stall_timeout_that_no_file_sets_is_stated():
    default = rows("Policy and privacy")["policy.stall_timeout"][0]
    assert seconds(re.search(r"`(.*)`", default)[1]) == DEFAULT_STALL_SECONDS


def test_the_page_has_each_environment_variable():
    sources = (path for folder in SOURCE_FOLDERS for path in (ROOT / folder).rglob("*.py"))
    used = {
        name for path in sources for name in re.findall(r"\bDEVPLANE_[A-Z_]+", path.read_text())
    }
    assert {name for name in rows("Environment") if name.startswith("DEVPLANE_")} == used - OWN_USE
