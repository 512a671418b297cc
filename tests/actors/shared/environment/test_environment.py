"""Included files and variables lead into the copy, and never back to the person's checkout."""

import json
import os
import shutil
import sys
from pathlib import Path

import pytest

from devplane.actors.shared.environment import copying, includes
from devplane.actors.shared.environment.mapping import Mapping
from devplane.actors.shared.environment.variables import Surroundings
from devplane.actors.shared.git.run import Git
from support.selection import needs

BASH = {"auto_allow": ["Bash"]}


def editable(machine, python=sys.executable):
    """As `pip install -e .` leaves a virtual environment. Returns its variables, once active."""
    venv = machine.repo / ".venv"
    machine.write(".gitignore", ".venv/\n__pycache__/\n")
    machine.write("src/app/__init__.py", "VALUE = 'old'\n")
    machine.run(python, "-m", "venv", "--without-pip", venv)
    site = next(venv.glob("lib/*/site-packages"))
    (site / "__editable__.app.pth").write_text(f"{machine.repo}/src\n")
    (site / "library.py").touch()
    script = f"#!{venv}/bin/python\nimport app, library, sys\nsys.exit(app.VALUE != 'mended')\n"
    machine.write(".venv/bin/tester", script).chmod(0o755)
    return {"VIRTUAL_ENV": str(venv), "PATH": f"{venv}/bin:{machine.env['PATH']}"}


@pytest.mark.parametrize("way", ["active", "included", "sandboxed", "named", "committed"])
def test_an_editable_install_hides_neither_a_fix_nor_a_breakage(machine, way):
    if way == "sandboxed":
        needs("bwrap")
    active = editable(machine, "/usr/bin/python3" if way == "sandboxed" else sys.executable)
    check = ".venv/bin/tester" if way == "included" else "tester"
    if way == "committed":
        machine.write(".gitignore", "__pycache__/\n")
    gate = f"{machine.repo}/.venv/bin/tester" if way == "named" else check
    machine.project(
        gates={"check": [gate], "max_feedback_rounds": 0, "sandbox": way == "sandboxed"},
        workspace={"include": [".venv"] * (way == "included")},
        policy=BASH,
    )
    mend = f"echo \"VALUE = 'mended'\" > src/app/__init__.py; {check} && touch saw-its-own"
    work = machine.does(mend, env=active)
    assert work["verified"] and "saw-its-own" in work["changed"]
    machine.write("src/app/__init__.py", "VALUE = 'mended'\n")
    machine.commit()
    assert not machine.does("rm -r src/app", env=active)["verified"]


def installed(machine, origin):
    """As `pip install` leaves the project, from this folder or else from a registry."""
    active = editable(machine, "/usr/bin/python3")
    machine.write("pyproject.toml", '[project]\nname = "My.App"\n')
    site = next(machine.repo.glob(".venv/lib/*/site-packages"))
    (site / "__editable__.app.pth").unlink()
    files = {"app/__init__.py": "VALUE = 'mended'", "space/own.py": "", "space/others.py": ""}
    files["my_app-1.dist-info/RECORD"] = "app/__init__.py,,\nspace/own.py,,\n../../../bin/x.py,,"
    if origin:
        said = {"url": origin.as_uri(), "dir_info": {}}
        files["my_app-1.dist-info/direct_url.json"] = json.dumps(said)
    for name, text in files.items():
        machine.write(site / name, text)
    return active


@pytest.mark.parametrize("way", ["active", "released", "included", "inactive", "other clone"])
def test_an_installed_copy_of_the_project_never_stands_in_for_the_commit(machine, way):
    active, copy = installed(machine, way != "released" and machine.repo), machine.top / "a copy"
    site = next(machine.repo.glob(".venv/lib/*/site-packages"))
    if way == "other clone":
        (clone := machine.top / "clone").mkdir()
        (site / "app").rename(clone / "app")
        (site / "space/own.py").unlink()
        (site / "app.pth").write_text(f"{clone}\n{clone}/src\n")
        said = {"url": clone.as_uri(), "dir_info": {"editable": True}}
        (site / "my_app-1.dist-info/direct_url.json").write_text(json.dumps(said))
    machine.write(copy / "src/app/__init__.py", "VALUE = 'of the commit'")
    if way == "included":
        copying.bring([".venv"], str(machine.repo), str(copy))
    given = machine.env | ({} if way in ("included", "inactive") else active)
    around = Surroundings(given, str(machine.repo), str(copy), machine.top / "env")
    python = {"included": ".venv/bin/python", "inactive": f"{machine.repo}/.venv/bin/python"}

    def run(code):
        [command] = around.commands([f"{python.get(way, 'python')} -Bc '{code}' 2>&1"])
        return machine.run("sh", "-c", command, env=around.variables(), cwd=copy, code=None)

    assert run("import app, library, space.others; print(app.VALUE)").stdout == "of the commit\n"
    assert "No module named 'space.own'" in run("import space.own").stdout
    shutil.rmtree(copy / "src/app")
    assert "No module named 'app'" in run("import app").stdout
    if way == "included":  # setup installs the commit over it
        os.utime(next(copy.glob(".venv/lib/*/*/*/RECORD")), (1, 1))
        assert run("import app").returncode == 0


