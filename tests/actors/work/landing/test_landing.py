"""Landing, through the installed command and real git."""

import shutil
from pathlib import Path

import pytest

from support.landing import (
    RENAME,
    USE_OLD,
    create,
    file_on,
    in_each_check,
    land,
    outcomes,
    person_commits,
    piece,
    queue,
    runs,
    told_of,
)
from support.machine import until
from support.selection import needs


def test_a_batch_lands_on_one_check_and_is_recorded_and_tidied(machine):
    create(machine)
    works = [piece(machine, f"touch piece{n}", title=f"add piece {n}") for n in range(3)]
    person_commits(machine, "touch mine")
    machine.run("sh", "-c", "echo staged >> list; git add list; echo more >> notes; touch draft")
    before, _ = machine.git("status", "--porcelain"), runs(machine)

    landed = machine.json("work", "land", "--all", "--wait")

    assert outcomes(landed) == ["landed"] * 3 and all(each["removed"] for each in landed)
    assert runs(machine) == [tree := machine.git("rev-parse", "main^{tree}")]
    assert machine.git("status", "--porcelain") == before and (machine.repo / "piece2").exists()
    assert landed[2]["landed_commit"] == machine.git("rev-parse", "main")
    record = landed[0]["landed"]
    assert (record["means"], record["check"]["tree"]) == ("work land --all", tree) and record["by"]
    history = machine.git("log", "--first-parent", "-3", "--format=%s%n%(trailers)").split("\n")
    assert history[:2] == ['Merge "add piece 2"', f"Devplane-Work: {works[2]['id']}"]
    assert [row["tool"] for row in machine.json("audit")].count("land") == 3
    assert machine.move("finish", works[0])["outcome"] == "landed"
    assert machine.inbox_kinds() == [] == queue(machine)
    assert machine.git("branch", "--format=%(refname:short)") == "main"


@pytest.mark.wide
def test_all_leaves_out_what_cannot_land_and_lands_the_rest(machine):
    create(machine)
    machine.git("branch", "gone")
    stale, good = piece(machine, "touch stale"), piece(machine, "touch good")
    orphan = piece(machine, "touch orphan", flags=("--base", "gone", "--wait"))
    machine.git("branch", "-D", "gone")
    Path(stale["worktree"], "later").touch()
    machine.cli("work", "land", good["id"], stale["id"], code=1)
    assert queue(machine) == [] and file_on(machine, "good") is None
    said = machine.cli("work", "land", "--all", "--wait")
    assert all(f"{each['id']} is left out" in said.stderr for each in (stale, orphan))
    assert [file_on(machine, name) for name in ("good", "stale", "orphan")] == ["", None, None]


def test_what_is_red_together_or_conflicts_is_repaired_and_the_repair_is_shown_apart(machine):
    create(machine)
    first = piece(machine, f"{RENAME}; echo two >> list", title="rename the old api")
    red = piece(machine, USE_OLD, "mv uses/old uses/new")
    assert outcomes(land(machine, first, red)) == ["landed"] * 2
    assert "rename the old api" in machine.told and "uses/old::test_old" in machine.told
    assert "You were interrupted" not in machine.told and "Work only in" not in machine.told

    machine.git("switch", "-qc", "mine", "main~2")
    person_commits(machine, "echo three >> list; touch seen")
    machine.git("switch", "-q", "main")
    resolve = "printf 'one\\ntwo\\nthree\\n' > list"
    adopted = piece(machine, resolve, flags=("--from", "mine", "--land", "--wait"))
    assert adopted["outcome"] == "landed" and file_on(machine, "list") == "one\ntwo\nthree\n"
    assert "rename the old api" in machine.told and machine.git("branch", "--list", "mine")
    (repair,) = machine.move("diff", adopted)["repairs"]
    assert repair["conflicts"] == ["list"] and "-<<<<<<<" in repair["diff"]
    assert "seen" not in repair["diff"] and "api/new" not in repair["diff"]
    assert "repaired" in machine.cli("work", "show", adopted["id"]).stdout
    patch = machine.cli("work", "diff", adopted["id"]).stdout
    machine.run("git", "apply", "--check", "--reverse", stdin=patch)


