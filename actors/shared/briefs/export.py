"""Making a brief, which counts as an export."""

from devplane.actors.shared.briefs import memory, ofsession, ofwork, quality
from devplane.actors.shared.briefs.sieve import Sieve
from devplane.actors.shared.briefs.subjects import Records, Subject
from devplane.actors.shared.projects import datapolicy
from devplane.hookclient import privacy
from devplane.hookclient.engine.datapolicy import EXPORT, judge
from devplane.hookclient.engine.model import ALLOW
from devplane.schemas.briefs import Brief, Withheld
from devplane.schemas.layout import Layout
from devplane.schemas.sessions import Session
from devplane.schemas.work.record import Work

AGENT, BOARD = "its agent", "the board"


def of_work(work: Work, home: Layout, to: str) -> Brief:
    """`to` is who gets it, for the log."""
    sieve = Sieve(datapolicy.policy_of(work.repository, home))
    brief = _of_work(work, sieve, home, to)
    return _export(brief, {work.id}, sieve, home, to, ofwork.is_over(work))


def _of_work(work: Work, sieve: Sieve, home: Layout, to: str) -> Brief:
    brief = ofwork.describe(work, sieve, home)
    # Anybody but its own agent would look for the changed paths in the wrong checkout.
    if to != AGENT and brief.changed_paths and not work.removed:
        if worktree := sieve.text("paths", work.checkout.worktree):
            brief.notes.append(f"The changed paths are in its own worktree, {worktree}")
    return brief


def of(subject: Subject, records: Records, to: str) -> Brief:
    """A repository's brief is that of whatever last happened in it."""
    home, source = records.home, subject.source or records.latest(subject.project)
    calls = records.calls(source.id) if isinstance(source, Session) else []
    projects = {subject.project, *(each.project for each in calls)}  # a session may move
    sieve = Sieve(privacy.in_force(str(home.root), *projects))
    if isinstance(source, Work):
        brief = _of_work(source, sieve, home, to)
    elif isinstance(source, Session):
        brief = ofsession.describe(source, calls, sieve)
    else:
        brief = Brief("repository", "", subject.project, "nothing is under way", confidence=0.1)
        brief.next_action = "Ask the person what the task is."
    about = {subject.id, brief.id}
    if subject.source is None and source is not None:
        brief.state = f"{brief.kind} {brief.id} was last active here: {brief.state}"
        brief.kind, brief.id = "repository", ""
    is_over = isinstance(source, Work) and ofwork.is_over(source)
    return _export(brief, about, sieve, home, to, is_over)


def _export(
    brief: Brief, about: set[str], sieve: Sieve, home: Layout, to: str, is_over: bool
) -> Brief:
    verdict = judge(sieve.policy, EXPORT)
    subject = f"the brief of {brief.id or 'the repository'}, to {to}"
    is_routine = verdict.verdict == ALLOW and to in (AGENT, BOARD)
    datapolicy.log(verdict, EXPORT, subject, brief.project, home, routine=is_routine)
    if verdict.verdict != ALLOW:
        withheld = [Withheld("everything", verdict.reason)]
        ask = "Ask the person where things stand."
        return Brief(brief.kind, brief.id, brief.project, next_action=ask, withheld=withheld)
    items = [
        each
        for each in memory.stored(home, brief.project)
        # A repository's notes bear on everything in it. Its goal and its feedback do not.
        if each.about in about or (not each.about and each.kind == "note")
        if not (is_over and each.kind == "next")
    ]
    for each in items:
        sieve.text("feedback" if each.category else "memory", each.text)
    quality.shape(brief, memory.visible(items, sieve.policy), sieve)
    sieve.note("transcript", "a brief never quotes prompts or replies")
    brief.withheld = sieve.withheld
    return brief
