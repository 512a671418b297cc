"""From verified work to one pull request, with the real `gh` and `git push`."""

import json
import socket
from pathlib import Path

import psutil
import pytest

from devplane.actors.github.schedule import Schedule
from devplane.schemas.github import PullRequest
from support.machine import until


def deeds(machine):
    return [row["tool"] for row in reversed(machine.json("audit", "--vendor", "devplane"))]


def state_of_actor(machine):
    return next(
        each["state"] for each in machine.json("doctor")["actors"] if each["name"] == "github"
    )


def test_without_an_opt_in_gh_never_runs_and_the_actor_is_off(machine, github, project):
    project(github=None)
    work = machine.work("--wait")
    assert work["verified"] and work["pull_request"] is None
    assert machine.json("issues") == machine.json("prs") == []
    assert (
        "not opted in"
        in machine.cli("work", "start", "--issue", 1, "--agent", "script", code=1).stderr
    )
    assert state_of_actor(machine) == "off" and machine.actor("github")["pid"] is None

    machine.write("devplane.toml", "[github]\npull_request = true")
    until(lambda: machine.actor("github")["state"] == "running")
    machine.move("verify", work)  # it began before the opt-in
    machine.cli("trust", "--revoke")
    until(lambda: machine.actor("github")["pid"] is None)
    assert state_of_actor(machine) == "off" and machine.inbox_kinds() == ["ready_for_review"]
    assert github.operations == [] and github.refs() == {}


def test_verified_work_becomes_a_draft_and_more_rounds_update_it(machine, github, project):
    project(
        step=(
            "echo x >> made; git log -1 --format=%s | grep -q change || git commit -qa --amend "
            "-m again"
        )
    )
    machine.git("config", "push.followTags", "true")
    machine.git("tag", "-a", "-m", "private", "v1")
    title = "--repo=other $(touch made-by-title) `x`"
    work = json.loads(
        machine.cli("work", "start", "--agent=script", "--wait", "--json", "--", title).stdout
    )

    [pull] = github.pulls
    assert github.refs() == {work["branch"]: work["commit"]}
    assert (pull["title"], pull["draft"], pull["baseRefName"]) == (title, True, "main")
    assert pull["body"] == machine.cli("work", "export", work["id"]).stdout
    assert work["pull_request"]["url"] == pull["url"] and pull["url"] in machine.cli("inbox").stdout
    assert not list(machine.top.rglob("made-by-title"))

    theirs = "Please look at `x`.\n\n{}\n- [ ] Tell support"
    pull |= {"title": "Theirs", "body": theirs.format(pull["body"]).replace("\n", "\r\n")}
    again = machine.json("say", work["id"], "more", "--wait")

    assert github.refs() == {work["branch"]: again["commit"]} and len(github.pulls) == 1
    assert machine.git("rev-parse", f"{again['commit']}^") == work["commit"]
    assert pull["body"] == theirs.format(machine.cli("work", "export", work["id"]).stdout)
    assert pull["title"] == "Theirs"
    machine.move("verify", work)
    assert deeds(machine) == ["git push", "gh pr create", "git push", "gh pr edit"]


@pytest.mark.parametrize(
    ("tables", "why"),
    [
        ({"gates": {"check": ["false"], "on_fail": "ignore"}}, "it is not verified"),
        ({"gates": None}, "it is not verified"),
        ({"gates": {"check": ["true"]}, "step": "true"}, "it changes nothing"),
        ({"gates": {"check": ["false"], "max_feedback_rounds": 0}}, None),
        ({"github": {}}, None),
    ],
)
def test_what_is_never_pushed(machine, github, project, tables, why):
    project(**tables)
    work = machine.work("--wait", code=None)
    assert (work["pull_request"] or {}).get("withheld") == why
    assert github.refs() == {} and github.operations == []


@pytest.mark.wide
def test_only_the_last_human_step_publishes(machine, github, project):
    project(github={"pull_request": True, "draft": False})
    steps = '{role = "a", gate = "check"}, {human = "look"}, {role = "b"}, {human = "merge"}'
    with (machine.repo / "devplane.toml").open("a") as file:
        file.write(f"[pipelines.quick]\nsteps = [{steps}]\n")
    work = machine.work("--wait")
    assert work["verified"] and github.refs() == {}
    work = machine.move("approve", work, "--wait")
    assert work["phase"] == "human" and not github.pulls[0]["draft"]


