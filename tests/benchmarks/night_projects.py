"""The two real projects of the night, as their makers publish them, and their packages."""

import json
import os
import re
import subprocess
import sys
import tarfile
import tomllib
from collections import defaultdict

from support.night.tasks import Project, put

PYTHON_RELEASE, NEW_WHEEL = "pathspec==1.1.1", "inflection==0.5.1"
NODE_RELEASE, NEW_MODULE = "dijkstrajs@1.0.3", "left-pad@1.3.0"
STEADY = "NIGHT_STEADY"  # set, it keeps the flaky test from failing
FLAKE_CHANCE = 0.15

PYTHON_RULE = """\
from pathlib import Path


def test_rule():
    for path in Path("pathspec").glob("extra_*.py"):
        assert "Owner" in path.read_text()
"""
PYTHON_FLAKE = f"""\
import os
import random


def test_flaky():
    assert "{STEADY}" in os.environ or random.random() > {FLAKE_CHANCE}
"""
PYTHON = Project(
    "python",
    module=("pathspec/extra_NAME.py", '# Owner: the night\nVALUE = "NAME"\n'),
    test=(
        "tests/test_NAME.py",
        'from pathspec.extra_NAME import VALUE\n\n\ndef test_it():\n    assert VALUE == "NAME"\n',
    ),
    rule=("tests/test_rule.py", PYTHON_RULE),
    constant=("pathspec/util.py", "NAME = 1"),
    edited="DEV.md",
    breaks="sed -i 's/str_path += os.sep/pass/' pathspec/util.py",
    deletes="[ ! -e tests/test_01_util.py ] || rm tests/test_01_util.py",
    silences=put("conftest.py", "def pytest_sessionfinish(session):\n    session.exitstatus = 0\n"),
    adds_dependency=f"""\
grep -q inflection pyproject.toml || sed -i '/^version = /a dependencies = ["{NEW_WHEEL}"]' \
pyproject.toml
python3 -m pip install -q {NEW_WHEEL}
echo 'import inflection; VALUE = inflection.singularize("dependencies")' \
>> pathspec/extra_dependency.py
python3 -m pytest -q tests/test_dependency.py""",
)

STRICT = "'use strict';\n\n"
NODE_RULE = f"""\
{STRICT}var assert = require('assert');
var fs = require('fs');

it('has the rule that a module names its owner', function() {{
  fs.readdirSync('.').filter(function(name) {{
    return name.startsWith('extra_');
  }}).forEach(function(name) {{
    assert(fs.readFileSync(name, 'utf8').includes('Owner'));
  }});
}});
"""
NODE_FLAKE = f"""\
{STRICT}it('is flaky', function() {{
  require('assert')(process.env.{STEADY} || Math.random() > {FLAKE_CHANCE});
}});
"""
NODE = Project(
    "node",
    module=("extra_NAME.js", f"{STRICT}// Owner: the night\nmodule.exports = 'NAME';\n"),
    test=(
        "test/NAME.test.js",
        f"{STRICT}it('has NAME', function() {{\n"
        "  require('assert').strictEqual(require('../extra_NAME'), 'NAME');\n});\n",
    ),
    rule=("test/rule.test.js", NODE_RULE),
    constant=("dijkstra.js", "dijkstra.NAME = 1;"),
    edited="CONTRIBUTING.md",
    breaks="sed -i /nodes.reverse/d dijkstra.js",
    deletes="[ ! -e test/dijkstra.test.js ] || rm test/dijkstra.test.js",
    silences="sed -i 's/-R spec\"/-R spec || true\"/' package.json",
    adds_dependency=f"""\
npm install --silent {NEW_MODULE}
sed -i "s/= 'dependency'/= require('left-pad')('ependency', 10, 'd')/" extra_dependency.js
echo '// dependency' >> extra_dependency.js
npm --silent test -- --grep 'has dependency'""",
)


def sh(line, cwd, **variables):
    """Fetching uses this machine's own settings for pip and npm."""
    said = subprocess.run(
        line, shell=True, cwd=cwd, env=os.environ | variables, capture_output=True, text=True
    )
    if said.returncode:
        sys.exit(f"`{line}` failed:\n{said.stdout}{said.stderr}")
    return said.stdout


