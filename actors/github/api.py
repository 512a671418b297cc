"""What is asked of GitHub's API itself, since gh's own commands cannot do it, or not when old.

`pr edit` fails before gh 2.82.1, and `api --slurp` came with 2.48. In no version does `pr view`
say what started a check, or `pr create` take an organisation's fork.
"""

import contextlib
import json
import re
from typing import Any

from devplane.actors.github import answers
from devplane.actors.github.answers import PULL_FIELDS, Json, line
from devplane.actors.github.programs import Programs, TroubleError

MAX_RUNS_ASKED = 50
UPDATE = """mutation PullRequestUpdate($input: UpdatePullRequestInput!) {
    updatePullRequest(input: $input) { pullRequest { id } } }"""
CREATE = """mutation PullRequestCreate($input: CreatePullRequestInput!) {
    createPullRequest(input: $input) { pullRequest { url } } }"""


def _place(found: Json) -> tuple[str, str]:
    """The host and the OWNER/NAME of a pull request or a repository."""
    place = re.match(r"https?://([\w.-]+)(?::\d+)?/([\w-]+/[\w.-]+)", line(found.get("url")))
    if place is None:
        raise TroubleError("other", "gh gave no address")
    return place[1], place[2]


async def _object(programs: Programs, *arguments: str) -> Json:
    found = await programs.json(*arguments)
    if not isinstance(found, dict):
        raise TroubleError("other", f"gh {arguments[0]} {arguments[1]} gave nothing")
    return found


async def _mutate(programs: Programs, on: Json, mutation: str, given: Json) -> Any:
    arguments = [f"--hostname={_place(on)[0]}", f"--raw-field=query={mutation}"]
    for name, value in given.items():
        if isinstance(value, bool):
            arguments.append(f"--field=input[{name}]={json.dumps(value)}")
        elif name != "body":  # in a raw field, no text means a file or a placeholder
            arguments.append(f"--raw-field=input[{name}]={value}")
    arguments.append("--field=input[body]=@-")
    return await programs.json("api", "graphql", *arguments, stdin=given["body"])


async def pull_request(programs: Programs, selector: str) -> Json:
    """The pull request with this number, or of this branch."""
    found = await _object(programs, "pr", "view", selector, f"--json={PULL_FIELDS}")
    if not found.get("number"):
        raise TroubleError("other", f"gh found no pull request {selector}")
    await add_events(programs, [found])
    return found


async def add_events(programs: Programs, pulls: list[Json]) -> None:
    """Says what started a check, where that decides whether a later one has replaced it."""
    budget = MAX_RUNS_ASKED
    for pull in pulls:
        for check in answers.contested_checks(pull):
            with contextlib.suppress(TroubleError):  # then no other run replaces it
                (host, repository), run = _place(pull), answers.run_of(check)
                path = f"repos/{repository}/actions/runs/{run}"
                if path not in programs.events and (budget := budget - 1) >= 0:
                    found = await _object(programs, "api", path, f"--hostname={host}")
                    programs.events[path] = line(found.get("event"))
                check["event"] = programs.events.get(path)


async def line_comments(programs: Programs, pull: Json) -> list[Json]:
    host, repository = _place(pull)
    path = f"repos/{repository}/pulls/{int(pull['number'])}/comments?per_page=100"
    said = await programs.gh("api", path, f"--hostname={host}", "--paginate", "--jq=.[]")
    try:
        return answers.objects([json.loads(each) for each in said.split("\n") if each])
    except (ValueError, RecursionError):
        raise TroubleError("other", "gh api did not print JSON") from None


async def with_body(programs: Programs, number: int) -> Json:
    return await _object(programs, "pr", "view", str(number), "--json=id,url,body")


async def set_body(programs: Programs, pull: Json, body: str) -> None:
    await _mutate(programs, pull, UPDATE, {"pullRequestId": pull.get("id"), "body": body})


async def base_repository(programs: Programs) -> Json:
    """The one that gh opens pull requests in."""
    return await _object(programs, "repo", "view", "--json=id,url,defaultBranchRef")


async def fork(programs: Programs, base: Json, name: str) -> Json | None:
    """The repository OWNER/NAME, unless it is the base itself, perhaps under an earlier name."""
    host, base_name = _place(base)
    if name.lower() in ("", base_name.lower()):
        return None
    fields = "--json=id,owner,isInOrganization"
    found = await _object(programs, "repo", "view", f"{host}/{name}", fields)
    return None if found.get("id") == base.get("id") else found


async def open_from(programs: Programs, head: Json, base: Json, fields: Json) -> str:
    """Only its id tells an organisation's fork from its others. Gives GitHub's answer."""
    places = {"repositoryId": base.get("id"), "headRepositoryId": head.get("id")}
    # GitHub refuses to let the base's maintainers write to an organisation's fork.
    made = await _mutate(programs, base, CREATE, fields | places | {"maintainerCanModify": False})
    return json.dumps(made)