def test_an_installed_copy_hides_no_breakage_in_the_sandbox(machine):
    needs("bwrap")
    active = installed(machine, machine.repo)
    gates = {"check": ["tester"], "max_feedback_rounds": 0, "sandbox": True}
    machine.project(gates=gates, policy=BASH)
    assert not machine.does("touch other", env=active)["verified"]
    assert machine.does("echo \"VALUE = 'mended'\" > src/app/__init__.py", env=active)["verified"]


@pytest.mark.parametrize(
    ("command", "said"),
    [
        ("cd {repo} && cat tests/a", "commit"),
        ('cat "{repo}/tests/a" {repo}/tests/*', "commitcommit"),
        ("sh -c 'true' && cat '{repo}/tests/a' ~/../repo/tests/a", "commitcommit"),
        ("cat {repo}/.env {repo}-lib/a", "ignoredbeside"),
    ],
)
def test_a_command_that_names_the_checkout_gets_the_copy(machine, command, said):
    copy = machine.top / "a copy"
    machine.write("tests/a", "person")
    machine.commit()
    for path, text in {
        ".env": "ignored",
        "../repo-lib/a": "beside",
        copy / "tests/a": "commit",
    }.items():
        machine.write(path, text)
    around = Surroundings(machine.env, str(machine.repo), str(copy), machine.top / "env")
    [turned] = around.commands([command.format(repo=machine.repo)])
    assert machine.run("sh", "-c", turned, cwd=copy).stdout == said


def test_what_an_agent_or_setup_installs_leaves_the_persons_environment_alone(machine):
    active = editable(machine)
    site = "$(python -c 'import site; print(site.getsitepackages()[0])')"
    install = f'echo $PWD/src > {site}/__editable__.app.pth; touch "$VIRTUAL_ENV/bin/new"'
    machine.project(gates={"check": ["true"]}, workspace={"setup": install}, policy=BASH)

    def state():
        return {each: each.lstat().st_ctime_ns for each in machine.repo.glob(".venv/**/*")}

    before = state()
    assert machine.does(install, env=active | {"PYTHONDONTWRITEBYTECODE": "1"})["verified"]
    assert state() == before


def test_a_python_that_is_no_virtual_environment_gets_a_layer_too(machine):
    copy = machine.top / "a copy"
    for root in (machine.repo, copy):
        (root / "src").mkdir(parents=True)
        (root / "src/app.py").touch()
    given = machine.env | {"PATH": "/usr/bin:/bin"}
    site = Path(machine.run("python3", "-m", "site", "--user-site", env=given).stdout.strip())
    site.mkdir(parents=True)
    (site / "app.pth").write_text(f"{machine.repo}/src\n")
    (script := machine.home / ".local/bin/where").parent.mkdir()
    script.write_text("#!/usr/bin/python3\nimport app; print(app.__file__)")
    script.chmod(0o755)
    given["PATH"] += f":{script.parent}"
    mapped = Surroundings(given, str(machine.repo), str(copy), machine.top / "an env").variables()
    assert machine.run("sh", "-c", "where", env=mapped).stdout == f"{copy}/src/app.py\n"


def test_a_tool_with_an_environment_of_its_own_keeps_it(machine):
    """As pipx installs Poetry, which in turn must keep the project's where a sandbox sees it."""
    tool, programs = machine.home / "tools/poetry", machine.home / ".local/bin"
    machine.run("/usr/bin/python3", "-m", "venv", "--without-pip", tool)
    programs.mkdir(parents=True)
    (programs / "poetry").write_text(f"#!{tool}/bin/python\nimport sys; print(sys.prefix)")
    (programs / "poetry").chmod(0o755)
    machine.write("pyproject.toml", "")
    given = machine.env | {"PATH": f"{programs}:/usr/bin:/bin"}
    around = Surroundings(given, str(machine.repo), str(machine.top / "copy"), machine.top / "env")
    line = "poetry; echo $POETRY_VIRTUALENVS_IN_PROJECT"
    assert machine.run("sh", "-c", line, env=around.variables()).stdout == f"{tool}\ntrue\n"


