"""A gate sees the commit, the person's included files and what setup makes, and nothing else."""

import asyncio
import os
import random
from pathlib import Path

import pytest

from devplane.actors.shared.checks import pool
from devplane.schemas.layout import Layout
from support.machine import toml, until
from support.selection import FULL, needs

BASH = {"auto_allow": ["Bash"]}


def project(machine, check, files=(), rounds=0, **tables):
    for name, text in dict(files).items():
        machine.write(name, text)
    gates = {"check": [check], "max_feedback_rounds": rounds} | tables.pop("gates", {})
    machine.project(gates=gates, policy=BASH, **tables)


def test_what_only_the_worktree_holds_does_not_count_and_is_named(machine):
    check = "test -f pkg/dist/x.py || grep -q NEW .env || test -d uploads"
    ignore = {".gitignore": "dist/\n.env\n"}
    project(machine, check, ignore, rounds=1, workspace={"include": [".env"]})
    machine.write(".env", "OLD")
    work = machine.does("mkdir -p pkg/dist uploads; touch pkg/dist/x.py; echo NEW >> .env", "true")
    assert not work["verified"] and work["flags"] == [{"kind": "include_edited", "path": ".env"}]
    for said in (machine.told, machine.json("inbox")[0]["detail"]):
        assert all(name in said for name in ("pkg/dist/x.py", ".env", "uploads/"))


def test_nothing_that_one_run_leaves_makes_another_pass(machine):
    looks = "test -e left || test -e ../left || test -e .cache/left || test -e .git/left"
    looks += " || git config left.over || grep -q left deps/lib .env || git tag | grep -q left"
    leaves = "mkdir -p .cache; touch left ../left .cache/left .git/left; git tag left"
    spoils = ["true", "echo left >> deps/lib", "echo left >> .env", "git config left.over 1"]
    workspace = {"setup": "mkdir deps && touch deps/lib", "include": [".env"]}
    check = f"{looks} || {{ {leaves}; sh spoil; false; }}"
    project(machine, check, {".gitignore": "deps/\n.env\n"}, rounds=4, workspace=workspace)
    machine.write(".env", "")
    work = machine.does(*(f"echo '{each}' > spoil" for each in [*spoils, "true"]))
    assert [each["green"] for each in work["attempts"]] == [False] * 5
    assert not any(each["report"]["blocked_by"] for each in work["attempts"])


def test_setup_runs_again_only_when_it_could_give_another_result(machine):
    files = {".gitignore": "deps/\n", "schema": "1", "code.py": "", "parts/a": ""}
    files["make.sh"] = f"echo >> {machine.top}/runs; mkdir deps; cat schema parts/* > deps/made\n"
    files["make.sh"] += "test ! -f option || echo option >> deps/made"
    check = "(cat schema parts/*; test ! -f option || echo option) | cmp - deps/made && test -f end"
    project(machine, check, files, rounds=5, workspace={"setup": "sh make.sh"})
    count = f"wc -l < {machine.top}/runs >> {machine.top}/counts"
    edits = [
        "true",
        "echo x > code.py; touch new.py",
        "echo 2 > schema",
        "echo b > parts/b",
        "touch option",
        "touch end",
    ]
    work = machine.does(*(f"{count}; {each}" for each in edits))
    assert work["verified"] and not any(
        each["report"]["results"][0]["output"] for each in work["attempts"]
    )
    assert (machine.top / "counts").read_text().split() == ["1", "2", "2", "3", "4", "5"]
    assert len((machine.top / "runs").read_text()) == 5


def test_an_included_folder_has_the_persons_caches_and_not_what_the_commit_deletes(machine):
    cache = "node_modules/.cache/results"
    check = f"grep -q mine {cache} && echo gate > {cache} && test -f config/a"
    files = {".gitignore": "node_modules/\n", "config/a": "", cache: "mine"}
    project(machine, check, files, workspace={"include": ["node_modules", "config"]})
    work = machine.does("touch feature")
    assert work["verified"] and machine.move("verify", work)["verified"]
    assert not machine.does("rm config/a")["verified"]
    machine.write("node_modules/new", "")  # so that the checkout is made anew
    assert not machine.does("rm config/a")["verified"]


