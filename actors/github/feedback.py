"""What a pull request's failing checks and reviewers say, as bounded text for the agent."""

import contextlib
import re

from devplane.actors.github import answers, api
from devplane.actors.github.answers import Json, line, login
from devplane.actors.github.programs import Programs, TroubleError
from devplane.actors.shared.system.text import bounded

MAX_LOGS, MAX_LOG, MAX_COMMENT, MAX_PART = 3, 4_000, 3_000, 16_000
ACTIONS_JOB = re.compile(r"/actions/runs/\d+/job/(\d+)")


async def of_checks(programs: Programs, found: Json) -> str:
    parts = []
    for number, check in enumerate(answers.failing_checks(found)):
        url = line(check.get("detailsUrl") or check.get("targetUrl"))
        parts.append(f"Check {answers.check_name(check)}: {answers.result(check)} {url}".strip())
        if number < MAX_LOGS and (job := ACTIONS_JOB.search(url)):
            try:
                log = await programs.gh("run", "view", "--log-failed", f"--job={job[1]}")
                # Each line starts with the job and the step, and the cause is usually at the end.
                lines = [each.split("\t", 2)[-1] for each in log[-MAX_LOG * 4 :].split("\n")]
                parts.append("The end of its log:\n" + "\n".join(lines)[-MAX_LOG:])
            except TroubleError:
                parts.append("(Its log could not be fetched.)")
    return bounded("\n".join(parts), MAX_PART)


async def of_reviews(programs: Programs, found: Json) -> str:
    requests = answers.standing_requests(found)
    parts = [
        f"{login(each) or 'Somebody'} asks for "
        f"changes:\n{bounded(each.get('body') or '', MAX_COMMENT)}"
        for each in requests
    ]
    comments = None
    with contextlib.suppress(TroubleError):
        comments = await api.line_comments(programs, found)
    if comments is None:
        parts.append("(Comments on single lines could not be fetched.)")
    # Newest first, so that the bound cuts the oldest. One on code that has changed has no line.
    for each in reversed(comments or []):
        if each.get("line", 1) is not None or each.get("subject_type") == "file":
            place = line(each.get("path")) + f":{line(each.get('line'))}" * bool(each.get("line"))
            parts.append(
                f"{login(each)} on {place}:\n{bounded(each.get('body') or '', MAX_COMMENT)}"
            )
    return bounded(
        "\n\n".join(parts) or "A reviewer asks for changes, and wrote nothing.", MAX_PART
    )