def test_a_piece_whose_rounds_are_spent_waits_for_a_person_and_holds_up_nobody(machine):
    create(machine, rounds=0)
    bad, good = piece(machine, USE_OLD, "mv uses/old uses/new"), piece(machine, "touch good")
    person_commits(machine, RENAME)
    runs(machine)
    after = land(machine, bad, good, code=1)
    assert outcomes(after) == [None, "landed"] and after[0]["phase"] == "human"
    assert len(runs(machine)) == 3  # the failure names the piece
    assert machine.inbox_kinds() == ["landing_failed"] and queue(machine) == []
    assert machine.move("retry", bad, "--wait")["outcome"] == "landed"


def test_an_agent_that_mends_nothing_gets_no_third_try_and_may_not_undo_the_base(machine):
    create(machine)
    idle = piece(machine, USE_OLD)
    undoer = piece(machine, f"{USE_OLD} also", "git checkout HEAD -- api; git rm -qf api/new")
    person_commits(machine, RENAME)
    runs(machine)
    assert land(machine, idle, code=1)[0]["phase"] == "failed"
    trees = runs(machine)
    assert max(map(trees.count, trees)) == 2
    (after,) = land(machine, undoer, code=1)
    assert {flag["kind"] for flag in after["flags"]} == {"base_undone"}
    assert file_on(machine, "api/new") and "undoes" in machine.cli("inbox").stdout


def test_apply_lands_one_piece_or_changes_nothing_and_force_is_recorded(machine):
    create(machine)
    first, second = piece(machine, RENAME), piece(machine, USE_OLD, "touch prompted")
    runs(machine)
    applied = machine.move("apply", first)
    assert applied["applied"] == machine.git("rev-parse", "main") and not applied["removed"]
    assert runs(machine) == [] and "approved" not in told_of(machine, first)
    said = machine.cli("work", "apply", second["id"], code=1).stderr
    assert "red together" in said and machine.git("rev-parse", "main") == applied["applied"]
    assert machine.show(second)["verified"] and not Path(second["worktree"], "api/new").exists()
    record = machine.move("apply", second, "--force")["landed"]
    assert record["forced"] and not record["check"]["passed"] and file_on(machine, "uses/old") == ""
    row = machine.json("audit")[0]
    assert "--force`; the check failed" in row["reason"] and row["subject"].endswith("forced")
    assert "`--force`" in machine.cli("work", "export", second["id"]).stdout


def test_a_red_base_pauses_the_queue_until_a_piece_makes_it_green(machine):
    create(machine)
    works = [piece(machine, f"touch piece{n}", "touch prompted") for n in range(2)]
    person_commits(machine, "touch uses/missing")
    after = land(machine, *works, code=1)
    assert all(each["base_red"] and each["phase"] == "review" for each in after)
    assert machine.inbox_kinds() == ["base_red"] and "test_missing" in queue(machine)[0][1]
    machine.json("work", "land", "--withdraw", works[1]["id"])
    piece(machine, "touch api/missing", flags=("--land", "--wait"))
    until(lambda: machine.show(works[0])["removed"])
    assert [file_on(machine, n) for n in ("piece0", "piece1", "prompted")] == ["", None, None]


def test_a_flake_is_named_and_costs_no_round_and_a_commit_meanwhile_is_built_on(machine):
    create(machine)
    work = piece(machine, "touch piece", "touch prompted")
    person_commits(machine, "touch mine")
    commit = f"git -C {machine.repo} commit -qm late --allow-empty"
    flake = f"rm {machine.top}/hook; {commit}; echo 'FAILED t.py::test_clock - late'; exit 1"
    in_each_check(machine, flake)
    runs(machine)
    (after,) = land(machine, work)
    assert after["flaky"] == ["t.py::test_clock"] and file_on(machine, "prompted") is None
    assert machine.git("log", "-1", "--format=%s", "main^") == "late"


def test_landing_waits_for_the_persons_checkout_and_goes_on_by_itself(machine):
    create(machine)
    held, free = piece(machine, "echo two >> list"), piece(machine, "touch free")
    machine.git("switch", "-qc", "elsewhere")
    machine.git("worktree", "add", "-q", other := machine.top / "other", "main")
    (other / "list").write_text("mine\n")
    assert outcomes(land(machine, held, free, code=1)) == [None, "landed"]
    assert (other / "free").exists() and not (machine.repo / "free").exists()
    assert machine.inbox_kinds() == ["landing_waits"] and "your own list" in queue(machine)[0][1]
    stop = {"GIT_SEQUENCE_EDITOR": "echo break >"}
    machine.git("rebase", "-i", "--autostash", "HEAD", cwd=other, env=stop)
    until(lambda: "rebase" in queue(machine)[0][1])
    machine.git("rebase", "--abort", cwd=other)
    machine.git("checkout", "--", "list", cwd=other)
    until(lambda: machine.show(held)["outcome"] == "landed")
    assert (other / "list").read_text() == "one\ntwo\n"
    assert machine.git("status", "--porcelain", cwd=other) == ""


