"""`devplane run`."""

import sys
from pathlib import Path
from typing import Any

import click

from devplane.actors.shared.runs import planning
from devplane.actors.shared.runs.assigning import DEFAULT_JOBS
from devplane.actors.shared.tasks.ordering import Order
from devplane.ops import home, output
from devplane.ops.commands.options import implied, work_options
from devplane.ops.control.current import settle_interrupted
from devplane.ops.runs import launching, showing
from devplane.ops.terminal import runtext, times
from devplane.ops.terminal.cautions import tell_cautions


@click.command()
@click.argument(
    "file", type=click.Path(dir_okay=False, path_type=Path), help="A Markdown checklist."
)
@click.option(
    "--dry-run", is_flag=True, help="Print the pieces and their order, and start nothing."
)
@click.option(
    "--by",
    type=click.Choice(["task", "section"]),
    default="task",
    show_default=True,
    help="Make one piece of work for each box, or for each heading.",
)
@click.option("--only", multiple=True, metavar="IDS", help="Ids or ranges, such as T2,T5-T8.")
@click.option("--parallel", is_flag=True, help="Keep only the order that `depends on` gives.")
@click.option("--serial", is_flag=True, help="One after another, whatever the format.")
@click.option(
    "--jobs",
    type=click.IntRange(min=1),
    default=DEFAULT_JOBS,
    show_default=True,
    metavar="NUMBER",
    help="The most pieces that run at once.",
)
@click.option(
    "--budget-usd",
    type=click.FloatRange(min=0, min_open=True, max=1e9),
    metavar="DOLLARS",
    help="Stop the agents once the whole run has cost this much.",
)
@click.option(
    "--until", callback=times.deadline, metavar="TIME", help="Stop the agents then: 07:00, or 8h."
)
@click.option("--cancel", is_flag=True, help="Stop whatever of this file is under way.")
@work_options
@click.option("--wait", is_flag=True, help="Follow it to its end. Exits 1 unless all end well.")
@output.json_option
def run(file: Path, dry_run: bool, cancel: bool, wait: bool, as_json: bool, **options: Any) -> None:
    """Make a piece of work of each open task in a file, in the order that its format means.

    Run it again, also after editing it, to start what is neither landed nor under way.
    """
    parallel, serial = options.pop("parallel"), options.pop("serial")
    if (parallel and serial) or (cancel and dry_run):
        both = "--parallel or --serial" if parallel and serial else "--cancel or --dry-run"
        raise click.UsageError(f"give {both}, and not both")
    tasks = planning.TaskFile(file, Path.cwd(), home.layout())
    if cancel:
        return runtext.show_cancelled(launching.cancel(tasks), as_json)
    if not dry_run:
        settle_interrupted(home.layout())
    order: Order = "parallel" if parallel else "serial" if serial else ""
    plan = planning.plan(tasks, options.pop("by") == "section", order, list(options.pop("only")))
    if dry_run:
        return showing.show_plan(plan, as_json)
    showing.show_left_out(plan, as_json)
    run_id, items = launching.launch(plan, implied(options))
    showing.show_start(plan, items, wait, as_json)
    earlier = {each.id for works in plan.under_way.values() for each in works}
    if fresh := [each for each in items if each.id not in earlier]:
        tell_cautions(fresh[0], bool(options["base"]), planning.cautions(plan, fresh))
    if wait and items:
        items = runtext.follow_run(home.layout(), items, as_json)
    runtext.show_end(run_id, items, wait, as_json, options["land"])
    sys.exit(int(wait and not runtext.has_ended_well(items, options["land"])))