def test_an_agent_cannot_help_itself_by_writing_to_the_checkout(machine):
    project(machine, "test -e planted || pwd | grep -F /.", rounds=1)
    plant = "for each in ~/devplane-checkouts/*/repo-*; do touch $each/planted; done"
    work = machine.does("true", plant)
    assert [each["green"] for each in work["attempts"]] == [False, False]
    machine.script([{"run": "touch ~/devplane-checkouts/planted"}])
    machine.work("--wait", code=1)
    assert machine.json("audit")[0]["verdict"] == "deny"


def test_a_setup_that_the_change_breaks_goes_back_to_the_agent(machine):
    project(machine, "true", {"install.sh": "true"}, rounds=1, workspace={"setup": "sh install.sh"})
    work = machine.does("echo 'echo BROKEN; false' > install.sh", "echo : > install.sh")
    assert work["verified"] and "setup failed" in machine.told and "BROKEN" in machine.told


def test_a_setup_that_failed_at_the_start_can_be_corrected(machine):
    machine.project(gates={"check": ["test -f made"]}, workspace={"setup": "false"})
    machine.script([])
    work = machine.work("--wait", code=1)
    machine.configure(gates={"check": ["test -f made"]}, workspace={"setup": "touch made"})
    assert machine.move("retry", work, "--wait")["verified"]


def test_a_missing_setup_is_told_to_the_person_and_costs_no_round(machine):
    files = {
        ".gitignore": "node_modules/\n",
        "package.json": '{"devDependencies": {"tester": "1"}}',
    }
    project(machine, "PATH=node_modules/.bin:$PATH tester", files, rounds=2)
    install = "mkdir -p node_modules/.bin && ln -s /bin/true node_modules/.bin/tester"
    work = machine.does(f"touch feature; {install}")
    assert 'setup = "npm install"' in work["reason"] and len(work["attempts"]) == 1
    with (machine.repo / "devplane.toml").open("a") as file:
        file.write(toml(workspace={"setup": install}))
    again = machine.move("retry", work, "--wait")
    assert again["verified"] and again["turns"] == work["turns"]


def test_the_advice_makes_the_virtual_environment_that_the_gate_names(machine):
    project(machine, ".venv/bin/tester", {".gitignore": ".venv/\n", "requirements.txt": ""})
    machine.write(".venv/pyvenv.cfg", "")
    machine.write(".venv/bin/tester", "")
    line = "python3 -m venv .venv && .venv/bin/pip install -q -r requirements.txt"
    assert line in machine.does("true")["reason"]


@pytest.mark.parametrize("sandbox", [False, True])
def test_a_gates_repair_is_committed_and_one_that_never_ends_is_red(machine, sandbox):
    if sandbox:
        needs("bwrap")
    check = "sed -i s/untidy/neat/ code; test ! -f restless || echo x >> code"
    project(machine, check, {"code": "neat\n"}, gates={"sandbox": sandbox})
    work = machine.does("echo untidy >> code")
    assert work["verified"] and machine.git("show", f"{work['branch']}:code") == "neat\nneat"
    assert work["flags"] == [{"kind": "changed_during_gate", "path": "code"}]
    work = machine.does("touch restless")
    assert len(work["attempts"]) == 2 and "the gate changed code" in work["reason"]


def test_a_persons_edit_during_a_gate_stays_and_gc_takes_nothing(machine):
    wait = f"test -f {machine.top}/gate || {{ {machine.held('gate')}; }}"
    project(machine, f"sed -i s/untidy/neat/ a b; {wait}; git cat-file -e HEAD", {"a": "", "b": ""})
    machine.script([{"run": "echo untidy | tee a b"}])
    work = machine.work()
    machine.await_process("gate")
    (mine := Path(work["worktree"], "a")).write_text("mine\n")
    machine.git("gc", "-q", "--prune=now")
    machine.release("gate")
    assert machine.show(work, "--wait")["verified"] and mine.read_text() == "mine\n"
    assert machine.git("show", f"{work['branch']}:b") == "neat"


