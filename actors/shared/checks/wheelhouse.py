"""A folder of the wheels that a run of pip installed, those of its isolated builds included.

Pip cannot install from its cache without asking the index, and its log alone tells what it took.
"""

import contextlib
import os
import re
import shlex
import shutil
from pathlib import Path
from urllib.parse import unquote

TAKEN = re.compile(r"(?m)\b(?:Downloading|Using cached|Processing) (\S+\.whl)(?: \(|$)")
# Only wheels, so that nothing is run.
DOWNLOAD = "python3 -m pip download -q --no-deps --only-binary :all: --ignore-requires-python -d"


def gather(log: Path, cache: Path, house: Path) -> list[str]:
    """Takes in those that are on this disk, and returns the commands that fetch the rest."""
    house.mkdir()
    named: list[str] = []
    with contextlib.suppress(FileNotFoundError):
        named = TAKEN.findall(log.read_text(errors="replace"))
    local = [Path(each) for each in named if os.path.isabs(each) and os.path.isfile(each)]
    for wheel in [*local, *cache.glob("wheels/**/*.whl")]:  # the latter it built from source
        shutil.copyfile(wheel, house / wheel.name)
    files = {unquote(each.rpartition("/")[2]) for each in named} - set(os.listdir(house))
    batches: list[dict[str, str]] = []  # one command takes one version of each
    for name, version in sorted({tuple(each.split("-")[:2]) for each in files if "-" in each}):
        if all(name in each for each in batches):
            batches.append({})
        next(each for each in batches if name not in each)[name] = f"{name}=={version}"
    download = f"{DOWNLOAD} {shlex.quote(str(house))} --"
    return [
        f'{download} {pins} || for each in {pins}; do {download} "$each"; done; true'
        for pins in (shlex.join(each.values()) for each in batches)
    ]
