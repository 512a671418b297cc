"""Admitting a run, rivals, or work that comes after other work."""

from msgspec.structs import replace

from devplane.actors.shared.git.run import Git
from devplane.actors.shared.projects.agents import BUILT_IN
from devplane.actors.work.admission.admit import admit, titled
from devplane.actors.work.machine import events as on
from devplane.schemas.errors import UserError
from devplane.schemas.github import Issue
from devplane.schemas.layout import Layout
from devplane.schemas.messages import Assignment, StartGroup
from devplane.schemas.work.group import Group, GroupWait, Rivalry, Run
from devplane.schemas.work.record import Work

MAX_RIVALS, A_MOMENT = 8, 1e-5


def admit_group(request: StartGroup, layout: Layout, issue: Issue | None) -> list[Work]:
    """The disk is asked once for each agent, however many tasks there are."""
    if len(request.agents) > MAX_RIVALS:
        raise UserError(f"a task can have {MAX_RIVALS} rivals. Name fewer agents.")
    if not request.assignments:
        return []
    common = replace(request.common, title=request.assignments[0].title)
    models = [admit(replace(common, agent=each), layout, issue) for each in request.agents]
    _require_countable(models, request.run)
    models = [_with_papers(each, request) for each in models]
    works = [
        _assigned(model, name, assignment, request, layout)
        for assignment in request.assignments
        for model, name in zip(models, assignment.ids, strict=True)
    ]
    began = models[-1].created_at  # the scheduler and the queue go by it
    return [_born(work, began + number * A_MOMENT) for number, work in enumerate(works)]


def _require_countable(models: list[Work], run: Run | None) -> None:
    """A budget that cannot count an agent would let it run all night with no bound."""
    if not run or not run.budget_usd or run.until:
        return
    heirs = [each.terms.fallback.name for each in models if each.terms.fallback]
    for name in [*(name for each in models for name in each.terms.agents), *heirs]:
        if name in BUILT_IN and not BUILT_IN[name].reports_cost:
            raise UserError(
                f"{name} reports no cost, so --budget-usd could never stop it. Add --until, or "
                "choose another agent."
            )


def _with_papers(work: Work, request: StartGroup) -> Work:
    """A specification that is not committed yet reaches the worktree too."""
    task = request.assignments[0].task
    if not task or not task.beside:
        return work
    named = (f":(literal){each}" for each in task.beside)
    untracked = Git(work.repository).listed("ls-files", "-z", "--others", "--", *named)
    return replace(work, terms=replace(work.terms, include=[*work.terms.include, *untracked]))


def _assigned(model: Work, name: str, given: Assignment, request: StartGroup, home: Layout) -> Work:
    work = titled(replace(model, id=name), given.title or model.title, home)
    if request.run and work.landing.ask:
        work = work.with_landing(ask=replace(work.landing.ask, means="run --land"))
    group = Group(request.run, given.task, given.needs, given.needs)
    if given.ids[1:]:
        rivalry = Rivalry(given.ids, work.landing.ask, work.terms.pull_request)
        group = replace(group, rivalry=rivalry, wait=GroupWait("it waits for its rivals"))
        work = replace(work, terms=replace(work.terms, pull_request=False)).with_landing(ask=None)
    return replace(work, group=replace(group, wait=on.UNKNOWN) if given.needs else group)


def _born(work: Work, at: float) -> Work:
    ask = work.landing.ask
    return replace(work, created_at=at).with_landing(ask=ask and replace(ask, at=at))


def require_new(works: list[Work], request: StartGroup, known: list[Work]) -> None:
    """Two commands may have read the same file at the same moment."""
    if not request.run or not works:
        return
    taken = {
        box
        for each in known
        if each.group.task and each.group.run and each.group.run.id != request.run.id
        if (each.repository, each.group.run.file) == (works[0].repository, request.run.file)
        if each.id not in request.superseded and each.stage != "idle" and each.phase != "cancelled"
        for box in each.group.task.boxes
    }
    if any(box in taken for each in works if each.group.task for box in each.group.task.boxes):
        raise UserError(
            f"another `devplane run` has just started {request.run.file}. Run it again."
        )