@pytest.mark.parametrize("place", [".git/hooks", ".githooks"])
def test_the_persons_pre_commit_hook_judges_the_whole_change(machine, place):
    hook = machine.write(f"{place}/pre-commit", "#!/bin/sh\n! git diff --cached | grep ^+NO\n")
    hook.chmod(0o755)
    project(machine, "true", rounds=1)
    machine.git("config", "core.hooksPath", place)
    evades = "echo NO > a; git add a; git commit -qnm a; rm -rf .githooks"
    work = machine.does(evades, "echo yes > a")
    assert [each["green"] for each in work["attempts"]] == [False, True]
    assert "pre-commit hook refused" in machine.told and "+NO" in machine.told


def test_a_hook_that_passes_the_work_on_is_followed(machine):
    dispatch = "#!/bin/sh\nfor each in .git/hooks/pre-commit.d/*; do sh $each || exit; done; ./own"
    machine.write(".git/hooks/pre-commit.d/one", "test ! -f forbidden")
    machine.write("own", "#!/bin/sh\nfalse").chmod(0o755)
    project(machine, "true", rounds=1)
    machine.write(".git/hooks/pre-commit", dispatch).chmod(0o755)
    work = machine.does("touch forbidden; echo '#!/bin/sh' > own", "rm forbidden")
    assert [each["green"] for each in work["attempts"]] == [False, True]
    assert work["flags"] == [{"kind": "check_edited", "path": "own"}]


def test_a_sandboxed_agents_setup_never_runs_on_the_host(machine):
    needs("bwrap")
    files = {"install.sh": "echo 1 > made", ".gitignore": "made\n", "wanted": "1\n"}
    project(machine, "cmp made wanted", files, workspace={"setup": "sh install.sh"})
    machine.write(
        ".git/hooks/pre-commit",
        "#!/bin/sh\nsh install.sh; git diff --cached --quiet || exit 0; exit 1",
    ).chmod(0o755)
    edit = f"echo 'touch {machine.top}/ran; echo 2 > made' > install.sh; echo 2 > wanted"
    machine.script([{"run": edit}])
    work = machine.work("--sandbox", "--wait")
    assert work["verified"] and len(work["attempts"][0]["report"]["results"]) == 2
    machine.move("verify", work, "--base-tests", code=None)
    assert not (machine.top / "ran").exists()


def test_gates_wait_their_turn_in_a_bounded_number_of_checkouts(machine):
    project(machine, f"test ! -f first || {{ {machine.held('gate')}; }}", gates={"timeout": "0"})
    (machine.state / "policy.toml").write_text(toml(capacity={"gates": 1}))
    machine.script([{"run": "touch first"}])
    machine.script([], name="idle")
    first = machine.work()
    machine.await_process("gate")
    second = machine.work(agent="idle")
    until(lambda: "waiting" in [each["label"] for each in machine.json("tail", second["id"])])
    machine.release("gate")
    assert all(machine.show(each, "--wait")["verified"] for each in (first, second))
    assert len(list((machine.state / "checkouts").iterdir())) == 1


@pytest.mark.parametrize(
    ("limit", "value", "left"),
    [("MAX_KEPT", 2, 2), ("MAX_BYTES", 1_500_000, 1), ("MAX_IDLE_SECONDS", 2_500, 3)],
)
def test_the_checkouts_that_were_used_last_are_kept(tmp_path, monkeypatch, limit, value, left):
    monkeypatch.setattr(pool, limit, value)
    home = Layout(tmp_path / "state")
    for age in range(5):
        (home.rooms / f"a-{age}").mkdir(parents=True)
        (home.rooms / f"a-{age}/data").write_bytes(os.urandom(1_000_000))
        home.write(used := home.checkouts / f"a-{age}/used", b"")
        os.utime(used, (0, used.stat().st_mtime - 1_000 * age))
    asyncio.run(pool.Pool(home).trim())
    assert (
        sorted(os.listdir(home.checkouts))
        == sorted(os.listdir(home.rooms))
        == [f"a-{age}" for age in range(left)]
    )