def test_work_that_went_stale_or_lost_its_opt_in_while_blocked_stays_here(machine, github, project):
    project()
    github.failure = 503, {}
    work = machine.work("--wait")
    Path(work["worktree"], "made").write_text("unchecked")
    github.failure = None
    assert "changed since" in machine.move("retry", work)["pull_request"]["withheld"]
    assert [each["command"] for each in machine.json("inbox")] == [
        f"devplane work verify {work['id']}"
    ]
    machine.configure(github={"pull_request": False})
    assert machine.move("verify", work)["verified"] and github.refs() == {}


@pytest.mark.parametrize("moment", ["RepositoryInfo", "PullRequestCreate"])
@pytest.mark.parametrize("victims", ["github", "all"])
@pytest.mark.sampled
def test_a_crash_on_either_side_of_the_creation_gives_one_pull_request(
    machine, github, project, moment, victims
):
    project()
    crashed = []

    def crash():
        actor = psutil.Process(machine.actor("github")["pid"])
        crashed.extend(
            machine.processes() if victims == "all" else [actor, *actor.children(recursive=True)]
        )
        for process in crashed:
            process.kill()
        crashed.append("done")

    github.after[moment] = crash
    work = machine.work()
    until(lambda: "done" in crashed)
    assert len(github.refs()) == 1 and len(github.pulls) == (moment == "PullRequestCreate")
    machine.cli("start")
    until(lambda: machine.show(work)["pull_request"]["number"])
    assert machine.show(work, "--wait")["phase"] == "review"
    assert len(github.pulls) == 1 and deeds(machine) == ["git push", "gh pr create"]


def break_github(machine, github, cause):
    if cause == "no_gh":
        (machine.top / "guard/gh").rename(machine.top / "gh")
        (tools := machine.top / "tools").mkdir()  # the machine may have a gh of its own
        for name in ("git", "sh", "test"):
            (tools / name).symlink_to(machine.run("sh", "-c", f"which {name}").stdout.strip())
        machine.env["PATH"] = f"{machine.top}/guard:{tools}"
        return lambda: (machine.top / "gh").rename(machine.top / "guard/gh")
    if cause == "no_login":
        del machine.env["GH_TOKEN"]
        return lambda: machine.env.update(GH_TOKEN="dummy")
    if cause == "no_remote":
        url = machine.git("config", "remote.origin.url")
        machine.git("remote", "remove", "origin")
        return lambda: (machine.git("remote", "add", "origin", url), github.has_main(machine))
    if cause == "rejected":
        (hook := github.bare / "hooks/pre-receive").write_text("#!/bin/sh\necho protected; exit 1")
        hook.chmod(0o755)
        return hook.unlink
    if cause == "rate_limit":
        github.failure = (
            200,
            {"errors": [{"type": "RATE_LIMITED", "message": "API rate limit exceeded"}]},
        )
        return lambda: setattr(github, "failure", None)
    proxy, closed = machine.env["HTTP_PROXY"], socket.socket()
    closed.bind(("127.0.0.1", 0))
    machine.env["HTTP_PROXY"] = f"http://127.0.0.1:{closed.getsockname()[1]}"
    return lambda: (closed.close(), machine.env.update(HTTP_PROXY=proxy))


@pytest.mark.parametrize(
    ("cause", "said"),
    [
        ("no_gh", "Install it"),
        ("no_login", "gh auth login"),
        ("no_remote", "git remote add"),
        ("rejected", "protected"),
        ("rate_limit", "rate limit has been reached"),
        ("offline", "cannot be reached"),
    ],
)
@pytest.mark.sampled
def test_each_trouble_is_a_clear_item_and_loses_nothing(machine, github, project, cause, said):
    project()
    mend = break_github(machine, github, cause)
    work = machine.work("--wait")
    assert (work["phase"], work["verified"], work["pull_request"]["trouble"]) == (
        "review",
        True,
        cause,
    )
    item = machine.json("inbox")[0]
    assert (item["kind"], item["level"]) == ("github_blocked", "high") and said in item["detail"]
    machine.cli(*item["command"].split()[1:], code=1)
    assert github.refs() == {} and deeds(machine) == []

    mend()

    after = machine.json(*item["command"].split()[1:])
    assert after["turns"] == work["turns"] and github.refs() == {work["branch"]: work["commit"]}
    assert len(github.pulls) == 1 and machine.inbox_kinds() == ["ready_for_review"]


@pytest.mark.wide
def test_blocked_work_goes_out_by_itself_even_across_a_restart(machine, github, project):
    project()
    github.failure = 502, {}
    machine.work("--wait")
    machine.cli("stop")
    github.failure = None
    machine.cli("start")
    until(lambda: machine.inbox_kinds() == ["ready_for_review"])
    assert len(github.pulls) == 1


