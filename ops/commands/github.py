"""`devplane issues` and `devplane prs`."""

import os
import sys
from typing import Any

import click
from msgspec import to_builtins

from devplane.actors.shared.projects.github_optin import opted_in
from devplane.actors.shared.records.database import reading
from devplane.actors.shared.views.work import pull_view
from devplane.ops import home, output
from devplane.ops.control import client
from devplane.ops.control.gathering import gather
from devplane.schemas.messages import ListIssues, ListPulls
from devplane.schemas.work.record import Work

CHECK_TONES = {"passed": "good", "failed": "bad", "pending": "warn"}
REVIEW_TONES = {"approved": "good", "changes_requested": "bad"}

limit_option = click.option(
    "--limit",
    "-n",
    type=click.IntRange(1, 10_000),
    default=1_000,
    show_default=True,
    help="The most to list for each project.",
    metavar="N",
)


def _open_work() -> list[Work]:
    with reading(home.layout().database) as reader:
        return reader.work("NOT removed AND phase != 'cancelled'")[::-1]


def _review(pull: dict[str, Any]) -> str:
    names = [name for name, verdict in pull["reviewers"].items() if verdict == pull["review"]]
    more = f" and {len(names) - 2} more" * (len(names) > 2)
    return str(pull["review"]).replace("_", " ") + f" by {', '.join(names[:2])}{more}" * bool(names)


def _finish(
    views: list[dict[str, Any]], rows: list[list[output.Cell]], header: str, as_json: bool
) -> None:
    if as_json:
        output.emit(views)
    elif rows:
        output.table(rows, ["project", "#", *header.split()], clip=True)
    elif opted_in(home.layout()):
        output.say("None is open.")


@click.command()
@click.option("--ready", is_flag=True, help="Only those with the project's ready_label.")
@limit_option
@output.json_option
def issues(ready: bool, limit: int, as_json: bool) -> None:
    """List the open issues of each project that has opted in, those offered as work first."""
    environment, tables = client.shell_environment(), opted_in(home.layout())
    found, failed = gather(
        lambda owner, table: ListIssues(
            owner, limit, (table.ready_label or "") * ready, environment
        ),
        limit,
    )
    taken = {(each.repository, each.issue.number): each.id for each in _open_work() if each.issue}
    views: list[dict[str, Any]] = [
        {key: value for key, value in to_builtins(issue).items() if key != "body"}
        | {"project": project, "work_id": taken.get((project, issue.number))}
        | {
            "ready": (tables[project].ready_label or "").casefold()
            in map(str.casefold, issue.labels)
        }
        for project, listed in found.items()
        for issue in listed
    ]
    views = sorted(
        (each for each in views if each["ready"] or not ready), key=lambda each: not each["ready"]
    )
    rows: list[list[output.Cell]] = [
        [
            os.path.basename(each["project"]),
            str(each["number"]),
            each["work_id"] or ("ready" * each["ready"], "good"),
            each["title"],
        ]
        for each in views
    ]
    _finish(views, rows, "work title", as_json)
    if rows and not as_json:
        output.say(("In its repository: devplane work start --issue NUMBER", "quiet"))
    sys.exit(int(failed))


@click.command()
@limit_option
@output.json_option
def prs(limit: int, as_json: bool) -> None:
    """List the open pull requests of each project that has opted in, Devplane's own first."""
    environment = client.shell_environment()
    found, failed = gather(lambda owner, _: ListPulls(owner, limit, environment), limit)
    ours = {(each.repository, each.pull.number): each.id for each in _open_work() if each.pull}
    views: list[dict[str, Any]] = [
        pull_view(pull) | {"project": project, "work_id": ours.get((project, pull.number))}
        for project, listed in found.items()
        for pull in listed
    ]
    views.sort(key=lambda each: not each["work_id"])
    rows: list[list[output.Cell]] = [
        [
            os.path.basename(each["project"]),
            str(each["number"]),
            each["work_id"] or "",
            (each["checks"], CHECK_TONES.get(each["checks"], "quiet")),
            (_review(each), REVIEW_TONES.get(each["review"], "quiet")),
            "(draft) " * each["draft"] + each["title"],
        ]
        for each in views
    ]
    _finish(views, rows, "work checks review title", as_json)
    sys.exit(int(failed))
