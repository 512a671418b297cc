"""Keeping the person's filters and merge drivers from running a sandboxed agent's code.

Git starts them in the tree that it works on, where `./clean.sh` or `npx prettier` is the agent's.
"""

import re
import shlex

from devplane.actors.shared.git.run import Git

PROGRAMS = r"^(filter\..*\.(clean|smudge|process)|merge\..*\.driver)$"
# These need the tree, and run nothing from it.
SELF_CONTAINED = re.compile(r"""["']?(/\S*/)?git-(lfs|crypt)["']? [\w %-]*""")


def from_own_checkout(owner: Git) -> dict[str, str]:
    """Settings under which each starts in the person's own checkout instead."""
    settings, place = {}, shlex.quote(str(owner.directory))
    for entry in owner.maybe("config", "-z", "--get-regexp", PROGRAMS).split("\0"):
        key, _, command = entry.partition("\n")
        if command and not SELF_CONTAINED.fullmatch(command):
            folder = place if key.endswith(".process") else place.replace("%", "%%")
            if key.endswith(".driver"):  # its files are named from where git started it
                command = re.sub(r"%[OAB]", lambda found: f'"$OLDPWD"/{found[0]}', command)
            leave = f"cd {folder} || exit; unset GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE"
            settings[key] = f"{leave}; {command}"
        else:
            settings.pop(key, None)  # the last of a key's values stands
    return settings
