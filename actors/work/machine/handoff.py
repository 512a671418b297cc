"""Giving a piece of work to another agent. Pure."""

from dataclasses import replace

from devplane.actors.work.machine import events as on
from devplane.schemas.errors import UserError
from devplane.schemas.work import Work


def leaving(work: Work) -> str:
    """The agent of the latest step that has one."""
    steps = work.terms.steps
    return next((s.agent for s in [*steps[work.cursor :: -1], *steps] if s.agent), "")


def reassigned(work: Work, heir: on.Heir) -> Work:
    """Every step of the agent that leaves goes to its heir, in a new conversation."""
    if work.phase == "done":
        raise UserError(f"{work.id} is done. Start new work instead.")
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
    return replace(work, terms=terms, agent=agent, continues=False, briefed=False, parks=0)