def test_flagged_work_and_a_human_step_never_land_unasked(machine):
    steps = '[{role = "build", gate = "check"}, {human = "merge"}]'
    create(machine)
    with (machine.repo / "devplane.toml").open("a") as file:
        file.write(f"[pipelines.feature]\nsteps = {steps}\n")
    machine.commit()
    start, flags = machine.git("rev-parse", "main"), ("--land", "--wait")
    secret = piece(machine, "echo KEY=1 > .env", flags=flags, code=1)
    human = piece(machine, "touch feature", flags=(*flags, "--kind", "feature"), code=1)
    assert machine.json("work", "land", "--all", "--wait") == []
    assert "--accept-flags" in machine.cli("work", "land", secret["id"], code=1).stderr
    assert machine.git("rev-parse", "main") == start
    assert machine.move("approve", human, "--wait")["outcome"] == "landed"
    assert outcomes(machine.move("land", secret, "--accept-flags", "--wait")) == ["landed"]


def test_a_squash_is_one_signed_commit_on_a_chosen_base_that_is_not_checked_out(machine):
    needs("ssh-keygen")
    create(machine, project={"merge": "squash"})
    machine.run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key := machine.top / "key")
    for name, value in {"gpg.format": "ssh", "user.signingKey": key, "commit.gpgSign": 1}.items():
        machine.git("config", name, value)
    machine.git("branch", "release")
    line = "touch a; git add a; git commit -qm a --author 'Other <other@example.invalid>'; touch b"
    work = piece(machine, line, title="add two", flags=("--base", "release", "--land", "--wait"))
    assert machine.git("rev-list", "main..release") == work["landed_commit"]
    commit = machine.git("cat-file", "commit", "release")
    assert "\ngpgsig " in commit and "\n\nadd two\n" in commit and "Co-authored-by: Other" in commit
    assert work["removed"] and not (machine.repo / "a").exists()


def test_the_check_that_the_owner_has_now_judges_a_landing(machine):
    create(machine, rounds=0)
    work = piece(machine, "touch forbidden")
    machine.configure(gates={"check": ["! test -e forbidden"]})
    assert "red together" in machine.cli("work", "apply", work["id"], code=1).stderr


def test_a_squash_is_recognised_though_it_was_edited_before_its_commit(machine):
    create(machine)
    work = piece(machine, "echo two >> list; touch unwanted")
    machine.git("merge", "--squash", work["branch"])
    machine.run("sh", "-c", "git rm -qf unwanted; echo three >> list; git commit -qa --no-edit")
    assert machine.show(work)["landed_commit"] == machine.git("rev-parse", "main")


def test_outcomes_tell_merged_by_hand_from_closed_and_discarded(machine):
    create(machine)
    squashed, clashing = piece(machine, "echo two >> list"), piece(machine, "echo 2 >> list")
    closed = piece(machine, "touch closed")
    assert machine.move("approve", closed)["outcome"] == "closed"
    machine.git("merge", "--squash", squashed["branch"])
    machine.git("commit", "-qm", "in my own words")
    where = machine.git("rev-parse", "main")
    person_commits(machine, "echo rewritten > list")
    after = machine.show(squashed)
    assert (after["outcome"], after["landed_commit"]) == ("landed", where)
    assert machine.move("finish", squashed)["landed"]["means"] == "by hand"
    (item,) = [each for each in machine.json("inbox") if each["kind"] == "conflict"]
    assert item["work_id"] == clashing["id"] and "work update" in item["command"]
    person_commits(machine, "echo one > list")
    assert "conflict" not in machine.inbox_kinds()
    assert machine.move("finish", closed, "--force")["outcome"] == "discarded"
    assert "discarded" in machine.cli("work", "list").stdout


