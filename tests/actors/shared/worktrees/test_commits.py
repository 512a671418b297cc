"""From the agent's files to a commit, with git set up as people have it."""

from pathlib import Path

import pytest

from devplane.actors.shared.driven.gitcommons import shared_change
from support.samples import token
from support.selection import needs


def project(machine, check="true", files=(), rounds=0):
    for name, text in dict(files).items():
        machine.write(name, text)
    machine.project(
        gates={"check": [check], "max_feedback_rounds": rounds}, policy={"auto_allow": ["Bash"]}
    )


def sh(machine, line):
    return machine.run("sh", "-ec", line).stdout


def test_the_commit_holds_what_git_was_told_not_to_look_at(machine):
    check = "grep -q new value && test -x tool && test -f Name -a ! -f name && grep -q new far/file"
    project(
        machine,
        f"{check} && test -f away/file",
        dict.fromkeys(["value", "tool", "name", "far/file", "away/file"], "old\n"),
    )
    sh(machine, "git sparse-checkout init --cone; git config core.ignoreStat true")
    sh(machine, "git config core.fileMode false; git config core.ignoreCase true")
    edits = (
        "echo new | tee value far/file; chmod +x tool; mv name Name; touch \"$(printf 'caf\\351')\""
    )
    work = machine.does(f"{edits}; git update-index --skip-worktree away/file; rm away/file")
    assert work["verified"] and "caf\\xe9" in work["changed"]
    for verb in ("diff", "export", "show"):
        machine.cli("work", verb, work["id"])


@pytest.mark.parametrize(
    "leave", ["git merge side", "git rebase side", "git merge side; git commit -qam merged"]
)
@pytest.mark.sampled
def test_a_conflict_that_is_left_goes_back_to_the_agent(machine, leave):
    project(machine, files={"notes.md": "a\n"}, rounds=1)
    sh(machine, "git switch -qc side; echo b > notes.md; git commit -qam side; git switch -q main")
    resolve = "echo bc > notes.md; ! git status | grep -q rebase || "
    resolve += "{ git add .; GIT_EDITOR=: git rebase --continue; }"
    work = machine.does(f"echo c > notes.md; git commit -qam mine; {leave}", resolve)
    assert [each["green"] for each in work["attempts"]] == [False, True]
    machine.git("merge-base", "--is-ancestor", "side", work["branch"])


@pytest.mark.parametrize("merge", ["git merge -q --no-edit", "git merge -q --no-commit"])
def test_a_merge_of_the_base_keeps_its_parent_and_moves_the_base(machine, merge):
    project(machine, files={"tests/test_a.py": "def test_a(): pass\n"})
    theirs = f"git -C {machine.repo} rm -q tests/test_a.py; git -C {machine.repo} commit -qm gone"
    work = machine.does(f"touch mine; git add mine; git commit -qm mine; {theirs}; {merge} main")
    main = machine.git("rev-parse", "main")
    assert (work["verified"], work["flags"], work["changed"], work["base_commit"]) == (
        True,
        [],
        ["mine"],
        main,
    )
    assert machine.git("rev-parse", f"{work['branch']}^2") == main
    assert machine.inbox_kinds() == ["ready_for_review"]


def test_commits_on_a_detached_head_join_the_branch_whatever_locks_are_left(machine):
    project(machine)
    locks = "cd $(git rev-parse --git-dir); touch index.lock HEAD.lock"
    work = machine.does(
        f"git checkout -q --detach; touch a; git add a; git commit -qm loose; {locks}"
    )
    assert work["verified"] and machine.git("log", "-1", "--format=%s", work["branch"]) == "loose"


def test_every_commit_is_signed_or_none_is_made(machine):
    needs("ssh-keygen")
    project(machine)
    sh(
        machine,
        f"git config gpg.format ssh; git config user.signingKey {machine.top}/key",
    )
    machine.git("config", "commit.gpgSign", "true")
    work = machine.does("touch a; git add a; git commit -qm unsigned --no-gpg-sign")
    assert "could not sign" in work["reason"] and not work["verified"]
    sh(machine, f"ssh-keygen -qt ed25519 -N '' -f {machine.top}/key")
    assert machine.move("retry", work, "--wait")["verified"]
    [commit] = machine.git("rev-list", f"main..{work['branch']}").split()
    assert "gpgsig" in machine.git("cat-file", "commit", commit)


@pytest.mark.parametrize(
    ("program", "start", "attributes", "stored"),
    [
        ("git-crypt", "git-crypt init", "filter=git-crypt diff=git-crypt", "GITCRYPT"),
        ("git-lfs", "git lfs install --local", "filter=lfs diff=lfs -text", "oid sha256"),
    ],
)
@pytest.mark.sampled
def test_filtered_files_are_plain_for_the_gate_and_filtered_in_the_commit(
    machine, program, start, attributes, stored
):
    needs(program)
    sh(machine, start)
    files = {".gitattributes": f"*.bin {attributes}\n", "old.bin": "plain\n"}
    project(
        machine, "grep -qx plain old.bin && grep -qx new new.bin && git diff --quiet HEAD", files
    )
    work = machine.does("sed s/plain/new/ old.bin > new.bin")
    assert work["verified"] and work["changed"] == ["new.bin"]
    assert stored in machine.git("cat-file", "blob", f"{work['branch']}:new.bin")


