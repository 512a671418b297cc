"""The queue's rules, against a model of git, under any order of results, commits and crashes."""

import json
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec import convert, to_builtins

from devplane.actors.work.landing import advance as on
from devplane.actors.work.landing import plan
from devplane.actors.work.landing.steps import Build, Check, Reject
from devplane.schemas.queue import Entry, Merge, Move, Queue
from support.selection import examples


class World:
    """A tree is a set of changes, spelled in order. A piece's id is its one change."""

    def __init__(self, is_red, clashes=(), named=lambda inside: []):
        self.is_red, self.clashes, self.named = is_red, clashes, named
        self.trees, self.tip = {"start": ""}, "start"
        self.queue, self.entries = Queue("q", "/r", "main"), {}
        self.results, self.landed, self.rejected = [], [], {}
        self.proven, self.by_person = set(), set()

    def learn(self, event):
        self.queue = on.advance(self.queue, event)

    def commit(self, onto, change):
        self.trees[name := f"c{len(self.trees)}"] = " ".join(sorted({*self.holds(onto), change}))
        return name

    def holds(self, commit):
        return set(self.trees[commit].split())

    def join(self, name, **options):
        """Its own gate passed on the base as it is, if it could."""
        tree = self.trees[self.commit(self.tip, name)]
        proof = "" if self.is_red(set(tree.split())) else tree
        self.proven.add(proof or None)
        options = {"proven_tree": proof, "proven_in": "env"} | options
        self.entries[name] = Entry(name, name, options.pop("judge", "j"), [name], **options)

    def person_commits(self, change):
        self.tip = self.commit(self.tip, change)
        self.by_person.add(change)

    def look(self):
        self.learn(on.Looked(self.tip, self.trees[self.tip], "env", [*self.entries.values()]))

    def build(self, step):
        merges, onto = {}, step.onto
        for entry in step.entries:
            key = f"{onto} {entry.commit}"
            if any({entry.id, other} in self.clashes for other in self.holds(onto)):
                merges[key] = Merge(conflicts=["file"])
            else:
                onto = self.commit(onto, entry.id)
                merges[key] = Merge(onto, self.trees[onto])
        self.learn(on.Built(merges))

    def check(self, step, flakes=False):
        assert self.trees[step.commit] == step.tree
        is_green = not self.is_red(self.holds(step.commit)) and not flakes
        self.results.append((step.like.judge, step.tree, is_green))
        inside = [car.entry.id for car in step.cars]
        self.learn(on.Checked(step, is_green, named=[] if is_green else self.named(inside)))

    def swap(self, move):
        if self.tip == move.old:
            tree, judge = self.trees[move.new], move.cars[-1].entry.judge
            has_passed = tree in self.proven or (judge, tree, True) in self.results
            assert has_passed or move.cars[0].entry.is_forced, "it moved to an unchecked tree"
            assert self.holds(move.new) == self.holds(self.tip) | {c.entry.id for c in move.cars}
            self.tip = move.new

    def settle(self, move):
        if all(car.entry.id in self.holds(self.tip) for car in move.cars):
            for car in move.cars:
                self.landed += [car.entry.id] * bool(self.entries.pop(car.entry.id, None))
        self.learn(on.Settled())

    def reject(self, step):
        entry, base = step.entry, self.holds(self.queue.tip)
        if step.cause == "conflict":
            assert any({entry.id, other} in self.clashes for other in base)
        else:
            alone = " ".join(sorted({*base, entry.id}))
            assert self.results.count((entry.judge, alone, False)) >= 2, "blamed on one try"
        if step.cause == "red" or (step.cause == "conflict" and not entry.is_urgent):
            assert not self.is_red(base), "blamed for a red base"
        self.rejected[entry.id] = step.cause
        self.entries.pop(entry.id, None)

    def do(self, step, flakes=False, meanwhile=lambda: False):
        """`meanwhile` returns whether the process died."""
        match step:
            case Move() if self.queue.moving:
                self.settle(step)
            case Move():
                self.learn(step)
                if not meanwhile():
                    self.swap(step)
                    if not meanwhile():
                        self.settle(step)
            case _ if meanwhile():
                pass
            case Build():
                self.build(step)
            case Check():
                self.check(step, flakes)
            case Reject():
                self.reject(step)

    def drain(self):
        for _ in range(500):
            if not self.queue.moving:
                self.look()
            if not (step := plan.next_step(self.queue)):
                return
            self.do(step)
        pytest.fail("the queue never came to rest")


PIECES = [f"p{n}" for n in range(7)]
CHANGES = st.sampled_from([*PIECES, "h0", "h1", "h2"])
PAIRS = st.lists(st.sets(CHANGES, min_size=2, max_size=2), max_size=3)
# Each is red when a tree has all of the first set and none of the second.
FAULTS = st.lists(
    st.tuples(st.sets(CHANGES, min_size=1, max_size=2), st.sets(CHANGES, max_size=1)), max_size=3
)