def test_a_merge_that_is_killed_half_way_is_not_taken_for_the_works_own(machine):
    machine.write(".gitattributes", "list filter=fatal\n")
    create(machine)
    work = piece(machine, "touch piece", "touch prompted")
    person_commits(machine, "echo two >> list; touch added")
    # Git has removed the file by the time that it asks for the new one's text.
    once = f"if mkdir {machine.top}/killed; then kill -9 $PPID; fi; cat"
    machine.git("config", "filter.fatal.smudge", once)
    assert "killed" in machine.cli("work", "update", work["id"], "--json", code=1).stdout
    after = machine.move("update", work)
    assert after["verified"] and after["changed"] == ["piece"]
    assert file_on(machine, "list", after["branch"]) == file_on(machine, "list")


def test_update_brings_the_base_in_and_keeps_what_setup_and_include_would_hide(machine):
    workspace = {"setup": "echo made > list", "include": ["local.db"]}
    machine.write("local.db", "mine\n")
    create(machine, workspace=workspace)
    work = piece(machine, "touch piece", "touch prompted")
    person_commits(machine, "echo two >> list; git add -f local.db")
    after = machine.move("update", work)
    assert after["verified"] and after["base_commit"] == machine.git("rev-parse", "main")
    assert after["changed"] == ["piece"] and after["repairs"] == []


@pytest.mark.wide
def test_a_repair_undoes_nothing_that_the_base_did_to_its_submodules(machine):
    def sh(line):
        machine.run("sh", "-ec", line.replace("SUB", "git -c protocol.file.allow=always submodule"))

    def pin(name):
        sh(f"git -C {name} commit -q --allow-empty -m next; git add {name}")

    sh("git init -q ../lib; git -C ../lib commit -q --allow-empty -m first")
    sh(f"for n in filled empty gone; do SUB -q add {machine.top}/lib $n; done")
    create(machine)
    sh("SUB -q deinit empty")
    work = piece(machine, "echo two >> list", "echo both > list; git add -A")
    sh(f"SUB -q update --init; SUB -q add {machine.top}/lib new; git rm -q gone")
    pin("filled"), pin("empty"), machine.commit()
    assert machine.move("update", work)["changed"] == ["list"]
    pin("filled"), person_commits(machine, "echo three >> list")
    assert outcomes(land(machine, work)) == ["landed"]
    assert machine.git("diff", "--name-only", "main^", "main") == "list"


def test_what_the_person_took_off_the_base_does_not_come_back_with_a_piece(machine):
    create(machine)
    person_commits(machine, "touch regretted")
    regretted = machine.git("rev-parse", "main")
    plain, picked = piece(machine, "touch plain"), piece(machine, "touch picked")
    clashing = piece(machine, "echo 2 >> list", "printf 'one\\ntwo\\n2\\n' > list")
    machine.git("reset", "-q", "--hard", "HEAD~1")
    assert machine.move("apply", plain)["outcome"] == "landed"
    machine.git("cherry-pick", picked["commit"])
    assert machine.show(picked)["outcome"] == "landed"
    person_commits(machine, "echo two >> list")

    (after,) = land(machine, clashing)

    assert after["changed"] == ["list"] and after["removed"]
    assert file_on(machine, "list") == "one\ntwo\n2\n" and file_on(machine, "plain") == ""
    assert file_on(machine, "regretted") is None
    assert regretted not in machine.git("rev-list", "main")


def test_a_flag_is_accepted_as_it_was_read_and_not_as_a_repair_leaves_it(machine):
    create(machine)
    line = f"{USE_OLD}; echo KEY=1 > .env; echo '# mine' >> devplane.toml"
    work = piece(machine, line, "mv uses/old uses/new; echo KEY=2 > .env")
    person_commits(machine, RENAME)
    said = machine.cli("work", "land", "--all").stderr
    assert ".env" in said and "devplane.toml" in said
    said = machine.cli("work", "land", work["id"], "--accept-flags", "--wait", code=1).stdout
    assert "--accept-flags" in said and file_on(machine, ".env") is None
    assert outcomes(machine.move("land", work, "--accept-flags", "--wait")) == ["landed"]


@pytest.mark.wide
def test_a_repair_goes_on_after_one_restart_and_waits_for_a_person_after_two(machine):
    create(machine)
    once = f"[ -e {machine.top}/go ] || {{ {machine.held('repair')}; }}; mv uses/old uses/new"
    work = piece(machine, USE_OLD, once)
    person_commits(machine, RENAME)
    machine.json("work", "land", work["id"])
    for states in (["repairing"], []):
        machine.await_process("repair")
        machine.kill_daemon()
        (machine.top / "repair").unlink()
        assert [state for state, _ in queue(machine)] == states
    (machine.top / "go").touch()
    assert machine.move("resume", work, "--wait")["outcome"] == "landed"


