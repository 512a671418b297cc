"""What the landing queue, and the base's own progress, do to a piece of work."""

from msgspec.structs import replace

from devplane.actors.shared import landable, moves
from devplane.actors.shared.checks import outcomes
from devplane.actors.shared.system.text import some_of
from devplane.actors.work.machine import events as on
from devplane.actors.work.machine import transitions
from devplane.actors.work.machine.transitions import Transition, after, become, enter, queue, rest
from devplane.schemas.errors import UserError
from devplane.schemas.records import Note, Tone
from devplane.schemas.work.landing import Ask, Landed, Repair
from devplane.schemas.work.record import Work
from devplane.schemas.work.state import Ended, Phase, Resting

MAX_REPAIRS_KEPT = 20
SUBMODULES = (
    "a submodule has moved. Push any new commits of it, and follow it with: "
    "git submodule update --init --recursive"
)


def hear(work: Work, event: on.OfLanding) -> Transition:
    match event:
        case on.LandingAsked(ask, branch):
            return _asked(work, ask, branch)
        case on.Withdrawn() if work.landing.ask or work.landing.urgent:
            work = work.with_rivalry(ask=None)  # or the next best would land in its place
            return withdrawn(work), [Note("landing", "a person took it out of the queue")]
        case on.Arrived(landed) if work.landing.landed != landed:
            return arrived(work, landed)
        case on.Flaked(tests):
            return transitions.flaked(work, tests)
        case on.Compared(commit, conflicts) if commit == work.checks.commit:
            return work.with_landing(conflicts=conflicts), []
        case on.Held(wait) if landable.is_queued(work):
            if wait and work.landing.urgent:
                return _refused(work, wait.reason)
            notes = [Note("landing", f"it waits: {wait.reason}", "warn")] if wait else []
            return work.with_landing(wait=wait), notes
        case on.Rejected(repair) if (
            landable.is_queued(work) and repair.before == work.checks.commit
        ):
            return _rejected(work.with_landing(wait=None), repair)
    return work, []


def withdrawn(work: Work) -> Work:
    return work.with_landing(ask=None, urgent=None, wait=None)


def _asked(work: Work, ask: Ask, branch: str) -> Transition:
    if work.outcome == "landed" or (landable.is_repairing(work) and not ask.is_urgent):
        return work, []
    moves.require(work, "apply" if ask.is_urgent else "land")
    if (earlier := work.landing.ask) and not ask.is_urgent:  # it keeps its place
        accepted = list(dict.fromkeys(earlier.accepted + ask.accepted))
        ask = replace(ask, at=earlier.at, accepted=accepted)
    if ask.is_urgent and not ask.is_forced and work.group.needs:
        under = some_of([each.label for each in work.group.needs])
        raise UserError(f"{work.id} is stacked on {under}. Land that first.")
    if why := landable.holdup(work, ask):
        raise UserError(f"{work.id} may not land: {why}.")
    work = work.with_checkout(base_branch=branch).with_landing(wait=None)
    if ask.is_urgent:
        note = Note("queued", f"{ask.user} asked for it on {branch} now")
        return work.with_landing(urgent=ask), [note]
    note = Note("queued", f"{ask.user} queued it for {branch}")
    return after([note], rejoin(work.with_landing(ask=ask)))


def rejoin(work: Work) -> Transition:
    state = Resting("review", "ready_for_review", transitions.verdict(work))
    return (work, []) if work.state == state else become(work, state)


def arrived(work: Work, landed: Landed) -> Transition:
    ask, branch = landed.ask, work.checkout.base_branch
    text = f"landed on {branch}" + f" as {landed.commit[:10]}" * bool(landed.commit)
    text += f", by `{ask.means}`" if ask.user else f", {ask.means}"
    if ask.is_forced:
        text += f" with --force; the check {landed.check_did}"
    elif landed.commands:
        text += f"; the check passed on tree {landed.tree[:10]}"
    work = work.with_landing(landed=landed)
    if landed.work_commit != work.checks.commit or work.stage not in ("idle", "release"):
        return work, [Note("landed", f"an earlier round of it {text}", "good")]
    work = withdrawn(work).with_landing(mending=None, conflicts=[])
    is_by_queue = bool(ask.user) and not ask.is_urgent
    state = Ended("done", text, chore="tidy" if is_by_queue else "release")
    tone: Tone = "warn" if ask.is_forced and not landed.is_green else "good"
    has_moved = any(flag.kind == "submodule_moved" for flag in work.checks.flags)
    notes = [Note("landed", text, tone), *[Note("landing", SUBMODULES, "warn")] * has_moved]
    return become(work, state, *notes)


def _refused(work: Work, why: str) -> Transition:
    text = f"{work.id} was not applied, and nothing was changed: {why}"
    return work.with_landing(urgent=None), [Note("error", text, "bad")]


