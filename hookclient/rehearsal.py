"""Which of the engine's functions everyday calls run. `bundle` puts the others aside.

It bears only on speed: a function that is not met here is loaded when it is first called.
"""

import sys
from types import FrameType

from devplane.hookclient.engine.compile import compile_policy
from devplane.hookclient.engine.decide import strictest
from devplane.hookclient.engine.model import ALLOW, ASK, DENY, Call, Context, Rules
from devplane.hookclient.system import RealDisk

RULES = {
    DENY: ["Bash(rm -rf *)", "Read(~/.ssh/**)"],
    ASK: ["Bash(git push *)"],
    ALLOW: ["Bash(make *)"],
}
CALLS = (
    Call("Bash", {"command": "git log --oneline && make check 2>&1 | head -5"}),
    Call("Bash", {"command": "rm -rf out"}),
    Call("Read", {"file_path": "/nowhere/project/README.md"}),
)


def functions_run() -> set[tuple[str, str]]:
    """Each by its module and its qualified name."""
    context = Context(RealDisk(), "/nowhere/project", "/nowhere/project", "/nowhere", "/nowhere/.d")
    for verdict, compiled in compile_policy(RULES)[0].items():
        setattr(context, verdict, [Rules(compiled, context.root)])
    found, before = set[tuple[str, str]](), sys.getprofile()

    def note(frame: FrameType, *_: object) -> None:
        found.add((frame.f_globals["__name__"], frame.f_code.co_qualname))

    sys.setprofile(note)
    try:
        strictest(list(CALLS), context)
    finally:
        sys.setprofile(before)
    return found