def test_an_adopted_branch_warns_of_what_it_lacks_and_is_tidied_though_a_kill_cuts_in(machine):
    teardown = f"[ -e {machine.top}/teardown ] || {{ {machine.held('teardown')}; }}"
    create(machine, workspace={"teardown": teardown})
    machine.git("worktree", "add", "-qb", "mine", other := machine.top / "other")
    machine.run("sh", "-c", "touch a b; git add a; git commit -qm a", cwd=other)
    machine.script([])
    said = machine.cli("work", "start", "--from", "mine", "--agent", "script", "--land").stderr
    assert f"{other} has changes that are not committed" in said
    machine.await_process("teardown")
    machine.kill_daemon()
    (work,) = machine.json("work", "list")
    assert machine.show(work, "--wait")["removed"] and (other / "b").exists()


@pytest.mark.wide
def test_queued_work_starts_from_what_has_landed_and_is_not_told_that_git_changed(machine):
    create(machine, project={"base_branch": "main"})
    ready = piece(machine, "touch ready")
    machine.git("switch", "-qc", "elsewhere")
    (machine.state / "policy.toml").write_text("[policy]\nmax_parallel_runs = 1\n")
    piece(machine, machine.held("agent"), flags=())
    machine.await_process("agent")
    waiting = piece(machine, "cp ready copy", flags=())
    land(machine, ready)
    machine.release("agent")
    assert machine.show(waiting, "--wait")["changed"] == ["copy"]
    assert "git_changed" not in machine.inbox_kinds()


@pytest.mark.parametrize(
    "victim",
    [
        "work",
        "daemon",
        *(pytest.param(each, marks=pytest.mark.wide) for each in ("store", "gates")),
    ],
)
def test_a_kill_during_the_check_leaves_each_piece_landed_once(machine, victim):
    create(machine)
    works = [piece(machine, f"touch piece{n}") for n in range(2)]
    person_commits(machine, "touch mine")
    in_each_check(machine, machine.held("check"))
    machine.json("work", "land", "--all")
    check = machine.await_process("check")
    assert queue(machine) == [("checking", "with 1 other on main")] * 2
    (machine.top / "hook").unlink()
    machine.kill_daemon() if victim == "daemon" else machine.kill_actor(victim)
    if victim in ("work", "store"):
        assert check.is_running()
        machine.release("check")
    assert outcomes(machine.show(each, "--wait") for each in works) == ["landed"] * 2
    assert machine.git("rev-list", "--count", "--merges", "main") == "2"
    assert machine.git("status", "--porcelain") == ""


def test_after_a_restart_the_queue_waits_for_variables_that_it_has_lost(machine):
    create(machine)
    shell = {"DATABASE": "mine"}
    work = piece(machine, "touch piece", env=shell)
    person_commits(machine, "touch mine")
    in_each_check(machine, machine.held("check"))
    machine.json("work", "land", "--all", env=shell)
    machine.await_process("check")
    machine.kill_daemon()
    in_each_check(machine, 'test -n "$DATABASE" || exit 0')  # as tests that skip themselves
    runs(machine)
    assert machine.show(work, "--wait", code=None)["outcome"] is None
    ((_, reason),) = until(lambda: [e for e in queue(machine) if e[0] == "waiting"])
    assert "may need DATABASE" in reason and runs(machine) == []
    assert outcomes(machine.json("work", "resume", "--all", "--wait", env=shell)) == ["landed"]


def test_a_piece_whose_check_cannot_run_holds_up_no_other_and_lands_once_it_can(machine):
    create(machine, workspace={"include": ["local/file"]})
    machine.write(".git/info/exclude", "/local/\n")
    works = [piece(machine, line) for line in (f"ln -s {machine.top} local", "touch sound")]
    machine.write("local/file", "which cannot be copied through that link")
    person_commits(machine, "touch mine")
    machine.git("switch", "-qc", "elsewhere")
    stuck, sound = land(machine, *works, code=1)
    assert outcomes([stuck, sound]) == [None, "landed"] and not stuck["repairs"]
    ((state, reason),) = queue(machine)
    assert state == "waiting" and "through a symlink" in reason
    shutil.rmtree(machine.repo / "local")
    assert until(lambda: machine.show(stuck)["outcome"]) == "landed"
    assert not machine.show(stuck)["flaky"]
