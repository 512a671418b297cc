"""The HTTP API."""

import http.client
import json

import pytest

ROUTES = ["/api/inbox", "/api/decisions", "/api/work", "/api/work/w", "/api/unknown"]


@pytest.fixture
def get(machine):
    address = machine.json("start")["url"].removeprefix("http://")

    def request(path, **headers):
        connection = http.client.HTTPConnection(address)
        connection.request("GET", path, headers=headers)
        response = connection.getresponse()
        return response.status, json.loads(response.read())

    return request


def test_only_healthz_is_open(get):
    assert get("/healthz")[0] == 200
    for route in ROUTES:
        assert get(route)[0] == get(route, Authorization="Bearer wrong")[0] == 401


def test_the_token_reads_work_but_not_from_another_site(machine, get):
    machine.project()
    machine.script([])
    work = machine.work("--wait")
    token = {"Authorization": "Bearer " + (machine.state / "token").read_text()}
    assert get("/api/work", **token) == (200, [work])
    assert get(f"/api/work/{work['id'][:5]}", **token) == (200, work)
    assert get("/api/inbox", **token) == (200, machine.json("inbox"))
    assert get("/api/decisions?limit=x", **token)[0] == 400
    assert get("/api/work", Host="other.example", **token)[0] == 403
    assert get("/api/work", Origin="http://other.example", **token)[0] == 403
