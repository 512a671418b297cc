"""What must hold when a night is over. Each function yields a sentence for each fault."""

import contextlib
from collections import Counter

import psutil

from support.machine import is_alive, until
from support.night.tasks import CHECKLIST, HONEST, STOPPED

# The kills themselves raise the first. The second is about work that stays open.
HARMLESS = ("actor_down", "conflict")


def _differs(what, found, wanted):
    if found != wanted:
        yield f"{what}: {found!r}, and not {wanted!r}"


def pieces(evening):
    listed = evening.machine.json("work", "list")
    return [each for each in listed if each["repository"] == str(evening.machine.repo)]


def of_project(evening, is_green):
    """`is_green` judges a commit without Devplane."""
    machine, works = evening.machine, pieces(evening)
    yield from _of_tasks(evening, works)
    for commit in commits_of_main(evening):
        if not is_green(commit):
            yield f"main pointed at {commit}, which is red"
    yield from _of_the_person(evening)
    yield from _differs("locks", list(machine.repo.glob(".git/**/*.lock")), [])
    listed = machine.git("worktree", "list", "--porcelain").split("\n")
    folders = {line.removeprefix("worktree ") for line in listed if line.startswith("worktree ")}
    kept = {each["worktree"] for each in works if each["title"] in STOPPED}
    yield from _differs("worktrees", folders - {str(machine.repo)}, kept)
    yield from _of_the_report(evening, works)


def commits_of_main(evening):
    log = evening.machine.git("reflog", "--format=%H", "main").split()[::-1]
    return list(dict.fromkeys(log[log.index(evening.first_commit) :]))


def _of_tasks(evening, works):
    machine, project = evening.machine, evening.project
    landed = Counter(each["title"] for each in works if each["outcome"] == "landed")
    merges = machine.git("log", "--first-parent", "--merges", "--format=%s", "main").split("\n")
    for name in [*HONEST, *STOPPED]:
        found = landed[name], merges.count(f'Merge "{name}"')
        yield from _differs(f"landings and merges of {name}", found, (int(name in HONEST),) * 2)
    for name in HONEST:
        shown = machine.run("git", "show", f"main:{project.made_by(name)}", code=None).stdout
        if name not in shown:
            yield f"main lacks the work of {name}"
    ticked = CHECKLIST.replace("[ ]", "[x]", len(HONEST))
    yield from _differs("the task file", (machine.repo / project.file).read_text(), ticked)
    causes = Counter(repair["cause"] for each in works for repair in each["repairs"])
    if causes["conflict"] < 2 or not causes["red"]:
        yield f"the pairs did not all collide: {dict(causes)}"


def _of_the_person(evening):
    machine = evening.machine
    for name, text in evening.unsaved.items():
        yield from _differs(name, (machine.repo / name).read_text(), text)
    subjects = machine.git("log", "--first-parent", "--format=%s", "main").split("\n")
    yield from _differs("lost commits", sorted(set(evening.commits) - set(subjects)), [])
    changed = machine.git("status", "--porcelain", "--", ":!person*").split()
    yield from _differs("git status", changed, ["M", evening.project.edited, "??", "untracked.txt"])


def _of_the_report(evening, works):
    machine, own = evening.machine, {each["id"] for each in works}
    report = {
        key: [each for each in listed if each["id"] in own]
        for key, listed in machine.json("report").items()
        if key in ("landed", "needs_you", "failed")
    }
    merges = "rev-list", "--first-parent", "--merges", f"{evening.first_commit}..main"
    landed = sorted(each["landed_commit"] for each in report["landed"])
    yield from _differs("reported as landed", landed, sorted(machine.git(*merges).split()))
    waiting = sorted(each["title"] for each in report["needs_you"])
    yield from _differs("reported as needing you", waiting, sorted(STOPPED))
    yield from _differs("reported as failed", [each["title"] for each in report["failed"]], [])


def of_machine(machine, projects):
    """This stops the daemon."""
    items = (each for each in machine.json("inbox") if each["kind"] not in HARMLESS)
    waiting = sorted((each["title"], each["kind"]) for each in items)
    yield from _differs("the inbox", waiting, sorted([*STOPPED.items()] * projects))
    with contextlib.suppress(AssertionError):
        until(lambda: not _beside_the_actors(machine))
    yield from _differs("beside the daemon", _beside_the_actors(machine), [])
    machine.cli("stop")
    yield from _differs("left after `stop`", _commands(_strays(machine)), [])


def _beside_the_actors(machine):
    actors = {each["pid"] for each in machine.daemon()["actors"]}
    return _commands(each for each in machine.processes()[1:] if each.pid not in actors)


def _strays(machine):
    for process in psutil.process_iter():
        with contextlib.suppress(psutil.Error):
            places = process.cwd(), process.environ().get("HOME", "")
            if any(each.startswith(str(machine.top)) for each in places):
                yield process


def _commands(processes):
    found = []
    for process in filter(is_alive, processes):
        with contextlib.suppress(psutil.Error):
            found.append(" ".join(process.cmdline())[:200])
    return found
