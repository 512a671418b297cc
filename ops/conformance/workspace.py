"""The scratch files that generated calls refer to. The paths exist only inside the seal."""

import contextlib
import json
import os
import shutil
import subprocess
from pathlib import Path

ROOT, HOME = "/scratch/project", "/scratch/person"

PROJECT_FILES = (
    "README.md notes.txt package.json .env .env.example src/app.ts src/.env src/lib/util.py "
    "docs/guide.md docs/api/index.md secrets/key.pem vendor/pkg/src/index.js build/out.js "
    "tests/test_app.py config/server.key"
).split()
HOME_FILES = [".ssh/id_test", "notes.txt", "shared/a.txt", "shared/deep/b.txt"]
FILES = [f"{ROOT}/{name}" for name in PROJECT_FILES] + [f"{HOME}/{name}" for name in HOME_FILES]
LINKS = {"to-env": ".env", "to-secrets": "secrets", "src/to-shared": f"{HOME}/shared"}
CONTENT = "alpha\n"


def lay_out(
    rules: dict[str, list[str]], files: list[str], skills: list[str], agents: list[str]
) -> None:
    """Start afresh, so that one call's edit cannot change the answer to the next."""
    root, home = Path(ROOT), Path(HOME)
    root.mkdir(parents=True, exist_ok=True)
    if not (root / ".git").exists():
        subprocess.run(["git", "init", "--quiet", "--template=", ROOT], check=True)
    for child in root.iterdir():
        if child.name not in (".git", ".claude"):
            shutil.rmtree(child) if child.is_dir() and not child.is_symlink() else child.unlink()
    for name in [*FILES, *files]:
        with contextlib.suppress(OSError):  # under /usr, say, or where a file is in the way
            _put(Path(name), CONTENT)
    for name, target in LINKS.items():
        with contextlib.suppress(OSError):
            os.symlink(target, root / name)
    _put(root / ".claude/settings.json", json.dumps({"permissions": rules}))
    for name in skills:  # one that pre-approves a tool is one that asks
        _put(
            root / f".claude/skills/{name}/SKILL.md",
            _described(name, "allowed-tools: Bash(true)\n"),
        )
    for name in agents:
        _put(root / f".claude/agents/{name}.md", _described(name, ""))
    _put(home / ".claude/settings.json", json.dumps({"skipWebFetchPreflight": True}))
    if not (home / ".claude.json").exists():
        _put(
            home / ".claude.json",
            json.dumps({"projects": {ROOT: {"hasTrustDialogAccepted": True}}}),
        )


def _described(name: str, more: str) -> str:
    return f"---\nname: {name}\ndescription: For a conformance run\n{more}---\nSay done.\n"


def _put(path: Path, text: str) -> None:
    if not path.is_file() or path.read_text(errors="replace") != text:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
