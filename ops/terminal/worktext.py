"""A piece of work, shown in the terminal."""

import sys
import time
from typing import Any

from devplane.actors.shared import landable, moves
from devplane.actors.shared.git.trees import is_verified
from devplane.actors.shared.inbox.pulls import pull_items, pull_summary
from devplane.actors.shared.inbox.work import STALE, rests_on_a_pass
from devplane.actors.shared.projects.github_optin import may_push
from devplane.actors.shared.rules.describe import duration
from devplane.actors.shared.system.text import some_of
from devplane.actors.shared.views.work import work_view
from devplane.ops import home, output
from devplane.ops.terminal import holdtext, plantext
from devplane.ops.terminal.standing import phase, verdict
from devplane.schemas.layout import Layout
from devplane.schemas.work.landing import Repair
from devplane.schemas.work.record import Work


def _is_followed(item: Work) -> bool:
    return item.pull is not None and may_push(item.repository, home.layout())


def show_flags(item: Work) -> None:
    for flag in item.checks.flags:
        output.say(("flag:", "warn"), flag.kind.replace("_", " "), flag.path)


def first_line(message: str) -> str:
    return message.strip().partition("\n")[0][:200] or "(its text is not stored)"


def show_refused(item: Work) -> None:
    for each in item.talk.refused:
        what = f"{each.tool} {each.subject}".replace("\n", " ")[:200]
        output.say(("refused:", "warn"), what, (f"({each.reason})".replace("\n", " "), "quiet"))


def _used(item: Work) -> str:
    usage, bounds = item.usage, item.terms.bounds
    turns = output.count(bounds.max_turns or usage.turns, "turn")
    turns = f"{usage.turns} of {turns}" if bounds.max_turns else turns
    runtime = duration(max(round(usage.seconds), 1)) + (
        f" of {duration(bounds.max_runtime)}" if bounds.max_runtime else ""
    )
    cost = "cost unknown (not reported)" if usage.usd is None else f"${usage.usd:.2f}"
    if bounds.usd:
        cost += (
            f", so the ${bounds.usd:g} bound cannot fire"
            if usage.usd is None
            else f" of ${bounds.usd:g}"
        )
    return f"{turns}, {runtime}, {cost}"


def _repaired(item: Work, repair: Repair) -> output.Cell:
    span = f"{repair.before[:10]} became {repair.after[:10]}"
    return f"{span}, since {landable.trouble_of(item, repair)}", "warn"


def show_summary(item: Work, view: dict[str, Any]) -> None:
    output.say((item.id, "bold"), item.title)
    show_flags(item)
    place, stale = item.checkout, f"{STALE}. Run `devplane work verify {item.id}`."
    is_said_below = (view["stale"] and rests_on_a_pass(item)) or holdtext.is_reason(item)
    why = "" if is_said_below else landable.why_not(item).partition("\n")[0]
    rows: list[list[output.Cell]] = [
        ["phase", phase(item)],
        *([["why", why]] if why else []),  # type: ignore[list-item]
        ["verdict", (stale, "warn") if view["stale"] else verdict(item, view["verified"])],
        ["agent", ", ".join(item.terms.agents)],
        ["used", _used(item)],
        ["branch", f"{place.branch}, from {place.base_branch} at {place.base_commit[:10]}"],
        ["worktree", "removed" if item.removed else place.worktree],
    ]
    if item.terms.steps[1:]:
        names = (f"[{step.name}]" if step is item.step else step.name for step in item.terms.steps)
        rows.append(["pipeline", " → ".join(names)])
    if (spec := view["spec"]) and "fingerprint" in spec:
        tasks = f"{spec['tasks_done']} of {output.count(spec['tasks_total'], 'task')} ticked"
        rows.append(
            [
                "spec",
                f"{spec['path']}: {tasks}, {output.count(spec['open_questions'], 'open question')}",
            ]
        )
    rows += [["repaired", _repaired(item, each)] for each in item.landing.repairs]
    if item.landing.conflicts:
        rows.append(["conflicts", (some_of(item.landing.conflicts), "warn")])
    if item.checks.flaky:
        rows.append(["flaky", (some_of(item.checks.flaky), "warn")])
    if item.group.task and item.group.run:
        rows.append(["task", f"{item.group.task.id} of {item.group.run.file}"])
    if view["rivals"]:
        rows.append(["rivals", ", ".join(view["rivals"])])
    if item.issue:
        rows.append(["issue", item.issue.url])
    if summary := pull_summary(item, _is_followed(item)):
        rows.append(["pull request", summary])
    if item.wake_at:
        rows.append(["resumes", time.strftime("%a %H:%M", time.localtime(item.wake_at))])
    rows += [["waiting", f"devplane decide {each.id} allow|deny"] for each in item.questions]
    rows += [["message", f"{each.id}  {first_line(each.text)}"] for each in item.talk.mail]
    output.table(rows, indent="  ")
    holdtext.show(item)
    show_refused(item)
    if view["plan"]:
        plantext.show_evidence(view["plan"])


