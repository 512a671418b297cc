"""Reviewing a 5,000-line diff on the board, as one file and as fifty.

    .venv/bin/python tests/benchmarks/review.py [--rounds N]

A time runs from the key press until the frame after its result is in the document. Beside it is
the processor time of the page's main thread, which a busy machine disturbs far less.
"""

import argparse
import statistics
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from benchmarks.board import TIMED

from support.browser import Board, chromium
from support.machine import Machine

LINES, FILES, FRAMES = 5_000, 50, 150
SCROLLED = """async (frames) => {
    const pane = document.querySelector(".changes"), started = performance.now();
    for (let frame = 0; frame < frames; frame++) {
        pane.scrollBy(0, 300);
        await new Promise(requestAnimationFrame);
    }
    return performance.now() - started;
}"""
COLOURED = ".line .syntax-constant"


def module(lines, factor):
    return "".join(f"value_{n} = compute(inputs[{n}], factor={factor})\n" for n in range(lines))


def make_work(machine):
    shapes = {"one file": ["large.py"], "fifty files": [f"part_{n}.py" for n in range(FILES)]}
    for name, paths in shapes.items():
        lines = LINES // 2 // len(paths)
        for path in paths:
            machine.write(path, module(lines, 1))
        machine.script([{"write": path, "text": module(lines, 2)} for path in paths], name=name[:3])
    machine.project(gates={"check": ["true"]})
    return {name: machine.work("--accept-edits", "--wait", agent=name[:3]) for name in shapes}


def one_round(board, work, is_folded):
    """Each step's name, time and processor time."""
    board.page.evaluate(
        "(id) => { localStorage.clear(); location.hash = `#/work/${id}/gates` }", work["id"]
    )
    board.page.reload()
    board.sees(".gates", "check")
    profiler = board.context.new_cdp_session(board.page)
    profiler.send("Performance.enable", {"timeDomain": "threadTicks"})

    def busy():
        metrics = profiler.send("Performance.getMetrics")["metrics"]
        return next(each["value"] for each in metrics if each["name"] == "TaskDuration") * 1000

    def step(name, script, argument, repeats=1):
        before, took = busy(), board.page.evaluate(script, argument)
        return name, took / repeats, (busy() - before) / repeats

    def keys(name, pressed, selector):
        return step(name, TIMED, [pressed, selector])

    yield keys("Open it", ["1"], ".file" if is_folded else COLOURED)
    if is_folded:
        yield keys("Unfold it", ["o"], COLOURED)
    assert board.page.evaluate("document.querySelectorAll('[data-line]').length") == LINES
    yield keys("Next line", ["j"], ".is-selected")
    yield keys("Begin a comment", ["c"], ".comment textarea")
    yield keys("Type a letter", [{"into": ".comment textarea", "typed": "x"}], ".quote")
    yield step("A frame while scrolling", SCROLLED, FRAMES, FRAMES)
    yield keys("Side by side", ["d"], f".pair {COLOURED}")
    profiler.detach()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    rounds = parser.parse_args().rounds
    with tempfile.TemporaryDirectory() as top, chromium() as browser:
        machine = Machine(Path(top))
        machine.is_warm = False
        try:
            pieces = make_work(machine)
            board = Board(browser).open(machine.json("open")["url"])
            for shape, work in pieces.items():
                print(f"{LINES:,} lines in {shape}")
                times = defaultdict(list)
                for _ in range(rounds):
                    for name, *figures in one_round(board, work, shape == "one file"):
                        times[name].append(figures)
                for name, each in times.items():
                    took, busy = map(statistics.median, zip(*each, strict=True))
                    print(f"  {name:<28}{took:7.0f} ms, with {busy:.0f} ms of the processor")
        finally:
            machine.cli("stop")


if __name__ == "__main__":
    main()
