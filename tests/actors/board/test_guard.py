"""Who may reach the HTTP API, and what it refuses."""

import contextlib
import re

import pytest

from devplane.actors.board.feed import MAX_STREAMS
from support.api import TABLE, Api, examples
from support.machine import ROOT, Machine

OPEN = [("GET", "/"), ("GET", "/page/{name:.+}"), ("GET", "/healthz")]


@pytest.fixture(scope="module")
def api(tmp_path_factory):
    machine = Machine(tmp_path_factory.mktemp("board"))
    yield Api(machine)
    machine.cli("stop")


def test_every_route_but_the_page_and_healthz_needs_the_token(api):
    closed = [(method, path) for method, path in TABLE if (method, path) not in OPEN]
    assert all(path.startswith("/api/") for _, path in closed)
    near_misses = [None, "Bearer wrong", api.token, f"Bearer {api.token[:-1]}", "Bearer é"]
    for method, route in [*closed, ("GET", "/api/unknown"), ("POST", "/"), ("HEAD", "/api/work")]:
        for path in examples(route):
            for credential in near_misses:
                status, _ = api.call(method, f"{path}?token={api.token}", Authorization=credential)
                assert status == 401, (method, path, credential)


def test_every_route_refuses_a_foreign_host_or_origin(api):
    port = api.url.rpartition(":")[2]
    foreign = [{"Host": f"other.example:{port}"}, {"Origin": "http://other.example"}]
    foreign += [{"Origin": "null"}, {"Origin": "http://127.0.0.1:1"}]
    for method, route in TABLE:
        for headers in foreign:
            assert api.call(method, examples(route)[0], **headers)[0] == 403, (route, headers)
    assert api.call("GET", "/api/work", Origin=api.url) == (200, [])
    assert api.call("GET", "/api/work", Host=f"localhost:{port}") == (200, [])


def test_the_only_changes_on_offer_are_these():
    changes = [each for method, path in TABLE if method != "GET" for each in examples(path)]
    verbs = ["say", "unsay", "approve", "retry", "resume", "verify", "cancel"]
    verbs += ["land", "unqueue", "finish", "discard", "restore"]
    assert changes == [
        *("/api/inbox/ID/answer", "/api/inbox/ID/snooze", "/api/runs", "/api/runs/ID/cancel"),
        *("/api/work", "/api/work/ID/pick"),
        *(f"/api/work/ID/{verb}" for verb in verbs),
    ]


def test_every_route_is_documented():
    manual = (ROOT / "docs/board.md").read_text()
    paths = [each for _, path in TABLE for each in examples(path) if each.startswith("/api/")]
    assert [path for path in paths if f"`{path}`" not in manual] == []


def test_the_page_is_open_strict_and_holds_no_data(api):
    with api.open("GET", "/", Authorization=None) as response:
        page, policy = response.read().decode(), response.headers["Content-Security-Policy"]
    assert "default-src 'none'" in policy and "frame-ancestors 'none'" in policy
    assert "unsafe" not in policy and api.token not in page
    for path in re.findall(r'(?:href|src)="([^"]+)"', page):
        with api.open("GET", path, Authorization=None) as response:
            assert response.status == 200, path
    for path in ("/page/../actor.py", "/page/%2e%2e/actor.py", "/page/missing.js"):
        assert api.call("GET", path)[0] == 404
    assert api.call("GET", "/healthz", Authorization=None)[1] == {"ok": True, "service": "devplane"}


@pytest.mark.parametrize(
    ("path", "body", "status", "said"),
    [
        ("/api/decisions?limit=x", None, 400, "limit runs from 0 to 1000"),
        ("/api/decisions?limit=1001", None, 400, "limit runs from 0 to 1000"),
        ("/api/decisions?verdict=maybe", None, 400, "verdict is one of"),
        ("/api/decisions?since=nan", None, 400, "since is a time"),
        ("/api/decisions?q=" + "a+" * 21, None, 400, "at most 20 words"),
        ("/api/decisions?work=w-0", None, 404, "no work has the id"),
        ("/api/spend?days=0", None, 400, "days runs from 1 to 90"),
        ("/api/work/%ff/diff", None, 404, "no work has the id"),
        ("/api/work", b"[", 400, "send a JSON object"),
        ("/api/work", {"title": "x"}, 400, "missing required field `repository`"),
        ("/api/work", {"title": "x", "repository": "here"}, 400, "whole path"),
        ("/api/work", {"title": "x", "repository": "/\0"}, 400, "holds a NUL"),
        (
            "/api/work",
            {"title": "x", "repository": "/", "kind": "epic"},
            400,
            "'epic' - at `$.kind`",
        ),
        ("/api/work", {"title": "x", "repository": "/", "key": "../x"}, 400, "key is 8"),
        ("/api/work", {"repository": "/"}, 400, "give a title or an issue"),
        ("/api/work", {"repository": "/", "issue": -1}, 400, "issue runs from 1"),
        (
            "/api/work",
            {"repository": "/", "issue": "--web"},
            400,
            "Expected `int`, got `str` - at `$.issue`",
        ),
        ("/api/work", {"title": "x" * 1_000_000}, 413, "at most 1,000,000 bytes"),
        ("/api/work/w/approve", {"force": True}, 400, "unknown field `force`"),
        ("/api/work/w/apply", {}, 404, "no such route"),
        ("/api/work/w/say", {"text": " "}, 400, "a message holds 1 to"),
        ("/api/work/w/say", {"text": "\ud800"}, 400, "surrogate"),
        ("/api/inbox/p-1/answer", {"answer": True}, 400, "at `$.answer`"),
        ("/api/inbox/p-1/answer", {"answer": "allow"}, 404, "not in the inbox"),
        ("/api/inbox/p-1/snooze", {"seconds": -1}, 400, "seconds runs from 0"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_bad_input_is_refused_with_its_reason(api, path, body, status, said):
    answer = api.call("GET" if body is None else "POST", path, body)
    assert answer[0] == status and said in answer[1]["error"]


def test_streams_are_limited(api):
    with contextlib.ExitStack() as held:
        for _ in range(MAX_STREAMS):
            held.enter_context(api.pushes())
        assert api.call("GET", "/api/events")[0] == 429