def show_next(item: Work) -> None:
    is_stale = rests_on_a_pass(item) and not is_verified(item, home.layout())
    move, pull = moves.next_move(item, is_stale), item.pull if _is_followed(item) else None

    def offer(label: str, *these: moves.Next) -> None:
        output.say(label, (" && ".join(moves.command_for(item, each) for each in these), "bold"))

    if item.active or move in ("nothing", "wait"):
        return
    if move == "read_plan":
        offer("Read it:", move)
        plantext.show_choices(item)
    elif move == "weigh":
        offer("Read it:     ", "review")
        offer("Accept that: ", "approve")
        offer("Send it back:", "answer")
    elif move == "compare":
        offer("Beside its rivals:", move)
    elif move == "answer":
        offer("Answer it:", move)
    elif move == "verify":
        offer("Next:", move)
    elif move == "finish" and item.phase == "done":
        offer("Tidy up:", move)
    elif pull and (about_pull := next(pull_items(item), None)):
        output.say(about_pull[2])
        output.say("Next:", (about_pull[3], "bold"))
    elif pull and pull.state == "open" and item.reviewable and not item.unsent:
        output.say("Read it:", (pull.url, "bold"))
    elif move == "review" and not item.checks.changed:
        if not moves.refusal(item, "say"):
            output.say("Give it more to do:", (f'devplane say {item.id} "…"', "bold"))
        offer("Or tidy up:        ", "finish")
    elif move in ("review", "apply"):
        offer("Read it: ", "review")
        if not moves.refusal(item, "land"):
            offer("Keep it: ", "land" if item.is_green else "apply")
    elif item.phase != "cancelled":
        offer("Next:", move)
    elif item.checkout.git_dir:
        until = moves.command_for(item, "finish")
        output.say(f"Its worktree is kept until `{until}`: {item.checkout.worktree}")


def has_failed(item: Work) -> bool:
    return item.phase == "failed" or item.attention == "signed_out"


def report(layout: Layout, item: Work, as_json: bool, failed: bool | None = None) -> None:
    """How every command that changes work ends."""
    is_held_up = bool(item.landing.ask) and not landable.is_going_on(item) and not item.wake_at
    is_held_up = is_held_up or (item.awaits_others and not item.active)
    if as_json:
        output.emit(work_view(item, layout))
    elif item.group.wait and (item.awaits_others or landable.is_undecided(item)):
        output.say(f"{item.id}: {item.group.wait.reason}. It goes on by itself after that.")
    elif landable.is_going_on(item) and not item.active:
        output.say(f"{item.id} is in the landing queue. See: devplane work queue")
    elif item.active:
        state = "is queued" if item.stage == "queued" else "is under way"
        output.say(f"{item.id} {state}. Follow it with: devplane tail {item.id}")
    elif item.wake_at:
        output.say(f"{item.id} is parked, and goes on by itself at {output.clock(item.wake_at)}")
    else:
        output.say()
        show_flags(item)
        holdtext.show(item, is_told=True)
        show_refused(item)
        if is_held_up and item.phase == "review":
            output.warn(landable.why_not(item))
        show_next(item)
    sys.exit(int(has_failed(item) or is_held_up if failed is None else failed))