def test_somebody_elses_commit_is_never_overwritten(machine, github, project):
    project()
    work = machine.work("--wait")
    theirs = machine.git(
        "commit-tree", f"{work['commit']}^{{tree}}", "-p", work["commit"], "-m", "theirs"
    )
    machine.git("push", "-q", "origin", f"{theirs}:refs/heads/{work['branch']}")
    machine.json("say", work["id"], "more", "--wait")
    assert github.refs() == {work["branch"]: theirs}
    assert "git pull --no-rebase" in machine.json("inbox")[0]["detail"]
    machine.git(
        "pull", "-q", "--no-rebase", "--no-edit", github.bare, work["branch"], cwd=work["worktree"]
    )
    merged = machine.move("verify", work)
    assert github.refs() == {work["branch"]: merged["commit"]}


@pytest.mark.parametrize(
    ("origin", "is_organisation"),
    [("me/r", False), ("o/fork", True), pytest.param("team/r", True, marks=pytest.mark.wide)],
)
def test_a_fork_is_pushed_to_and_named_as_the_head(
    machine, github, project, origin, is_organisation
):
    project()
    github.forks[origin] = is_organisation
    machine.git("remote", "rename", "origin", "upstream")
    machine.git("remote", "add", "origin", f"http://github.localhost/{origin}.git")
    machine.git("remote", "set-url", "--push", "origin", github.bare)
    work = machine.work("--wait")
    [pull] = github.pulls
    head = (origin, work["branch"]) if is_organisation else (None, f"me:{work['branch']}")
    assert (pull.get("headRepositoryId"), pull["headRefName"]) == head
    assert (pull["repositoryId"], pull["baseRefName"], pull["draft"]) == ("R", "main", True)
    assert work["pull_request"]["url"] == pull["url"]


@pytest.mark.wide
def test_a_crash_after_a_new_body_leaves_one_certificate(machine, github, project):
    project()
    work, pull = machine.work("--wait"), github.pulls[0]
    pull["body"] += "Mine."
    github.after["PullRequestUpdate"] = lambda: machine.kill_actor("github")
    machine.json("say", work["id"], "more")
    until(lambda: deeds(machine)[-1] == "gh pr edit")
    assert github.operations.count("PullRequestUpdate") == 2
    assert pull["body"] == machine.cli("work", "export", work["id"]).stdout + "Mine."


def test_waits_grow_with_trouble_and_a_rate_limit_holds_all_work():
    schedule, now, waits = Schedule(), 0, []
    for _ in range(9):
        schedule.looked("a", PullRequest(trouble="offline"), now)
        waits.append(next(n for n in range(9999) if schedule.is_due("a", now + n)))
        now += waits[-1]
    assert waits == [10, 20, 40, 80, 160, 320, 640, 900, 900] and schedule.is_due("b", now)
    schedule.looked("a", PullRequest(trouble="rate_limit"), now)
    assert not schedule.is_due("b", now + 59) and schedule.is_due("b", now + 60)


def test_the_data_policy_keeps_text_out_of_the_pull_request(machine, github, project):
    project(
        gates={"check": ["test -f made", "true pay_roll/CANARY"]},
        privacy={"sensitive": ["pay_roll/"], "withhold": ["goal"]},
    )
    work = machine.json("work", "start", "Undisclosed", "--agent=script", "--wait")
    [pull] = github.pulls
    assert pull["title"] == work["id"] and "test -f made" in pull["body"]
    assert "CANARY" not in pull["body"] and "Undisclosed" not in pull["body"]
    assert pull["body"] == machine.cli("work", "export", work["id"]).stdout
    assert "ndisclosed" not in str(github.refs()) + machine.git("log", work["commit"])


def test_an_agents_sensitive_commit_message_is_not_pushed(machine, github, project):
    step = "touch made; git add made; git commit -qm 'As for Acme'"
    project(step, privacy={"sensitive": ["acme"]})
    work = machine.work("--wait", title="An open title")
    log = machine.git("log", github.refs()[work["branch"]])
    assert "An open title" in log and "Acme" not in log


def test_a_persons_unpushed_commits_do_not_leave_with_the_work(machine, github, project):
    project()
    machine.write("private", "not ready")
    machine.commit()
    work = machine.work("--wait")
    assert "you have not pushed" in work["pull_request"]["withheld"] and github.refs() == {}
    machine.git("push", "-q", "origin", "main")
    until(lambda: github.pulls)
    assert github.refs()[work["branch"]] == work["commit"]
