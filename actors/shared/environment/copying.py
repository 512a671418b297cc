"""Copying included files into a checkout, so that nothing in them leads back out of it."""

import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from devplane.actors.shared.environment import owninstall, ownpackages, pythonlayer
from devplane.actors.shared.environment.mapping import Mapping
from devplane.actors.shared.system import folders
from devplane.hookclient.engine.paths import inside
from devplane.schemas.errors import UserError

# Each clones blocks where the disk can. Python's own copy takes three times as long.
COPY = ["cp", "-cpRP"] if sys.platform == "darwin" else ["cp", "-a", "--reflink=auto"]
AT_ONCE, MAX_ARGUMENTS = min(os.cpu_count() or 1, 4), 200


def bring(paths: list[str], repository: str, copy: str) -> list[str]:
    """Returns what was copied. Whatever the checkout has already stays as it is."""
    copied, pending, jobs = [], list(paths), list[tuple[list[str], str]]()
    while pending:
        name = pending.pop()
        source, target = Path(repository, name), Path(copy, name)
        if not inside(os.path.realpath(target.parent), copy) or (
            target.is_symlink() and not source.is_symlink()
        ):
            raise UserError(f"workspace.include: {name} would be written through a symlink")
        is_folder = source.is_dir() and not source.is_symlink()
        if is_folder and target.is_dir():
            pending += [f"{name}/{each}" for each in os.listdir(source) if each != ".git"]
        elif not os.path.lexists(target):
            target.parent.mkdir(parents=True, exist_ok=True)
            if is_folder:
                jobs += _jobs(source, target)
            elif source.is_file() or source.is_symlink():
                shutil.copy2(source, target, follow_symlinks=False)
            copied.append(name)
    with ThreadPoolExecutor(AT_ONCE) as pool:
        list(pool.map(lambda job: _copy(*job), jobs))
    if [name for name in copied if relocate(name, repository, copy)]:
        ownpackages.link_to_sources(repository, copy, set(copied))
    return sorted(copied)


def _jobs(source: Path, target: Path) -> list[tuple[list[str], str]]:
    """Most of a copy's time is the kernel's, which several processes can share."""
    target.mkdir()
    inner = sorted(source.iterdir())
    if len(inner) < 2 * AT_ONCE:
        deeper = [each for each in inner if each.is_dir() and not each.is_symlink()]
        rest = [str(each) for each in inner if each not in deeper]
        jobs = [job for each in deeper for job in _jobs(each, target / each.name)]
        return jobs + [(rest, str(target))] * bool(rest)
    count = max(2 * AT_ONCE, -(-len(inner) // MAX_ARGUMENTS))
    return [(list(map(str, inner[start::count])), str(target)) for start in range(count)]


def _copy(sources: list[str], target: str) -> None:
    done = subprocess.run(
        [*COPY, "--", *sources, target], capture_output=True, env={"PATH": os.defpath}
    )
    if done.returncode:
        said = done.stderr.decode("utf-8", "replace").strip()[:500]
        raise UserError(f"workspace.include could not be copied: {said}")


def relocate(name: str, repository: str, copy: str) -> bool:
    """Links, scripts and editable installs name the place where they were made.

    Returns whether it holds any of Node's packages.
    """
    mapping, top = Mapping({repository: copy}), f"{copy}/{name}"
    links, texts = [name] if os.path.islink(top) else [], list[Path]()
    has_packages = False
    for path, entry in () if links else folders.walk(top):
        has_packages |= entry.name == ownpackages.MANIFEST
        if entry.is_symlink():
            links.append(f"{name}/{path}")
        elif entry.name == "pyvenv.cfg":
            venv = Path(entry.path).parent
            texts += venv.glob("bin/*")
            for site in venv.glob("lib/*/site-packages"):
                texts += pythonlayer.pointers_in(site)
                if inside(os.path.realpath(site), os.path.realpath(copy)):
                    owninstall.redirect([str(site)], repository, copy, site)
        elif entry.name == ".bin":
            texts += Path(entry.path).glob("*")
    for link in links:
        named = os.readlink(f"{copy}/{link}")
        meant = os.path.normpath(os.path.join(repository, os.path.dirname(link), named))
        if os.path.isabs(named) or not inside(meant, repository):
            repoint(f"{copy}/{link}", mapping.path(meant), copy)
    for file in (each for each in texts if each.is_file() and not each.is_symlink()):
        is_program = file.parent.name in ("bin", ".bin")
        text = pythonlayer.script_text(file) if is_program else os.fsdecode(file.read_bytes())
        if (moved := pythonlayer.remapped(text, mapping)) != text:
            file.chmod(file.stat().st_mode | 0o200)
            file.write_bytes(os.fsencode(moved))
    return has_packages


def repoint(link: str, target: str, copy: str) -> None:
    wanted = os.path.relpath(target, os.path.dirname(link)) if inside(target, copy) else target
    if wanted != os.readlink(link):
        os.unlink(link)
        os.symlink(wanted, link)


def turn_links_inward(copy: str, links: list[str], moves: dict[str, str], lender: str) -> list[str]:
    """What a link leads to, and only the checkout `lender` has, is copied. Returns those paths."""
    mapping, borrowed = Mapping(moves | {copy: copy}), []
    for link in (f"{copy}/{each}" for each in links):
        meant = os.path.join(os.path.dirname(link), os.readlink(link))
        if inside(os.path.normpath(meant), copy) or not inside(target := mapping.path(meant), copy):
            continue
        if target == link:
            os.unlink(link)
        else:
            repoint(link, target, copy)
        name = os.path.relpath(target, copy)
        if lender and not os.path.lexists(target) and os.path.exists(f"{lender}/{name}"):
            borrowed += bring([name], lender, copy)
    return borrowed