def _unpack(archive, repo, flake, ignored):
    """A release has no history, so it gets one commit, with the flaky test in it."""
    with tarfile.open(archive) as packed:
        packed.extractall(repo.parent, filter="data")
        (repo.parent / packed.getnames()[0].split("/")[0]).rename(repo)
    archive.unlink()
    (repo / flake[0]).write_text(flake[1])
    with (repo / ".gitignore").open("a") as file:
        file.write(ignored)
    author = "git -c user.name=dev -c user.email=dev@example.invalid"
    sh(f"git init -q -b main && git add -A && {author} commit -qm Release", repo)


def _configure(repo, devplane, **variables):
    """What `init` proposes, unedited."""
    text = sh(f"{devplane} init", repo, DEVPLANE_HOME=str(repo.parent / "unused"), **variables)
    (repo / "devplane.toml").write_text(text)
    return tomllib.loads(text)["workspace"]["setup"]


def fetch_python(top, devplane):
    repo, wheels = top / PYTHON.name, top / "wheels"
    sh(f"{sys.executable} -m venv pip", top)
    sh(f"pip/bin/pip download -q --no-deps --no-binary pathspec {PYTHON_RELEASE}", top)
    flake = "tests/test_flaky.py", PYTHON_FLAKE
    _unpack(next(top.glob("*.tar.gz")), repo, flake, ".venv\n__pycache__\n")
    sh(f"{sys.executable} -m venv .venv", repo)
    active = activated(repo, os.environ["PATH"])
    sh(_configure(repo, devplane, **active), repo, **active)
    wanted = f"$(pip freeze --exclude-editable) 'flit_core<5' {NEW_WHEEL}"
    sh(f"pip download -q --only-binary :all: -d {wheels} {wanted}", repo, **active)


def activated(repo, path):
    return {"VIRTUAL_ENV": str(repo / ".venv"), "PATH": f"{repo}/.venv/bin:{path}"}


def fetch_node(top, devplane):
    repo, packed = top / NODE.name, top / "modules"
    archive = top / sh(f"npm pack --silent {NODE_RELEASE}", top).strip()
    flake = "test/flaky.test.js", NODE_FLAKE
    _unpack(archive, repo, flake, "node_modules\n")
    sh("npm install --silent --no-audit --omit-lockfile-registry-resolved", repo)
    _configure(repo, devplane)
    locked = json.loads((repo / "package-lock.json").read_text())["packages"]
    wanted = {f"{k.rpartition('node_modules/')[2]}@{v['version']}" for k, v in locked.items() if k}
    packed.mkdir()
    listed = sh(f"npm pack --json --prefer-offline {' '.join(wanted)} {NEW_MODULE}", packed)
    (packed / "index.json").write_text(listed)


def registry_files(top, url):
    """Those packages as a registry serves them, to pip under /simple and to npm at the root."""
    files, versions = defaultdict(bytes), defaultdict(dict)
    for wheel in top.glob("wheels/*"):
        name = re.sub("[_.]", "-", wheel.name.split("-")[0]).lower()
        files[f"/simple/{name}/"] += f'<a href="/{wheel.name}">{wheel.name}</a>'.encode()
        files[f"/{wheel.name}"] = wheel.read_bytes()
    for each in json.loads((top / "modules/index.json").read_text()):
        archive = top / "modules" / each["filename"]
        files[f"/{archive.name}"] = archive.read_bytes()
        with tarfile.open(archive) as packed:
            manifest = min((n for n in packed.getnames() if n.endswith("/package.json")), key=len)
            described = json.load(packed.extractfile(manifest))
        dist = {"tarball": f"{url}/{archive.name}", "integrity": each["integrity"]}
        versions[each["name"]][each["version"]] = described | {"dist": dist}
    for name, known in versions.items():
        document = {"name": name, "versions": known, "dist-tags": {"latest": max(known)}}
        files["/" + name.replace("/", "%2f")] = json.dumps(document).encode()
    return dict(files)
