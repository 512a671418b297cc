"""Giving a piece of work to another agent."""

from msgspec.structs import replace

from devplane.schemas.work.record import Work
from devplane.schemas.work.terms import Heir


def leaving(work: Work) -> str:
    """The agent of the latest step that has one."""
    steps = work.terms.steps
    return next((s.agent for s in [*steps[work.pipeline.cursor :: -1], *steps] if s.agent), "")


def reassigned(work: Work, heir: Heir) -> Work:
    """Every step of the agent that leaves goes to its heir, in a new conversation."""
    old, terms = leaving(work), work.terms
    steps = [replace(each, agent=heir.name) if each.agent == old else each for each in terms.steps]
    plans = any(each.plan and each.agent == old for each in terms.steps)
    terms = replace(
        terms,
        steps=steps,
        agents=terms.agents | {heir.name: heir.argv},
        planner_is_seen=heir.is_seen if plans and not work.plan.approval else terms.planner_is_seen,
    )
    agent = heir.name if work.agent == old else work.agent
    work = replace(work, terms=terms, agent=agent)
    return work.with_talk(continues=False, briefed=False).with_budget(parks=0, outages=0)
