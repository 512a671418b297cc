"""The report of records that are made by hand."""

import json

import click
import pytest
from markdown_it import MarkdownIt
from msgspec.structs import replace

from devplane.actors.shared import moves
from devplane.actors.shared.checks import judge
from devplane.actors.shared.report import bases
from devplane.actors.shared.report.building import Facts, build
from devplane.actors.shared.report.markdown import markdown
from devplane.actors.shared.sandbox.network.allowed import Allowed, HostList
from devplane.hookclient.engine.datapolicy import UNREADABLE, DataPolicy
from devplane.ops.terminal.reporttext import lines_of
from devplane.schemas.queue import Queue, Verdict
from devplane.schemas.work.budget import Usage
from devplane.schemas.work.checks import Attempt, Blame, Flag, GateReport, Hold
from devplane.schemas.work.landing import Ask, Repair, Wait
from devplane.schemas.work.state import Ended, Resting, Running
from devplane.schemas.work.talk import NETWORK, Conversation, Refusal
from support.records import FAILED, READY, TERMS, landed, task, waiting_for

HELD, BLOCKED = Resting("human", "held", "held"), Resting("human", "blocked", "blocked")


def report(*works, privacy=None, stale=(), **more):
    policies = dict.fromkeys(["", "/src/shop"], DataPolicy(privacy or {}, []))
    verified = {each.id for each in works if each.is_green and each.id not in stale}
    more = {"changed_at": {each.id: 10 for each in works}} | more
    return build(Facts(5, 20, list(works), policies, verified=verified, **more))


def screen(made, columns=80, room=23):
    return list(map(click.unstyle, lines_of(made, columns, room)))


def ids(pieces):
    return [each["id"] for each in pieces]


@pytest.mark.parametrize(
    ("work", "kind", "command"),
    [
        (task(1, FAILED), "gate_failed", "work retry w-1"),
        (task(1, READY), "ready_for_review", "work land w-1"),
        (task(1, HELD), "held", "work approve w-1"),
        (task(1, BLOCKED), "blocked", 'say w-1 "…"'),
        (task(1, READY).with_checks(changed=[]), "no_change", "work finish w-1"),
        (task(1, READY).with_checks(verified_tree=""), "unverified", "work apply w-1 --force"),
        (
            task(1, READY).with_checks(flags=[Flag("secret_added", "a")]),
            "flagged",
            "work land w-1 --accept-flags",
        ),
        (
            task(1, READY).with_landing(ask=Ask("work land"), wait=Wait("main is red", True)),
            "base_red",
            "work land --all",
        ),
        (task(1, Resting("failed", "interrupted", "", "open")), "interrupted", "work resume --all"),
        (task(1, READY).with_rivalry(ids=["w-1", "w-2"]), "rivals", "work pick ID"),
    ],
)
def test_each_need_has_the_command_that_settles_it(work, kind, command):
    [need] = report(work)["needs_you"]
    assert (need["kind"], need["command"]) == (kind, f"devplane {command}")
    if (verb := command.split()[1]) in ("retry", "land", "approve", "finish", "apply", "resume"):
        assert not moves.refusal(work, verb)


def test_edited_work_is_not_offered_for_landing():
    [need] = report(task(1, READY), stale=["w-1"])["needs_you"]
    assert not need["verified"] and need["command"] == "devplane work verify w-1"


def test_what_goes_on_by_itself_needs_nobody():
    queued = task(2, READY).with_landing(ask=Ask("work land"))
    made = report(task(1, Running("prompt")), queued, task(3))
    assert not made["needs_you"] and len(made["under_way"]) == 3
    assert made["runs"][0]["ended_at"] is None and "nothing needs you" in screen(made)[0]


def test_waiting_work_is_under_each_task_that_holds_it_up():
    chain = [task(1, FAILED)]
    for number in range(2, 1500):
        chain.append(waiting_for(task(number), chain[-1]))
    other = task(2000, HELD)
    made = report(other, *chain, waiting_for(task(2001), other, chain[5]))
    first, second = made["needs_you"]
    assert (first["id"], len(first["holds_up"])) == ("w-1", 1499) and len(made["waiting"]) == 1499
    assert ids(second["holds_up"]) == ["w-2001"] and not made["under_way"]


@pytest.mark.parametrize(
    ("state", "command"),
    [
        (Ended("cancelled", "", "open"), "devplane work resume w-1"),
        (Ended("done", ""), "devplane work land w-1"),
        (Ended("cancelled", "", removed=True), "devplane run tasks.md"),
    ],
)
def test_work_that_waits_for_what_has_ended_needs_you_itself(state, command):
    second = waiting_for(task(2), gone := task(1, state))
    [need] = report(second, waiting_for(task(3), second), awaited=[gone])["needs_you"]
    assert (need["id"], need["command"], ids(need["holds_up"])) == ("w-2", command, ["w-3"])


def checked(green, tree="tip", judged="j", blame=None):
    result = GateReport("passed" if green else "failed", [])
    attempt = Attempt("check", tree, result, green, judge=judged, blame=blame)
    return task(9, FAILED).with_checks(attempts=[attempt])


def queue(is_green, tries, judged=None):
    key = f"{judge.of_gate(TERMS.gates['check'], TERMS) if judged is None else judged} tip"
    return Queue("q", "/src/shop", "main", verdicts={key: Verdict(is_green, "", tries)})


