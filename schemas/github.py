"""Records of what is on GitHub. Their text is anybody's. A new field needs a default."""

from typing import Literal

from msgspec import Struct

Cause = Literal["", "no_gh", "no_login", "no_remote", "rejected", "rate_limit", "offline", "other"]
Checks = Literal["none", "pending", "passed", "failed"]
Review = Literal["none", "required", "approved", "changes_requested"]


class Issue(Struct, frozen=True):
    number: int
    title: str
    url: str
    author: str = ""
    labels: list[str] = []
    body: str = ""  # bounded, and only fetched to start work


class PullRequest(Struct, frozen=True):
    """A piece of work's, from before it has been opened. Or, in a list, anybody's."""

    number: int = 0
    url: str = ""
    title: str = ""
    author: str = ""
    branch: str = ""
    state: Literal["unopened", "open", "merged", "closed"] = "unopened"
    draft: bool = False
    head: str = ""
    checks: Checks = "none"
    failing: list[str] = []
    review: Review = "none"
    reviewers: dict[str, Review] = {}  # each one's standing verdict
    review_key: str = ""  # changes with each new request for changes
    conflicts: bool = False
    merged_as: str = ""  # the base's commit

    pushed: str = ""  # the last commit that Devplane pushed
    described: str = ""  # the commit whose certificate is in its body
    certificates: list[str] = []  # fingerprints of that one, and of any sent since with no answer
    opening: bool = False  # Devplane has asked for it, and may not have heard the answer
    landed: str = ""  # the commit of ours that a merge took in
    withheld: str = ""  # why the work as it stands is not pushed
    trouble: Cause = ""
    detail: str = ""
