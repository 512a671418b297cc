"""A loopback fake of GitHub's API, for the real `gh`, over a real bare repository."""

import json
import os
import re
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from support.sealed import AGENTS

GH = os.environ.get("DEVPLANE_TEST_GH") or AGENTS / "gh/bin/gh"
SITE = "http://github.localhost/o/r"
REPOSITORY = {"id": "R", "name": "r", "owner": {"login": "o"}, "hasIssuesEnabled": True}
REPOSITORY |= {"viewerPermission": "WRITE", "defaultBranchRef": {"name": "main"}, "url": SITE}
LAST = {"hasNextPage": False}


def check(conclusion, name="ci", **more):
    status = "COMPLETED" if conclusion else "IN_PROGRESS"
    return {
        "__typename": "CheckRun",
        "name": name,
        "status": status,
        "conclusion": conclusion,
        **more,
    }


def review(state, body="", author="reviewer", at="2026-01-01T00:00:00Z"):
    return {"id": at, "author": {"login": author}, "state": state, "body": body, "submittedAt": at}


class RefusalError(Exception):
    """Is answered as an error of GraphQL's."""


class GitHub(ThreadingHTTPServer):
    def __init__(self, machine):
        super().__init__(("127.0.0.1", 0), Handler)
        self.bare = machine.top / "remote.git"
        self.issues, self.pulls, self.operations, self.files = [], [], [], {}
        self.forks = {}  # OWNER/NAME: whether the owner is an organisation
        self.failure = None  # an HTTP status and its body, for every request
        self.after = {}  # operation: what to do once it is carried out, before it is answered
        machine.git("init", "-q", "--bare", self.bare)
        machine.git("remote", "add", "origin", f"{SITE}.git")
        machine.git("config", f"url.{self.bare}.pushInsteadOf", f"{SITE}.git")
        (machine.top / "guard/gh").symlink_to(GH)
        proxy = f"http://127.0.0.1:{self.server_port}"
        machine.env |= {"GH_HOST": "github.localhost", "GH_TOKEN": "dummy"}
        machine.env |= {"HTTP_PROXY": proxy, "HTTPS_PROXY": proxy}
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def handle_error(self, *_):
        """A client that a test has killed."""

    def has_main(self, machine):
        """As a push of it leaves the clone. The remote holds only what Devplane sends."""
        machine.git("update-ref", "refs/remotes/origin/main", "main")

    def refs(self):
        argv = ["git", "-C", self.bare, "for-each-ref", "--format=%(refname:short) %(objectname)"]
        return dict(map(str.split, subprocess.check_output(argv, text=True).splitlines()))

    def add_issue(self, title, body="", labels=(), state="OPEN"):
        number = len(self.issues) + 1
        named = {"nodes": [{"name": each} for each in labels]}
        fields = {"__typename": "Issue", "number": number, "url": f"{SITE}/issues/{number}"}
        self.issues.append(fields | {"title": title, "body": body, "labels": named, "state": state})
        return number

    def add_pull(self, **fields):
        number = 1001 + len(self.pulls)
        own = {
            "id": f"PR{number}",
            "number": number,
            "url": f"{SITE}/pull/{number}",
            "state": "OPEN",
        }
        self.pulls.append(own | {"checks": [], "reviewed": []} | fields)
        return self.pulls[-1]

    def _shown(self, pull):
        rollup = {"contexts": {"nodes": pull["checks"], "pageInfo": LAST}}
        derived = {"headRefOid": self.refs().get(pull.get("headRefName")) if "body" in pull else ""}
        derived |= {"statusCheckRollup": {"nodes": [{"commit": {"statusCheckRollup": rollup}}]}}
        commits = [{"commit": {"oid": each}} for each in pull.get("held", [])]
        derived |= {"commits": {"nodes": commits, "totalCount": len(commits)}}
        derived |= {"reviews": {"nodes": pull["reviewed"], "pageInfo": LAST}}
        return (
            derived
            | {"isDraft": pull.get("draft", False), "headRepositoryOwner": {"login": "o"}}
            | pull
        )

    def _head(self, given):
        """As GitHub does, it finds an organisation's fork only by its id."""
        owner = given["headRefName"].rpartition(":")[0]
        owned = [name for name in self.forks if name.startswith(f"{owner}/")]
        fork = given.get("headRepositoryId") or next(iter(owned), None)
        if self.forks.get(fork) and (
            given["maintainerCanModify"] or "headRepositoryId" not in given
        ):
            raise RefusalError("Head ref must be a branch")
        if not fork:
            return {}
        return {"isCrossRepository": True, "headRepositoryOwner": {"login": fork.split("/")[0]}}

    def answer(self, operation, given):
        def page(items):
            start = int(given.get("endCursor") or given.get("after") or 0)
            end = start + min(given.get("limit", 100), 100)
            more = {"hasNextPage": end < len(items), "endCursor": str(end)}
            return {
                "nodes": items[start:end],
                "pageInfo": more,
                "totalCount": len(items),
                "issueCount": len(items),
            }

        issues = [each for each in self.issues if each["state"] == "OPEN"]
        match operation:
            case "RepositoryInfo":
                name, owner = f"{given['owner']}/{given['name']}", {"login": given["owner"]}
                fork = {"id": name, "owner": owner, "isInOrganization": self.forks.get(name)}
                return {"repository": REPOSITORY | (fork if name in self.forks else {})}
            case "IssueList":
                return {"repository": REPOSITORY | {"issues": page(issues)}}
            case "IssueSearch":
                label = re.search(r'label:("[^"]*"|\S+)', given["query"])[1].strip('"')
                found = [each for each in issues if {"name": label} in each["labels"]["nodes"]]
                return {"repository": REPOSITORY, "search": page(found)}
            case "IssueByNumber":
                return {"repository": REPOSITORY | {"issue": self.issues[given["number"] - 1]}}
            case "PullRequestList":
                found = [self._shown(each) for each in self.pulls if each["state"] == "OPEN"]
                return {"repository": {"pullRequests": page(found)}}
            case "PullRequestForBranch":
                found = [
                    each for each in self.pulls if each.get("headRefName") == given["headRefName"]
                ]
                found = [
                    self._shown(p) for p in found if p["state"] in (given["states"] or [p["state"]])
                ]
                return {"repository": REPOSITORY | {"pullRequests": {"nodes": found}}}
            case "PullRequestByNumber":
                return {
                    "repository": {
                        "pullRequest": self._shown(self.pulls[given["pr_number"] - 1001])
                    }
                }
            case "PullRequestCreate":
                assert given["input"]["headRefName"].rpartition(":")[2] in self.refs()
                pull = self.add_pull(**given["input"], **self._head(given["input"]))
                return {
                    "createPullRequest": {"pullRequest": {"id": pull["id"], "url": pull["url"]}}
                }
            case "PullRequestUpdate":
                change = given["input"]
                self.pulls[int(change["pullRequestId"][2:]) - 1001].update(change)
        return {}


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        path = re.sub(r"^http://[^/]+/(repos/o/r/)?|\?.*", "", self.path)
        self.server.operations.append(path)
        found = self.server.files.get(path)
        if not isinstance(found, list):
            return self.reply(*((404, {"message": "Not Found"}) if found is None else (200, found)))
        address, _, page = self.path.partition("&page=")
        start = int(page or 0) * 100
        more = f'<{address}&page={int(page or 0) + 1}>; rel="next"' * (start + 100 < len(found))
        self.reply(200, found[start : start + 100], more)

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        operation = re.search(r"(?:query|mutation)\s+(\w+)", request["query"])[1]
        self.server.operations.append(operation)
        if not self.headers.get("Authorization"):
            return self.reply(401, {"message": "This endpoint requires you to be authenticated."})
        if self.server.failure:
            return self.reply(*self.server.failure)
        if "projectCards" in request["query"]:
            return self.reply(200, {"errors": [{"message": "Projects (classic) is deprecated"}]})
        try:
            data = self.server.answer(operation, request.get("variables") or {})
        except RefusalError as error:
            return self.reply(200, {"errors": [{"message": str(error)}]})
        self.server.after.pop(operation, lambda: None)()
        self.reply(200, {"data": data})

    def reply(self, status, body, link=""):
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/zip" if data is body else "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.send_header("Link", link)
        self.end_headers()
        self.wfile.write(data)
