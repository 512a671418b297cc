"""The board's HTTP API, called as a script calls it."""

import contextlib
import http.client
import json

from devplane.actors.board.feed import Feed
from devplane.actors.board.guard import Guard
from devplane.actors.board.routes import routes
from devplane.schemas.layout import Layout
from support.machine import ROOT

LAYOUT = Layout(ROOT)
TABLE = [
    (each.method, each.path) for each in routes(LAYOUT, None, Guard(0, b""), Feed(LAYOUT, None))
]


def examples(path):
    """The route's path, once for each verb that it takes."""
    path = path.replace("{id}", "ID").replace("{name:.+}", "main.js")
    start, _, verbs = path.partition("{verb:")
    return [start + verb for verb in verbs.removesuffix("}").split("|")]


class Api:
    def __init__(self, machine):
        self.url = machine.json("start")["url"]
        self.token = (machine.state / "token").read_text()

    def open(self, method, path, body=None, **headers):
        """A header that is given as None is left out."""
        headers = {"Authorization": f"Bearer {self.token}"} | headers
        data = body if isinstance(body, bytes | None) else json.dumps(body)
        connection = http.client.HTTPConnection(self.url.removeprefix("http://"), timeout=60)
        sent = {name: value for name, value in headers.items() if value is not None}
        connection.request(method, path, data, sent | {"Connection": "close"})
        return connection.getresponse()

    def call(self, method, path, body=None, **headers):
        with self.open(method, path, body, **headers) as response:
            return response.status, json.loads(response.read() or "null")

    def get(self, path):
        status, answer = self.call("GET", path)
        assert status == 200, answer
        return answer

    def post(self, path, **body):
        return self.call("POST", path, body)

    @contextlib.contextmanager
    def pushes(self):
        with self.open("GET", "/api/events") as response:
            assert response.status == 200
            yield (json.loads(line[6:]) for line in response if line.startswith(b"data: "))
