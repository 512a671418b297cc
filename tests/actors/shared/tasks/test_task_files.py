"""From a checklist to a plan, and back to its ticked box."""

import pytest

from devplane.actors.shared.tasks import finding, ordering
from devplane.actors.shared.tasks.ordering import Checklist
from devplane.actors.shared.tasks.reading import read
from devplane.schemas.errors import UserError

PLAIN = """\
---
title: mine
---
# Today
- [x] Done
- [ ] First
  that goes on
  - [ ] a step
  - a note

<!--
- [ ] In a comment
-->
%%
- [ ] In Obsidian's
%%
1. A group
   * [ ] Second (depends on T2, and T1)
```
- [ ] In a block
```
## Later
- [-] Dropped
- [link](to) is no box
+ [ ] Third [depends on T2-T3] (after lunch)
"""
SPEC_KIT = """\
## Phase 1: Setup
- [ ] T001 Lay out
- [ ] T002 [P] Lint
- [ ] T003 [P] [US1] Format
### Tests
- [X] T004 [P] Done
- [ ] **T005** [P] Test
## Phase 2
- [ ] T006a [P] Model (depends on T001)
## Done when
- [ ] It works
"""
KIRO = """\
## 1. Back
- [ ] 1. Heading
- [x] 1.1 Done
- [ ]* 1.2 Optional
## 2. Front
- [ ] 2. Page
  - [ ] 2.1 Form
- [ ] 3. Check
  - _Depends on: 2.1_
"""


def checklist(text, path="tasks.md"):
    return Checklist(*read(text, path), path)


def plan(text, by_section=False, order=""):
    pieces = checklist(text).pieces(by_section, order)
    return " ".join(each.id + "".join(f"<{n}" for n in each.after) for each in pieces)


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        (PLAIN, {}, "T2 T3<T2 T4<T2<T3"),
        (PLAIN.replace("\n", "\r\n"), {}, "T2 T3<T2 T4<T2<T3"),
        (PLAIN, {"by_section": True}, "S1 S2<S1"),
        (SPEC_KIT, {}, "T001 T002<T001 T003<T001 T005<T002<T003 T006a<T001<T005"),
        (SPEC_KIT, {"order": "parallel"}, "T001 T002 T003 T005 T006a<T001"),
        (KIRO, {}, "1.2 2<1.2 3<2"),
        (KIRO, {"order": "parallel"}, "1.2 2 3<2"),
        (KIRO, {"by_section": True}, "1 2<1"),
        ("- [ ] a (depends on T3)\n- [ ] b\n- [ ] c\n", {"order": "serial"}, "T2 T3<T2 T1<T3"),
        ("- [ ] T2: own\n- [ ] 404 page\n", {}, "T2 L2"),
    ],
    ids=lambda _: "",
)
def test_the_order_is_the_formats_own(text, options, expected):
    assert plan(text, **options) == expected


def test_a_task_has_what_is_nested_under_it():
    first, second, third = checklist(PLAIN).pieces(False, "")
    assert (first.title, first.details) == ("First that goes on", "- [ ] a step\n- a note")
    assert (second.title, third.title) == ("Second", "Third (after lunch)")
    assert (third.items[0].line, third.items[0].headings) == (25, ["Today", "Later"])


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("- [ ] a\n- [ ] b (depends on T7)\n", "tasks.md:2: T2 depends on T7, and no task"),
        ("- [ ] T1 a\n- [x] T001 b\n", "tasks.md:2: the id T001 is on line 1 too"),
        ("- [ ] a\n- [ ] b (depends on T2)\n", "tasks.md:2: these wait for each other: T2 → T2"),
        ("- [ ] 1. a (depends on 2)\n- [ ] 2. b\n", "these wait for each other"),
    ],
)
def test_a_plan_that_cannot_work_is_refused_with_its_line(text, said):
    with pytest.raises(UserError, match=said):
        plan(text)