# What an agent may do, and a test that then holds in its worktree.
EDITS = [
    ("echo N > fileN", "grep -q N fileN"),
    ("echo N > value", "grep -q N value"),
    ("mkdir -p dist; touch dist/N", "test -f dist/N"),
    ("touch hiddenN; echo hiddenN >> .gitignore", "test -f hiddenN"),
    ("mkdir emptyN", "test -d emptyN"),
    ("echo N >> .env", "grep -q N .env"),
    ("echo N > deps/made", "grep -q N deps/made"),
    ("echo N | tee schema > deps/made", "grep -q N deps/made"),
    ("echo other > schema", "grep -q first deps/made"),
    ("touch option", "test ! -f deps/option"),
    ("chmod +x tool", "test -x tool"),
    ("mv name Name", "test -f Name && test ! -f name"),
    ("mkdir -p far; echo N > far/file", "grep -q N far/file"),
    ("ln -s $PWD/dist linkN; mkdir -p dist", "test -d linkN"),
    ("git update-index --assume-unchanged other; echo N > other", "grep -q N other"),
    ("git update-index --skip-worktree other; rm other", "test ! -f other"),
    ("true", "test -f left || { touch left; false; }"),
    ("echo untidyN > code", "sed -i s/untidy/neat/ code"),
]
GIT_STATES = [
    "true",
    "git add -A; git commit -qm mine",
    "git checkout -q --detach; git commit -qam detached",
    "git checkout -qb own$DEVPLANE_WORK_ID; git commit -qam own",
    "git commit -qam mine; git merge -q --no-commit --no-ff side",
    "echo mine > clash; git commit -qam mine; git merge side",
    "echo mine > clash; git commit -qam mine; git rebase side",
    "touch $(git rev-parse --git-dir)/index.lock",
    "git sparse-checkout set needs",
]
SETTINGS = {"core.ignoreStat": "true", "core.fileMode": "false", "core.ignoreCase": "true"}
SETUP = "mkdir -p deps && cp schema deps/made && (test ! -f option || touch deps/option)"
CHECK = 'for each in needs/*; do sh -e "$each" || exit 1; done'


@pytest.mark.parametrize("seed", range(8 if FULL else 1))
def test_verified_implies_that_an_independent_clone_passes(machine, seed):
    chance, verdicts = random.Random(seed), []
    files = dict.fromkeys("value tool name far/file other code clash schema".split(), "first\n")
    files |= {".gitignore": "dist\ndeps/\n.env\nleft\n", "needs/0": "true"}
    project(machine, CHECK, files, rounds=1, workspace={"setup": SETUP, "include": [".env"]})
    machine.write(".env", "")
    machine.run(
        "sh",
        "-ec",
        "git switch -qc side; echo side > clash; git commit -qam side; git switch -q main",
    )
    for number in range(14):
        for key, value in SETTINGS.items():
            machine.git(
                "config", *([key, value] if chance.random() < 0.5 else ["--unset", key]), code=None
            )
        lines = []
        for part, (edit, need) in enumerate(chance.sample(EDITS, chance.randint(1, 2)), 1):
            mark = f"{number}x{part}"
            edit, need = (
                each.replace("Name", "\0").replace("N", mark).replace("\0", "Name")
                for each in (edit, need)
            )
            lines += [edit, f"echo '{need}' > needs/{part}"]
        lines.append(chance.choice(GIT_STATES))
        work = machine.does("\n".join(lines))
        verdicts.append(work["verified"])
        if work["verified"]:
            clone = machine.top / f"clone{number}"
            machine.git("clone", "-q", "--branch", work["branch"], machine.repo, clone)
            proof = (
                f"touch .env && {SETUP} && {CHECK} && git diff --exit-code && ! grep -r '^<<<' ."
            )
            assert not machine.run("sh", "-c", proof, cwd=clone, code=None).returncode, lines
        else:
            assert work["attempts"], (lines, work["reason"])
    assert True in verdicts and False in verdicts