@given(FAULTS, PAIRS, st.randoms(use_true_random=False))
@settings(max_examples=examples(2500), deadline=None)
def test_the_base_moves_only_to_a_tree_that_passed_whatever_happens(faults, clashes, random):
    def is_red(tree):
        return any(cause <= tree and not cure & tree for cause, cure in faults)

    world = World(is_red, clashes, lambda inside: [e for e in inside if random.random() < 0.3])
    waiting, edits, asked, withdrawn = list(PIECES), ["h0", "h1", "h2"], set(), set()

    def meanwhile():
        roll = random.random()
        if roll > 0.9 and edits:
            world.person_commits(edits.pop())
        if is_dead := 0.8 < roll < 0.93:
            world.queue = convert(json.loads(json.dumps(to_builtins(world.queue))), Queue)
        return is_dead

    for _ in range(60):
        while waiting and random.random() < 0.4:
            asked.add(name := waiting.pop())
            is_urgent = random.random() > 0.85
            is_forced = is_urgent and random.random() > 0.7
            judge = random.choice("jjjjk")
            world.join(name, judge=judge, is_urgent=is_urgent, is_forced=is_forced)
        if not world.queue.moving:
            if world.entries and random.random() > 0.97:
                withdrawn.add(world.entries.pop(random.choice([*world.entries])).id)
            world.look()
        assert [line.id for line in world.queue.lines] == [e.id for e in world.queue.entries]
        if step := plan.next_step(world.queue):
            world.do(step, flakes=random.random() > 0.9, meanwhile=meanwhile)
    world.drain()

    on_base = world.holds(world.tip)
    assert on_base == world.by_person | set(world.landed)
    assert len(world.landed) == len(set(world.landed))
    assert asked == {*world.landed, *world.rejected, *withdrawn, *world.entries}
    assert {line.state for line in world.queue.lines} <= {"paused"}  # none waits unexplained
    for (judge, tree), runs in Counter(each[:2] for each in world.results).items():
        first = next(each for each in world.results if each[:2] == (judge, tree))
        assert runs == 1 or (runs == 2 and not first[2]), "a tree was checked again for nothing"


def twenty(is_red, named=lambda inside: []):
    world = World(is_red, named=named)
    for number in range(20):
        world.join(f"p{number:02}")
    world.person_commits("h")
    return world


def test_twenty_good_pieces_take_one_run():
    (world := twenty(lambda tree: False)).drain()
    assert (len(world.landed), len(world.results)) == (20, 1)


@pytest.mark.parametrize("bad", [f"p{n:02}" for n in range(20)])
def test_one_bad_piece_among_twenty_takes_few_runs_and_fewer_if_the_failure_names_it(bad):
    hints = {8: lambda _: [], 4: lambda _: [bad], 9: lambda inside: inside[-1:]}
    for most, named in hints.items():
        (world := twenty(lambda tree: {bad, "h"} <= tree, named)).drain()
        assert (len(world.landed), world.rejected) == (19, {bad: "red"})
        assert len(world.results) <= most


def test_a_red_base_blames_nobody_and_lets_its_cure_through_even_beside_a_bad_piece():
    world = twenty(lambda tree: ("h" in tree and "cure" not in tree) or {"p03", "h"} <= tree)
    world.drain()
    assert {line.state for line in world.queue.lines} == {"paused"}
    assert not world.landed and not world.rejected
    world.join("cure", proven_tree="")
    world.drain()
    assert (world.landed[0], len(world.landed), world.rejected) == ("cure", 20, {"p03": "red"})


def test_pieces_that_all_conflict_are_repaired_one_at_a_time():
    queue = Queue("q", "/r", "main")
    entries = [Entry(name, name, "j", ["log"], "base", "env") for name in "ab"]
    queue = on.advance(queue, on.Looked("tip", "base", "env", entries, {"other": ["log"]}))
    clash = Merge(conflicts=["log"])
    queue = on.advance(queue, on.Built({"tip a": clash, "tip b": clash}))
    assert plan.next_step(queue) is None and "once other has landed" in queue.lines[0].reason
    queue = on.advance(queue, on.Looked("tip", "base", "env", entries))
    assert plan.next_step(queue) == Reject(entries[0], "conflict", ["log"])


def test_a_merge_with_a_tick_is_made_anew_once_the_task_file_is_edited():
    (world := World(lambda tree: False)).join("a", ticks=True)
    world.look()
    world.build(plan.next_step(world.queue))
    world.look()
    assert isinstance(plan.next_step(world.queue), Move)
    world.join("a", ticks=False)
    world.look()
    assert plan.next_step(world.queue) == Build(world.tip, [world.entries["a"]])


def test_a_base_that_passed_in_another_environment_is_checked_before_anybody_is_blamed():
    world = World(lambda tree: False)
    world.join("a", proven_in="a shell that is gone")
    world.drain()
    world.is_red = lambda tree: True
    world.join("b")
    world.drain()
    assert not world.rejected and [line.state for line in world.queue.lines] == ["paused"]