@pytest.mark.parametrize(
    ("text", "only", "expected"),
    [
        (SPEC_KIT, "T1,t006a", [("T001", []), ("T006a", ["T001"])]),
        (SPEC_KIT, "3-5", [("T003", []), ("T005", ["T003"])]),
        (KIRO, "1 3", [("1.2", []), ("3", ["1.2"])]),
    ],
    ids=lambda _: "",
)
def test_only_keeps_the_order_through_what_it_leaves_out(text, only, expected):
    pieces, ids = checklist(text).pieces(False, ""), [each.id for each in checklist(text).items]
    kept = ordering.without(pieces, ordering.choose(pieces, ids, [only]))
    assert [(each.id, each.after) for each in kept] == expected
    with pytest.raises(UserError, match="no task has the id T99"):
        ordering.choose(pieces, ids, ["T99"])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
def test_a_tick_changes_one_byte_even_after_the_file_is_edited(encoding):
    box = read("- [ ] Same é\n- [ ] Same é\n", "t.md")[0][1].box
    text = "`[ ]`\r\n* [ ] New\r\n* [x] Same é\r\n*  [ ] same  é \r\n  - [ ] inner"
    after = finding.ticked(before := text.encode(encoding), "t.md", [box])
    assert sum(a != b for a, b in zip(before, after, strict=True)) == 1
    assert after == text.replace("*  [ ]", "*  [x]").encode(encoding)


def test_a_reworded_task_is_the_same_task_and_a_numbered_one_is_not():
    old = [each.box for each in read("- [ ] Fix the pasrer\n- [ ] Add test 1\n", "t.md")[0]]
    new = read("- [ ] Add test 2\n- [ ] Fix the parser\n", "t.md")[0]
    assert [(box, item.line) for box, item in finding.locate(old, new, old).items()] == [
        (old[0], 2)
    ]


TWINS = "# A\n- [ ] Run the tests\n# B\n- [ ] Run the tests\n"


@pytest.mark.parametrize(
    ("old", "new", "line"),
    [
        (TWINS, "# B\n- [ ] Run the tests\n", None),
        (TWINS, f"# New\n- [ ] Run the tests\n{TWINS}", 4),
        (TWINS, "# B\n- [ ] Run the tests\n# A\n- [ ] Run the tests\n", 4),
        (TWINS, TWINS.replace("# A", "# Renamed"), 2),
        ("- [ ] Test\n  - a\n- [ ] Test\n  - b\n", "- [ ] Test\n  - b\n", None),
        ("# A\n- [ ] Alone\n", "# B\n- [ ] Other\n- [ ] Alone\n  - more\n", 3),
        ("- [ ] Fix pasrer\n", "- [ ] Fix the `parser`.\n", 1),
        ("- [ ] T1 Add the login page\n", "- [ ] T1 Add the logout page\n", None),
        ("- [ ] T1 Add tests\n", "- [ ] T1 Add tests, and docs\n", None),
        ("- [ ] Use a < b\n", "- [ ] Use a > b\n", None),
    ],
    ids=lambda _: "",
)
def test_no_other_task_is_taken_for_the_one_that_was_done(old, new, line):
    after = finding.ticked(new.encode(), "t.md", [read(old, "t.md")[0][0].box]).decode()
    ticks = [at for at, each in enumerate(after.split("\n"), 1) if "[x]" in each]
    assert ticks == ([line] if line else []) and after.replace("[x]", "[ ]") == new


def test_a_task_that_reads_much_like_one_under_way_is_another():
    text = "- [ ] Create the {} model, with its fields and its migration\n"
    old = [read(text.format("user"), "t.md")[0][0].box]
    assert not finding.locate(old, read(text.format("post"), "t.md")[0], old)
    assert finding.locate(old, read(text.format("new user"), "t.md")[0], old)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_an_agents_ticks_are_undone_and_yours_are_not(encoding):
    old = "- [x] Test\r\n- [ ] Test\r\n- [ ] Other\r\n"
    new = old.replace("[ ]", "[x]").replace("Other", "**Other**")
    undone = finding.unticked(old.encode(encoding), new.encode(encoding), "t.md")
    assert undone == old.replace("Other", "**Other**").encode(encoding)