def test_an_editable_install_in_the_layer_wins_over_a_release_beneath_it(machine):
    active, copy = editable(machine), machine.top / "copy"
    (next(machine.repo.glob(".venv/lib/*/site-packages")) / "released.py").touch()
    (copy / "src").mkdir(parents=True)
    (copy / "src/released.py").touch()
    given = machine.env | active
    mapped = Surroundings(given, str(machine.repo), str(copy), machine.top / "env").variables()
    code = "python -c 'import library, released; print(released.__file__)'"
    assert machine.run("sh", "-c", code, env=mapped).stdout == f"{copy}/src/released.py\n"


def test_variables_and_links_that_lead_into_the_checkout_lead_to_the_copy(machine):
    repo, copy, outer = machine.repo, machine.top / "copy", machine.top / "bin"
    outer.mkdir()
    machine.write("bin/tool", "")
    (outer / "tool").symlink_to(repo / "bin/tool")
    (outer / "other").touch()
    (machine.top / "alias").symlink_to(repo)
    given = {"PATH": f"{repo}/bin:{repo}-lib:{outer}", "NODE_PATH": f"{machine.top}/alias/lib"}
    given |= {"PYTHONPATH": "/elsewhere/src", "DATABASE": f"sqlite:///{repo}/db"}
    mapped = Surroundings(
        given, str(repo), str(copy), machine.top / "env", "/elsewhere"
    ).variables()
    *folders, mirror = mapped.pop("PATH").split(":")
    assert folders == [f"{copy}/bin", f"{repo}-lib"]
    assert {each.name: each.readlink() for each in Path(mirror).iterdir()} == {
        "tool": copy / "bin/tool",
        "other": outer / "other",
    }
    assert mapped == {
        "NODE_PATH": f"{copy}/lib",
        "PYTHONPATH": f"{copy}/src",
        "DATABASE": f"sqlite:///{copy}/db",
    }


@pytest.mark.parametrize("text", ["/src/shop-lib", "/old/src/shop", "/src/shopping/a"])
def test_a_neighbours_path_is_not_mapped(text):
    assert Mapping({"/src/shop": "/copy"}).text(text) == text


def test_include_takes_globs_and_the_list_file_and_keeps_links(machine):
    machine.write(".gitignore", ".env*\nnode_modules/\n*.key\nsecrets/\n")
    machine.write(".worktreeinclude", "\ufeff# mine\r\n*.key\r\nsecrets/\r\ndraft\r\n".encode())
    machine.write("apps/web/index.js", "")
    machine.commit()
    for (
        name
    ) in ".env apps/web/.env.local a.key new/b.key secrets/c draft node_modules/x/i.js".split():
        machine.write(name, "")
    (machine.repo / "node_modules/near").symlink_to("../apps/web")
    (machine.repo / "node_modules/absolute").symlink_to(machine.repo / "apps/web")
    (machine.repo / "node_modules/outside").symlink_to("../../home")
    (copy := machine.top / "deep/copy").mkdir(parents=True)
    chosen = includes.chosen(Git(machine.repo, machine.env), ["apps/*/.env*", "node_modules/"])
    assert copying.bring(chosen, str(machine.repo), str(copy)) == [
        "a.key",
        "apps/web/.env.local",
        "new/b.key",
        "node_modules",
        "secrets",
    ]
    links = [os.readlink(copy / "node_modules" / name) for name in ("near", "absolute", "outside")]
    assert links == ["../apps/web", "../apps/web", str(machine.home)]


def test_a_setup_that_links_to_the_persons_dependencies_checks_the_commit(machine):
    machine.write(".gitignore", "node_modules\n")
    machine.write("lib/value", "old")
    setup = f"ln -s {machine.repo}/node_modules node_modules"
    machine.project(
        gates={"check": ["grep -q new node_modules/lib/value"]},
        workspace={"setup": setup},
        policy=BASH,
    )
    (machine.repo / "node_modules").mkdir()
    (machine.repo / "node_modules/lib").symlink_to("../lib")
    assert machine.does("echo new > lib/value")["verified"]


def test_local_instructions_reach_the_agent_but_neither_grants_nor_the_gate(machine):
    machine.write(".gitignore", "CLAUDE.local.md\n.claude/\n")
    machine.project(gates={"check": ["test ! -e CLAUDE.local.md"]}, policy=BASH)
    for name in ("CLAUDE.local.md", ".claude/skills/a/SKILL.md", ".claude/settings.local.json"):
        machine.write(name, "{}")
    work = machine.does("find CLAUDE* .claude -type f > seen")
    assert work["verified"] and work["changed"] == ["seen"]
    assert machine.git("show", f"{work['branch']}:seen").split() == [
        "CLAUDE.local.md",
        ".claude/skills/a/SKILL.md",
    ]
