"""Reading the JSON that `gh` prints, in which any field may be missing or null."""

import re
from collections import defaultdict
from typing import Any

from msgspec.structs import replace

from devplane.actors.shared.system.text import bounded, harmless
from devplane.hookclient.secrets import redact
from devplane.schemas.github import Checks, Issue, PullRequest, Review

Json = dict[str, Any]

ISSUE_FIELDS = "number,title,url,author,labels"
PULL_FIELDS = (
    "number,title,url,author,state,isDraft,headRefName,headRefOid,"
    "reviewDecision,mergeable,mergeCommit,statusCheckRollup,reviews"
)
MAX_BODY = 12_000
PASSED = ("SUCCESS", "NEUTRAL", "SKIPPED")
FAILED = ("FAILURE", "ERROR", "TIMED_OUT", "CANCELLED", "STARTUP_FAILURE", "ACTION_REQUIRED")
STRANGERS = ("NONE", "CONTRIBUTOR", "FIRST_TIME_CONTRIBUTOR", "FIRST_TIMER", "MANNEQUIN")
DECISIONS: dict[str, Review] = {
    "APPROVED": "approved",
    "CHANGES_REQUESTED": "changes_requested",
    "REVIEW_REQUIRED": "required",
}


def line(value: object) -> str:
    return harmless(" ".join(redact(str(value or "")[:1_000]).split()))[:300]


def objects(value: object) -> list[Json]:
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []


def login(found: Json) -> str:
    return line((found.get("author") or found.get("user") or {}).get("login"))


def issue(found: Json) -> Issue:
    labels = [line(each.get("name")) for each in objects(found.get("labels"))]
    title, body = line(found.get("title")), bounded(found.get("body") or "", MAX_BODY)
    return Issue(int(found["number"]), title, line(found.get("url")), login(found), labels, body)


def check_name(check: Json) -> str:
    return line(check.get("name") or check.get("context")) or "a check"


def result(check: Json) -> str:
    """Of a check run, or of a commit status."""
    return str(check.get("conclusion") or check.get("state") or "")


def run_of(check: Json) -> str:
    """Its run of Actions, which keeps its number when it is run again."""
    run = re.search(r"/actions/runs/(\d+)", line(check.get("detailsUrl")))
    return run[1] if run else ""


def _namesakes(found: Json) -> list[list[Json]]:
    """The checks of each name, oldest first."""
    groups = defaultdict(list)
    for each in sorted(
        objects(found.get("statusCheckRollup")), key=lambda c: str(c.get("startedAt"))
    ):
        groups[line(each.get("workflowName")), check_name(each)].append(each)
    return list(groups.values())


def contested_checks(found: Json) -> list[Json]:
    """Those of one name in several runs, unless all have passed."""
    return [
        each
        for group in _namesakes(found)
        if len(set(map(run_of, group))) > 1 and any(result(c) not in PASSED for c in group)
        for each in filter(run_of, group)
    ]


def latest_checks(found: Json) -> list[Json]:
    """A check replaces an earlier one of its event, as `push` or `pull_request`, and no other."""
    return [
        latest
        for group in _namesakes(found)
        for latest in {each.get("event") or run_of(each): each for each in group}.values()
    ]


def failing_checks(found: Json) -> list[Json]:
    return [each for each in latest_checks(found) if result(each) in FAILED]


def standing_reviews(found: Json) -> list[Json]:
    """Each reviewer's last approval or request for changes, unless it was dismissed."""
    verdicts = ("APPROVED", "CHANGES_REQUESTED", "DISMISSED")
    last = {
        login(each): each for each in objects(found.get("reviews")) if each.get("state") in verdicts
    }
    return [each for each in last.values() if each["state"] != "DISMISSED"]


def standing_requests(found: Json) -> list[Json]:
    return [each for each in standing_reviews(found) if each["state"] == "CHANGES_REQUESTED"]


def _decision(found: Json) -> Review:
    """GitHub gives one only where reviews are required. A stranger's approval decides nothing."""
    if standing_requests(found):
        return "changes_requested"
    is_approved = any(e.get("authorAssociation") not in STRANGERS for e in standing_reviews(found))
    return DECISIONS.get(str(found.get("reviewDecision")), "approved" if is_approved else "none")


def updated(pull: PullRequest, found: Json) -> PullRequest:
    results = list(map(result, latest_checks(found)))
    failing = list(dict.fromkeys(map(check_name, failing_checks(found))))
    checks: Checks = "passed" if all(each in PASSED for each in results) else "pending"
    requests, review = standing_requests(found), _decision(found)
    keys = sorted(f"{each.get('submittedAt')} {each.get('id')}" for each in requests)
    state = str(found.get("state")).lower()
    return replace(
        pull,
        number=int(found["number"]),
        url=line(found.get("url")),
        title=line(found.get("title")),
        author=login(found),
        branch=line(found.get("headRefName")),
        state="merged" if state == "merged" else "closed" if state == "closed" else "open",
        draft=bool(found.get("isDraft")),
        head=line(found.get("headRefOid")),
        checks="failed" if failing else checks if results else "none",
        failing=failing[:50],
        review=review,
        reviewers={login(each): DECISIONS[each["state"]] for each in standing_reviews(found)[:50]},
        review_key=line(keys[-1]) if keys else review,
        conflicts=found.get("mergeable") == "CONFLICTING",
        merged_as=line((found.get("mergeCommit") or {}).get("oid")),
    )
