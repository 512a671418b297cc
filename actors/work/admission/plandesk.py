"""What a person's commands about a plan need from the disk."""

import time

from devplane.actors.shared.git.trees import Worktree
from devplane.actors.shared.plans import fingerprints, revisions
from devplane.actors.shared.plans.approval import require_approvable
from devplane.actors.shared.projects.agents import TOOLLESS, launch_command
from devplane.actors.shared.projects.datapolicy import require_action
from devplane.actors.shared.projects.repository import require_trust
from devplane.actors.work.machine import events as on
from devplane.actors.work.machine import prompts
from devplane.schemas.errors import UserError
from devplane.schemas.layout import Layout
from devplane.schemas.messages import ApprovePlan, Consult, CritiquePlan
from devplane.schemas.records import Sighting
from devplane.schemas.work.record import Work


def approval(work: Work, request: ApprovePlan, home: Layout) -> on.PlanApproved:
    require_approvable(work, request.sha256)
    require_trust(work.repository, home)
    require_action(work.repository, home)
    revisions.read(work.id, request.sha256, home)
    seen = fingerprints.survey(Worktree(work, home, request.environment))
    return on.PlanApproved(request.id, request.sha256, seen, time.time())


def log_row(work: Work, request: ApprovePlan) -> Sighting:
    return Sighting(
        id=request.id,
        at=time.time(),
        channel="person",
        vendor="devplane",
        session="",
        tool="plan",
        subject=request.sha256,
        verdict="allow",
        rule="person",
        reason=f"a person approved it at a terminal, for tree {work.plan.tree}",
        call_id=request.id,
        cwd=work.checkout.worktree,
        project=work.repository,
        work_id=work.id,
    )


def consultation(work: Work, request: CritiquePlan, home: Layout) -> Consult:
    if request.agent not in TOOLLESS:
        raise UserError(
            f"{request.agent}'s tools cannot all be denied, so it may not critique. Choose one of "
            f"{', '.join(TOOLLESS)}."
        )
    require_action(work.repository, home)
    argv = launch_command(request.agent, home, request.environment)
    prompt = prompts.for_critic(work, revisions.read(work.id, work.plan.sha256, home))
    # The rest of the shell's environment may hold its login, but these say where the source is.
    environment = {k: v for k, v in request.environment.items() if k not in ("OLDPWD", "PWD")}
    return Consult(request.agent, argv, prompt, request.seconds, environment)
