"""Reading a plan's steps and open questions. Nothing in it is ever run."""

import re
import time
from typing import Literal

from devplane.actors.shared.git.run import Git
from devplane.actors.shared.plans import revisions
from devplane.schemas.layout import Layout
from devplane.schemas.plans import Draft, PlanStep, Revision
from devplane.schemas.work.record import Work

MARKERS = ("OPEN QUESTION:", "NEEDS CLARIFICATION")
MAX_STEPS, MAX_NAMES, MAX_QUESTIONS = 100, 40, 50
# The first of these that a plan uses marks its steps.
STEP_STARTS = (
    r"#+ +(?:step +)?\d+[.):]? +",
    r"\**(?:step +)?\d+[.):]\** +",
    r"[-*+] +(?:\[[ x]\] +)?",
    r"#+ +",
)
NAME = re.compile(r"[\w.@/-]{2,300}")


def publish(work: Work, text: str, by: Literal["agent", "person"], home: Layout) -> Draft:
    text = revisions.presentable(text)
    revision = Revision(revisions.publish(work.id, text, home), time.time(), by)
    listing = Git(work.repository).maybe("ls-tree", "-r", "-z", "--name-only", work.plan.tree)
    known = {name for path in listing.split("\0") for name in (path, path.rpartition("/")[2])}
    steps = [_step(each, known, work) for each in split(text)]
    return Draft(revision, steps, open_questions(text, work.terms.open_questions))


def open_questions(text: str, own_markers: list[str]) -> list[str]:
    markers = [each.casefold() for each in (*MARKERS, *own_markers) if each.strip()]
    found = []
    for line in (each.strip() for each in text.split("\n")):
        plain = re.sub(r"(open question) *#?\d+ *:", r"\1:", line.replace("*", "").casefold())
        if any(marker in plain or marker in line.casefold() for marker in markers):
            found.append(line)
    return [line[:500] for line in found[:MAX_QUESTIONS]]


def split(text: str) -> list[str]:
    """Each step with the lines under it, up to the next step or heading."""
    lines, in_fence = [], False
    for line in text.split("\n"):
        is_fence = line.lstrip().startswith(("```", "~~~"))
        lines.append(f"    {line}" if in_fence or is_fence else line)
        in_fence ^= is_fence
    for start in (re.compile(f" ?{each}", re.IGNORECASE) for each in STEP_STARTS):
        steps, is_open = list[list[str]](), False
        for line in lines:
            if begins := start.match(line):
                steps, is_open = [*steps, [line[begins.end() :]]], True
            elif is_open := is_open and not line.startswith("#"):
                steps[-1].append(line)
        if steps:
            return ["\n".join(each) for each in steps[:MAX_STEPS]]
    return [text.strip()]


def _step(text: str, known: set[str], work: Work) -> PlanStep:
    words = (
        word.rstrip("./").removeprefix("./")
        for word in NAME.findall(text.replace(work.checkout.worktree + "/", ""))
    )
    names = [
        w
        for w in dict.fromkeys(words)
        if "." in w
        or "/" in w
        or f"`{w}/`" in text
        or f"`{w}`" in text
        or (w in known and not w.islower())
    ]
    files = [name for name in names if name in known or ("/" in name and f"`{name}`" in text)]
    gates = [
        name
        for name, gate in work.terms.gates.items()
        if f"`{name}`" in text or any(command in text for command in gate.run)
    ]
    title = " ".join(text.partition("\n")[0].replace("**", "").split())[:300]
    return PlanStep(title, names[:MAX_NAMES], files[:MAX_NAMES], gates)
