"""`work resume --all`."""

import secrets
import sys

from devplane.actors.shared.records.database import reading
from devplane.actors.shared.views.work import work_view
from devplane.ops import home, output
from devplane.ops.control import client
from devplane.ops.terminal import standing, worktext
from devplane.ops.terminal.follow import follow_all
from devplane.schemas.messages import ResumeAll


def resume_all(force: bool, wait: bool, as_json: bool) -> None:
    layout = home.prepared()
    request = ResumeAll(secrets.token_hex(8), client.shell_environment(), force)
    resumed = client.ask(layout, request)
    items = resumed.work
    for problem in resumed.problems:
        output.error(problem)
    if wait and items:
        with reading(layout.database) as reader:
            before = reader.last_sequence()
        items = follow_all(layout, [each.id for each in items], as_json, before, "landed")
    if as_json:
        output.emit([work_view(each, layout) for each in items])
    elif items:
        rows: list[list[output.Cell]] = [[w.id, standing.phase(w), w.title[:200]] for w in items]
        output.table(rows, ["id", "phase", "title"], clip=True)
    elif not resumed.problems:
        output.say("No work was interrupted.")
    sys.exit(int(bool(resumed.problems) or any(map(worktext.has_failed, items))))
