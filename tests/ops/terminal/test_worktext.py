"""What the terminal says of a piece of work names it plainly, and says each thing once."""

import pytest
from msgspec.structs import replace

from devplane.ops.terminal import runtext, worktext
from devplane.ops.terminal.follow import Follower
from devplane.schemas.records import Note
from devplane.schemas.work.budget import Usage
from devplane.schemas.work.checks import Hold, Holding
from devplane.schemas.work.state import Resting
from devplane.schemas.work.talk import Conversation
from support.records import FAILED, READY, task

VIEW = {"stale": False, "verified": False, "spec": None, "rivals": [], "plan": None}


def test_the_progress_and_end_of_a_run_name_each_task(capsys):
    follower = Follower(None, None, err=False, prompts=False, until="over")
    follower.works = {"w-1": task(1, FAILED), "w-2": task(2, READY, run=None)}
    follower.after = dict.fromkeys(follower.works, 0)
    for each in follower.works:
        follower._show(each, Note("review", "it passed"))
    runtext.show_end("r-1", [task(1, FAILED)], wait=True, as_json=False)
    said = capsys.readouterr().out
    assert "review  T1 w-1: it passed" in said and "review  w-2: it passed" in said
    assert "T1 w-1: devplane work show w-1" in said


def test_a_summary_gives_a_hold_once(capsys):
    holding = Holding("tree", [Hold("test_gone", "test_a is gone")])
    work = task(1, Resting("human", "held", "held: test_a is gone"))
    worktext.show_summary(work.with_checks(holding=holding), VIEW)
    assert capsys.readouterr().out.count("test_a is gone") == 1
    worktext.show_summary(task(1, FAILED), VIEW)
    assert FAILED.reason in capsys.readouterr().out


@pytest.mark.parametrize(
    ("turns", "bound", "said"), [(1, 0, "1 turn,"), (2, 0, "2 turns,"), (1, 5, "1 of 5 turns,")]
)
def test_turns_are_counted_in_good_english(turns, bound, said, capsys):
    work = task(1, READY)
    terms = replace(work.terms, bounds=replace(work.terms.bounds, max_turns=bound))
    talk = replace(work.talk, conversations=[Conversation("a", "1", Usage(turns))])
    worktext.show_summary(replace(work, terms=terms, talk=talk), VIEW)
    assert said in capsys.readouterr().out
