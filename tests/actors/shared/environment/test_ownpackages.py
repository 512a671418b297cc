"""An included node_modules holds no stale copy of the project, but keeps its releases."""

import json
import os
import shutil

import pytest

from devplane.actors.shared.environment import copying
from support.selection import needs

STORE = "node_modules/.pnpm/lib@file+lib/node_modules"


def package(machine, folder, name, code="", **tables):
    machine.write(f"{folder}/package.json", json.dumps({"name": name, **tables}))
    machine.write(f"{folder}/index.js", f"module.exports = {code or 0}")


def project(machine, **tables):
    needs("node")
    machine.write(".gitignore", "node_modules/\n")
    package(machine, ".", "app", "'app of the commit'", **tables)
    package(machine, "lib", "lib", "'lib of the commit, with ' + require('helper')")
    machine.commit()


def loaded(machine, name):
    """What Node finds under that name, in a fresh checkout with node_modules included."""
    machine.git("clone", "-q", machine.repo, copy := machine.top / "copy")
    copying.bring(["node_modules"], str(machine.repo), str(copy))
    assert not machine.git("status", "--porcelain", cwd=copy)
    script = f"require(require.resolve('{name}', {{paths: ['{copy}']}}))"
    return machine.run(shutil.which("node"), "-p", script).stdout.strip()


@pytest.mark.parametrize("version", ["file:lib", "./lib", "workspace:*", "file:lib-1.0.0.tgz"])
@pytest.mark.parametrize("helper", ["node_modules", "node_modules/lib/node_modules"])
def test_a_copied_local_dependency_is_its_source(machine, version, helper):
    project(machine, dependencies={"lib": version})
    package(machine, "node_modules/lib", "lib", "'stale'")
    package(machine, f"{helper}/helper", "helper", "'its helper'")
    assert loaded(machine, "lib") == "lib of the commit, with its helper"
    assert "stale" in (machine.repo / "node_modules/lib/index.js").read_text()


def test_pnpms_copy_keeps_the_dependencies_that_lie_beside_it(machine):
    project(machine, devDependencies={"alias": "file:lib"})
    package(machine, f"{STORE}/lib", "lib", "'stale'")
    package(machine, f"{STORE}/helper", "helper", "'its helper'")
    (machine.repo / "node_modules/alias").symlink_to(f"../{STORE}/lib")
    assert loaded(machine, "alias") == "lib of the commit, with its helper"


@pytest.mark.parametrize(
    ("own", "of_a_tool", "found"),
    [
        ({}, {}, "app of the commit"),
        ({}, {"devDependencies": {"app": "1"}}, "app of the commit"),
        ({}, {"dependencies": {"app": "1"}}, "installed"),
        ({"devDependencies": {"app": "^1.0.0"}}, {}, "installed"),
        ({"devDependencies": {"app": "file:vendor/app.tgz"}}, {}, "installed"),
    ],
)
def test_a_package_of_the_projects_name_stays_if_a_fresh_install_would_bring_it(
    machine, own, of_a_tool, found
):
    machine.write("vendor/app.tgz", "")
    project(machine, **own)
    package(machine, "node_modules/app", "app", "'installed'")
    package(machine, "node_modules/tool", "tool", **of_a_tool)
    assert loaded(machine, "app") == found


def test_a_copy_that_npm_made_hides_neither_a_fix_nor_a_breakage(machine):
    needs("npm")
    machine.write(".gitignore", "node_modules/\n")
    package(machine, ".", "app", dependencies={"lib": "file:lib"})
    package(machine, "lib", "lib", "'old'", version="1.0.0")
    install = "install", "--install-links", "--offline", "--no-package-lock", "--no-audit"
    machine.run(shutil.which("npm"), *install)
    assert not (machine.repo / "node_modules/lib").is_symlink()
    check = f"{shutil.which('node')} -e \"assert.notEqual(require('lib'), 'broken')\""
    machine.project(
        gates={"check": [check], "max_feedback_rounds": 0},
        workspace={"include": ["node_modules"]},
        policy={"auto_allow": ["Bash"]},
    )
    assert machine.does("sed -i.b s/old/new/ lib/index.js; rm lib/*.b")["verified"]
    assert not machine.does("sed -i.b s/old/broken/ lib/index.js; rm lib/*.b")["verified"]


@pytest.mark.parametrize("ignored", ["node_modules/", "/node_modules"])
@pytest.mark.parametrize("tool", ["pnpm", "yarn"])
def test_a_chain_of_local_dependencies_is_followed_to_its_end(machine, tool, ignored):
    """Each path is shorter than that of its user, so that no order of manifests helps."""
    needs("node")
    machine.write(".gitignore", f"{ignored}\n")
    package(machine, ".", "app", dependencies={"first": "file:first"})
    package(machine, "first", "first", "require('mid')", dependencies={"mid": "file:../mid"})
    package(machine, "mid", "mid", "require('z')", dependencies={"z": "file:../z"})
    package(machine, "z", "z", "'z of the commit'")
    machine.commit()
    beside = "node_modules"
    for name in ("first", "mid", "z"):
        folder = f"{beside}/{name}"
        if tool == "pnpm":
            link, folder = machine.repo / folder, f"node_modules/.pnpm/{name}/node_modules/{name}"
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(os.path.relpath(machine.repo / folder, link.parent))
        package(machine, folder, name, "'stale'")
        beside = os.path.dirname(folder) if tool == "pnpm" else f"{folder}/node_modules"
    assert loaded(machine, "first") == "z of the commit"


@pytest.mark.parametrize("name", ["", ".", ".bin"])
def test_a_name_that_no_package_can_have_replaces_nothing(machine, name):
    package(machine, "site", name)
    project(machine)
    package(machine, "node_modules/tool", "tool", "'installed'")
    machine.write("node_modules/.bin/tool", "")
    assert loaded(machine, "tool") == "installed"
    assert (machine.top / "copy/node_modules/.bin/tool").is_file()


def test_an_example_that_is_not_installed_leaves_the_projects_own_release(machine):
    package(machine, "example", "example", dependencies={"app": "file:.."})
    project(machine, devDependencies={"app": "^1.0.0"})
    package(machine, "node_modules/app", "app", "'installed'")
    assert loaded(machine, "app") == "installed"


def test_a_program_that_only_yarns_copy_had_leave_to_run_still_runs(machine):
    machine.write("lib/my cli.js", f"#!{shutil.which('node')}\nconsole.log(process.argv[2])")
    project(machine, dependencies={"lib": "file:lib"})
    package(machine, "node_modules/lib", "lib")
    (machine.repo / "node_modules/.bin").mkdir()
    (machine.repo / "node_modules/.bin/lib").symlink_to("../lib/my cli.js")
    loaded(machine, "path")
    assert machine.run(machine.top / "copy/node_modules/.bin/lib", "a b").stdout == "a b\n"