@pytest.mark.wide
def test_a_file_that_is_untracked_and_ignored_leaves_the_commit(machine):
    project(machine, files={"built": "", "source": ""})
    work = machine.does("echo built > .gitignore; git rm -q --cached built source")
    assert work["verified"] and work["changed"] == [".gitignore", "built"]


def test_a_submodule_is_checked_out_at_the_commit_that_the_work_names(machine):
    sh(
        machine,
        "git init -q ../lib; cd ../lib; echo old > f; git add f; git commit -qm a",
    )
    machine.git("-c", "protocol.file.allow=always", "submodule", "-q", "add", machine.top / "lib")
    project(machine, "grep -q new lib/f", rounds=1)
    work = machine.does("touch a", "cd lib; echo new > f; git commit -qam b")
    assert [each["green"] for each in work["attempts"]] == [False, True]


def test_an_absolute_link_into_the_checkout_is_never_committed(machine):
    project(machine, files={"data": ""}, rounds=1)
    work = machine.does(f"ln -s {machine.repo}/data link", "ln -sf data link")
    assert (
        "link is a link to" in machine.told
        and machine.git("show", f"{work['branch']}:link") == "data"
    )


@pytest.mark.wide
def test_a_huge_change_goes_back_and_reaches_the_base_only_by_force(machine):
    project(machine, rounds=1)
    dump = "head -c 51000000 /dev/zero > dump"
    work = machine.does(f"touch a; {dump}; git add .; git commit -qm all", "rm dump")
    assert work["verified"] and not work["flags"] and "dump is too large" in machine.told
    assert "dump" not in machine.git("rev-list", "--objects", work["branch"])

    work = machine.does(
        f"mkdir store; cd store; seq 2001 | xargs touch; echo {token()} > z", "true"
    )
    assert [tuple(each.values()) for each in work["flags"]] == [
        ("secret_added", "store/z"),
        ("too_large", "store"),
    ]
    Path(work["worktree"], "store/z").unlink()
    machine.move("verify", work)
    assert "too large" in machine.cli("work", "apply", work["id"], code=1).stderr
    machine.move("apply", work, "--force")


def test_what_worktrees_share_is_kept_from_the_agent_and_a_change_is_reported(machine):
    project(machine, files={"file": "old\n"})
    sh(machine, "git branch other; echo mine > file; git stash -q")
    stash = machine.git("rev-parse", "stash")
    tries = ["git stash pop", "git config user.email bot@example.invalid", "git switch other"]
    machine.script([*({"run": each} for each in tries), {"run": "git switch -c own"}])
    assert not machine.work("--wait")["changed"] and machine.inbox_kinds() == ["ready_for_review"]
    assert [row["verdict"] for row in machine.json("audit")] == ["allow"] + ["deny"] * 3

    hook = "touch $(git rev-parse --git-common-dir)/hooks/pre-push"
    machine.does("; ".join([*tries, "git commit -qam theirs", hook]))
    [item] = [each for each in machine.json("inbox") if each["kind"] == "git_changed"]
    assert all(
        text in item["detail"] for text in ("user.email", "pre-push", "other moved", stash[:12])
    )
    sh(
        machine,
        f"git reflog expire --expire=now --all; git gc -q --prune=now; git stash store {stash}",
    )


def test_a_hook_that_setup_links_into_the_worktree_is_turned_back_or_reported(machine):
    machine.write("hook", "#!/bin/sh\n").chmod(0o755)
    link = 'ln -sf "$PWD/hook" "$(git rev-parse --git-path hooks)/{}"'.format
    setup = f"{link('pre-commit')}; {link('pre-push')}"
    machine.project(workspace={"setup": setup}, policy={"auto_allow": ["Bash"]})
    sh(machine, link("pre-commit"))
    machine.does("true")
    assert (machine.repo / ".git/hooks/pre-commit").resolve() == machine.repo / "hook"
    [item] = [each for each in machine.json("inbox") if each["kind"] == "git_changed"]
    assert item["detail"].split("\n")[1:] == ["the hook pre-push changed"]


REFUSED = """stash, stash drop, config core.hooksPath x, remote set-url origin x, checkout main,
checkout -B main, switch -C main, switch --ignore-other-worktrees main, branch -D main,
branch -f main HEAD, branch -m own main, update-ref refs/heads/main HEAD,
symbolic-ref HEAD refs/heads/main, push . HEAD:main, fetch . own:main, rebase own main, tag -d main,
gc --prune=now, reflog expire --all, worktree add -f x main, worktree remove x""".split(",")
LET_THROUGH = """commit -m main, merge main, rebase main, checkout main -- file, checkout -- main,
checkout --detach main, checkout -b own main, switch -c own main, branch own main, checkout file,
reset --hard main, fetch origin main, config --file x a.b c, tag new main""".split(",")


@pytest.mark.parametrize("line", REFUSED + LET_THROUGH)
def test_which_commands_change_what_is_shared(line):
    why = shared_change(line.split(), lambda name: name.removeprefix("refs/heads/") == "main")
    assert bool(why) == (line in REFUSED)


@pytest.mark.wide
def test_the_base_is_checked_and_one_that_is_behind_is_mentioned(machine):
    project(machine)
    sh(
        machine,
        "git switch -qc up; git commit -qm a --allow-empty; git switch -q -; git branch -qu up",
    )
    machine.script([])
    assert "1 commit behind" in machine.cli("work", "start", "x", "--agent=script", "--wait").stderr
    machine.configure(project={"base_branch": "absent"})
    assert "no branch 'absent'" in machine.json("check", code=1)["errors"][0]["message"]
