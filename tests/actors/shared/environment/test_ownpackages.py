"""An included node_modules holds no stale copy of the project, but keeps its releases."""

import json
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
