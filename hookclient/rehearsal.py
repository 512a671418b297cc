"""Which of the engine's functions everyday calls run. `bundle` puts the others aside.

It bears only on speed: a function that is not met here is loaded when it is first called.
"""

import sys
from types import FrameType

from devplane.hookclient.engine.compile import compile_policy
from devplane.hookclient.engine.decide import strictest
from devplane.hookclient.engine.model import ALLOW, ASK, DENY, Call, Context, Policy, Rules
from devplane.hookclient.engine.paths import normalise
from devplane.hookclient.system import RealDisk

RULES = {
    DENY: ["Bash(rm -rf *)", "Read(~/.ssh/**)"],
    ASK: ["Bash(git push *)"],
    ALLOW: ["Bash(make *)"],
}
CALLS: list[tuple[str, dict[str, object]]] = [
    ("Bash", {"command": "git log --oneline && make check 2>&1 | head -5"}),
    ("Bash", {"command": "rm -rf out"}),
    ("Read", {"file_path": "/nowhere/project/README.md"}),
]


def _rehearse(policy: Policy) -> None:
    root = normalise("/nowhere/project")
    context = Context(RealDisk(), root, root, "/nowhere", "/nowhere/.devplane")
    for verdict, compiled in policy.items():
        setattr(context, verdict, [Rules(compiled, root)])
    strictest([Call(*each) for each in CALLS], context)


def functions_run() -> set[tuple[str, str]]:
    """Each by its module and its qualified name."""
    found, before, policy = set[tuple[str, str]](), sys.getprofile(), compile_policy(RULES)[0]

    def note(frame: FrameType, *_: object) -> None:
        found.add((frame.f_globals["__name__"], frame.f_code.co_qualname))

    sys.setprofile(note)
    try:
        _rehearse(policy)
    finally:
        sys.setprofile(before)
    return found