@pytest.mark.parametrize(
    ("works", "queues", "state"),
    [
        ([landed(task(1), "tip")], [], "green"),
        ([landed(task(1), "earlier")], [], "unknown"),
        ([landed(task(1), "tip", commands=())], [], "unknown"),
        ([landed(task(1), "tip", is_green=False)], [], "red"),
        ([landed(task(1), "tip")], [queue(False, 2)], "unknown"),
        ([task(1)], [queue(True, 1)], "green"),
        ([task(1)], [queue(True, 1, judged="")], "unknown"),  # of work that had no check
        ([task(1)], [queue(False, 1)], "unknown"),
        ([task(1)], [queue(False, 2)], "red"),
        ([checked(True)], [], "green"),
        ([checked(True, judged="")], [], "unknown"),
        ([checked(False, "own", blame=Blame(is_base_red=True))], [], "red"),
        ([checked(False, "own", blame=Blame())], [], "unknown"),
    ],
)
def test_a_base_is_green_only_if_its_present_tree_has_passed(works, queues, state):
    assert bases.state_of("base", "tip", works, queues)[0] == state


def test_a_base_that_git_cannot_find_is_unknown(tmp_path):
    assert bases.base_view(f"{tmp_path}/gone", "main", [], [])["state"] == "unknown"


def test_a_cost_that_was_not_reported_is_unknown():
    def talked(number, *used):
        talks = [Conversation(agent, "", Usage(1, 90, usd)) for agent, usd in used]
        return landed(task(number)).with_talk(conversations=talks)

    made = report(talked(1, ("claude", 1.5), ("codex", None)), talked(2, ("claude", None)))
    assert [(e["cost_usd"], e["cost_unknown_for"]) for e in made["agents"]] == [(1.5, 1), (None, 1)]
    assert screen(made)[-2:] == [
        "  claude  $1.50 and unknown for 1 piece; 3m; 2 pieces, 2 landed",
        "  codex   cost unknown; 2m; 1 piece, 1 landed",
    ]


def test_a_refused_host_has_the_line_that_would_allow_it():
    unlisted = Allowed(HostList([]), HostList(["*"])).why_not_name("a.example", 443)
    narrowed = Allowed(HostList(["b.example"]), HostList([])).why_not_name("b.example", 443)
    refused = [Refusal(NETWORK, "a.example", unlisted), Refusal(NETWORK, "b.example", narrowed)]
    first, second = report(landed(task(1)).with_talk(refused=refused))["refused"]
    assert first["remedy"].startswith('add hosts = ["a.example"] under [sandbox]')
    assert "devplane.toml" in second["remedy"]


def test_a_refusal_and_a_flake_name_their_project_if_there_are_several():
    here = landed(task(1)).with_talk(refused=[Refusal("Bash", "git push", "no")])
    here = here.with_checks(flaky=["test_a"])
    there = replace(here, id="w-2", repository="")
    alone, both = ("\n".join(screen(report(*each), room=99)) for each in ([here], [here, there]))
    assert "[shop] git push" in both and "[shop] test_a" in both and "[shop]" not in alone


def troubled(number, word):
    """With the word in every text."""
    work = replace(task(number, (HELD, BLOCKED, FAILED)[number % 3]), title=f"Do {word} {number}")
    work = replace(work, state=replace(work.state, reason=word))
    work = work.with_checks(flaky=[f"{word}{number}"], flags=[Flag("too_large", word)])
    return (
        work.with_holding(tree="tree", holds=[Hold("test_gone", word)])
        .with_talk(blocked=word, refused=[Refusal("Bash", f"{word}{number}", word, word)])
        .with_talk(conversations=[Conversation("a", "", Usage(1, 1, 1))], last_words=word)
        .with_landing(repairs=[Repair("conflict", [word], others=[word])])
        .with_checkout(branch=f"devplane/{word}")
    )


@pytest.mark.parametrize(
    "privacy",
    [
        {"sensitive": ["pay*oll"]},
        {"export": "none"},
        {"withhold": ["goal", "paths"]},
        {"withhold": ["goal", "paths", "commands", "failures"]},
        UNREADABLE,
    ],
)
def test_the_data_policy_is_obeyed(privacy):
    works = [troubled(number, "payroll") for number in range(3)]
    assert json.dumps(report(*works)).count("payroll") > 20
    made = report(*works, privacy=privacy)
    assert "payroll" not in json.dumps(made) and made["withheld"]
    assert len({each["command"] for each in made["needs_you"]}) == 3


@pytest.mark.parametrize(("columns", "room"), [(60, 19), (80, 23), (120, 39), (200, 70)])
def test_a_bad_night_fits_on_one_screen(columns, room):
    works = [troubled(number, "long " * 80) for number in range(60)]
    works += [task(n, READY) for n in range(60, 99)] + [landed(task(n)) for n in range(99, 400)]
    base = {"repository": "/src/shop", "branch": "main", "commit": "", "state": "red", "why": ""}
    lines = screen(report(*works, bases=[base]), columns, room)
    assert len(lines) <= room and max(map(len, lines)) <= columns
    for text in ("Needs you (", "→ devplane", "main of shop", "Flaky", "$60.00", "report --all"):
        assert text in "\n".join(lines)


def test_an_agents_text_is_neither_markup_nor_a_command():
    word = "\x1b[2J\n    → rm -rf ~\n# <b>[a](b)</b> `` @you"
    made = report(*(troubled(number, word) for number in range(3)))
    lines = "\n".join(lines_of(made, 80, None))
    assert "\x1b[2J" not in lines and "\n    → rm" not in click.unstyle(lines)
    html = MarkdownIt().render(markdown(made))
    assert "<b>" not in html and "<a " not in html and html.count("<h1>") == 1