def _rejected(work: Work, repair: Repair) -> Transition:
    lines = [landable.trouble_of(work, repair)]
    if repair.report:
        lines = [f"{lines[0]}: {outcomes.summary(repair.report)}", *outcomes.excerpt(repair.report)]
    work = work.with_landing(conflicts=repair.conflicts)
    if work.landing.urgent:
        remedy = f"`devplane work land {work.id}` has its agent repair it"
        return _refused(work, "\n".join([f"{lines[0]}. {remedy}.", *lines[1:]]))
    note, work = Note("red", "\n".join(lines), "bad"), work.with_landing(mending=repair)
    # A pipeline's steps each begin their rounds anew, so repairs are counted apart as well.
    rounds, most = max(work.pipeline.rounds, work.landing.rounds), work.terms.max_feedback_rounds
    if work.terms.on_fail != "feedback" or rounds >= most or work.author_cursor is None:
        spent = "; no feedback round is left" * (work.terms.on_fail == "feedback")
        return after([note], rest(work, "human", "landing_failed", lines[0] + spent, "merge"))
    back = Note("repair", f"it goes back to its agent (round {rounds + 1} of {most})", "warn")
    work = work.with_pipeline(rounds=rounds + 1).with_landing(rounds=rounds + 1)
    return after([note, back], queue(work, "merge"))


def restarted(work: Work) -> Transition:
    """The queue began this repair, so it takes it up again. Once, in case it ended the daemon."""
    repair = work.landing.mending
    is_cut_short = work.attention == "interrupted" and work.landing.ask and not work.plan.approval
    if not is_cut_short or not work.pending or not repair or repair.was_resumed:
        return work, []
    note, pending = Note("repair", "it goes on after the restart"), work.pending
    work = work.with_landing(mending=replace(repair, was_resumed=True))
    return after([note], queue(work.with_talk(agent_live=False), pending))


def update(work: Work) -> Transition:
    """A person asks for the base to be brought in. What had failed may pass by now."""
    work = work.with_checks(only_verifying=_phase_of(work)).with_pipeline(rounds=0)
    repair = Repair("update", before=work.checks.commit)
    return queue(work.with_landing(mending=repair, rounds=0, wait=None), "merge")


def merged(work: Work, result: on.BaseMerged) -> Transition:
    repair = work.landing.mending or Repair("update", before=work.checks.commit)
    repair = replace(repair, onto=result.onto, merged_tree=result.tree, before=result.before)
    repair = replace(repair, conflicts=result.conflicts, others=result.others)
    work = (
        replace(work, terms=result.terms)
        .with_landing(mending=repair, conflicts=[])
        .with_checkout(included=result.included, leftovers=result.leftovers)
        .with_checks(verified_tree="")
    )
    if result.dropped:
        dropped = [*work.landing.dropped, result.dropped]
        work = work.with_landing(dropped=dropped).with_checkout(base_commit=result.onto)
    text = f"{work.checkout.base_branch} at {result.onto[:10]} is merged into its worktree"
    note = Note(
        "repair", text + f"; {some_of(result.conflicts)} in conflict" * bool(result.conflicts)
    )
    if not repair.conflicts and not repair.report:
        work = work.with_landing(is_updating=True)
        return after([note], _verify(work, work.checks.only_verifying or _unknown_phase(work)))
    if work.author_cursor is not None:
        work = transitions.back_to_author(work).with_talk(occasion="repair")
    work, terms = work.with_checks(only_verifying=None), work.terms
    if repair.cause == "update" and (terms.on_fail != "feedback" or not terms.max_feedback_rounds):
        how = "Resolve that in its worktree and verify it, or retry"
        reason = f"{landable.trouble_of(work, repair)}. {how}"
        return after([note], rest(work, "human", "gate_failed", reason, "open"))
    return after([note], transitions.prompt(work))


def _phase_of(work: Work) -> Phase:
    return "review" if work.attention == "landing_failed" else work.phase


def _unknown_phase(work: Work) -> Phase:
    """The queue takes only work that has passed review. An update that was stopped may not have."""
    return "human" if work.landing.mending and work.landing.mending.cause == "update" else "review"


def verify(work: Work) -> Transition:
    return _verify(work, _phase_of(work))


def _verify(work: Work, phase: Phase) -> Transition:
    gate, *later = moves.gates_to_verify(work) or [""]
    return enter(work.with_checks(gate=gate, next_gates=later, only_verifying=phase), "snapshot")


def mended(work: Work, commit: str) -> Work:
    """The work has a new commit, which ends any repair."""
    repair, repairs, ask = work.landing.mending, work.landing.repairs, work.landing.ask
    is_only_merged = repair and not repair.conflicts and repair.merged_tree == work.checks.tree
    if ask and commit != work.checks.commit and not is_only_merged:
        work = work.with_landing(ask=replace(ask, accepted=[]))  # nobody has read this one
    if repair and repair.onto and not is_only_merged:
        done = replace(repair, after=commit, report=None)
        repairs = [*repairs, done][-MAX_REPAIRS_KEPT:]
    return work.with_landing(mending=None, is_updating=False, repairs=repairs)
