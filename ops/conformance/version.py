"""Which version of an agent is installed."""

import json
import re
import subprocess
from pathlib import Path

from devplane.actors.shared.system.programs import run_briefly


def installed_version(command: str, package: str = "@anthropic-ai/claude-code") -> str:
    """Read from where the installer put it if possible, which is quicker than asking."""
    program, name = Path(command).resolve(), Path(command).name
    if re.fullmatch(r"\d+\.\d+\.\d+", program.name):
        return program.name
    for folder in program.parents[:3]:
        if re.fullmatch(r"\d+\.\d+\.\d+", folder.name) and name in folder.parent.name:
            return folder.name
        try:
            manifest = json.loads((folder / "package.json").read_bytes())
        except (OSError, ValueError):
            continue
        if str(manifest.get("name")).startswith(package):
            return str(manifest.get("version"))
    try:
        done = run_briefly([command, "--version"], 10)
    except (OSError, subprocess.TimeoutExpired):
        return ""
    return "".join(re.findall(r"\d+\.\d+\.\d+", done.stdout)[:1])
