"""`devplane conformance`."""

import json
import secrets
import sys
from collections import Counter
from pathlib import Path

import click
from msgspec import to_builtins
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from devplane.actors.shared.projects.repository import (
    find_checkout,
    load_config,
    load_machine_policy,
)
from devplane.ops import home, output
from devplane.ops.conformance import compare, rulesets
from devplane.ops.conformance.generate import Generator, Lists
from devplane.ops.conformance.seal import Seal

MEANINGS = {
    compare.WIDENED: "Devplane grants what Claude Code would not",
    compare.MISSED: "Claude Code stops it and Devplane does not",
    compare.NEEDLESS: "Devplane stops it with no prohibition",
    compare.UNANSWERED: "Claude Code gave no verdict",
    compare.GRANT_LOST: "Claude Code grants it, and Devplane leaves it to a prompt",
    compare.STRICTER: "Devplane's prohibitions go further, by design",
}


def own_rules() -> Lists:
    checkout, tables = find_checkout(Path.cwd()), [load_machine_policy(home.layout())]
    tables += [load_config(checkout.owner).policy] if checkout else []
    return {
        name: [rule for table in tables for rule in table.by_verdict()[name]]
        for name in compare.NO_RULES
    }


@click.command()
@click.option(
    "--calls",
    type=click.IntRange(1, 100_000),
    metavar="N",
    help="How many calls, if not 400 or 3 for each rule.",
)
@click.option("--seed", type=int, metavar="N", help="Repeat an earlier run's calls.")
@click.option("--builtin", is_flag=True, help="Use the built-in rule sets instead of yours.")
@click.option(
    "--claude", metavar="PATH", help="The Claude Code program, if not the one on the PATH."
)
@output.json_option
def conformance(
    calls: int | None, seed: int | None, builtin: bool, claude: str | None, as_json: bool
) -> None:
    """Put generated calls to your rules and to the installed Claude Code, and compare.

    Claude Code runs in bubblewrap with a scripted model: no account, no cost and no network.
    Exits 1 if Devplane is wider, misses a prohibition or stops needlessly.
    """
    seal, rules = Seal(claude), {} if builtin else own_rules()
    generator = Generator(rules, "")
    rule_sets = [rules] if generator.rules else rulesets.CORPUS
    count = calls or max(400, 3 * len(generator.rules))
    seed = secrets.randbelow(10**6) if seed is None else seed
    source = "your rules" if generator.rules else "the built-in rule sets"
    output.say(
        f"Putting {output.count(count, 'call')} for {source} to Claude Code {seal.version} "
        f"(--seed {seed})",
        err=True,
    )
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True) as progress:
        task = progress.add_task("measuring", total=count)
        results = compare.run(
            seal, rule_sets, count, seed, lambda done: progress.advance(task, done)
        )
    counts = Counter(result.kind for result in results)
    ok = not any(counts[kind] for kind in compare.FAULTS)
    if as_json:
        output.emit(
            {
                "ok": ok,
                "claude_version": seal.version,
                "seed": seed,
                "calls": len(results),
                "counts": {
                    kind: counts[kind] for kind in (compare.AGREED, compare.GRANT_KEPT, *MEANINGS)
                },
                "disagreements": [to_builtins(each) for each in results if each.kind in MEANINGS],
                "unmeasured_rules": generator.unmeasured,
            }
        )
    else:
        _show(results, generator.unmeasured)
        totals = ", ".join(f"{number:,} {kind}" for kind, number in counts.most_common())
        output.say(
            f"\n{output.count(len(results), 'call')}: {totals}.",
            ("No fault.", "good") if ok else ("Faults found.", "bad"),
        )
    sys.exit(0 if ok else 1)


def _show(results: list[compare.Result], unmeasured: list[str]) -> None:
    for kind, meaning in reversed(MEANINGS.items()):  # faults last, where the eye lands
        rows: list[list[output.Cell]] = [
            [
                f"{each.vendor}/{each.ours}",
                each.rule or "-",
                each.tool,
                each.input.get("command") or json.dumps(each.input),
            ]
            for each in results
            if each.kind == kind
        ]
        if rows:
            output.heading(f"{kind.capitalize()}: {meaning}")
            output.table(
                rows,
                ["theirs/ours", "rule", "tool", "call"],
                indent="  ",
                clip=kind not in compare.FAULTS,
            )
    if unmeasured:
        output.heading("Unmeasured: Claude Code does not offer these tools in a sealed run")
        output.say(" ", ", ".join(unmeasured))
