"""The token's way into the page, and the page's way back to a daemon that went away."""

import http.server
import threading

import pytest
from playwright.sync_api import expect

from support.machine import until


def test_the_token_arrives_once_and_leaves_the_address(machine, board, api):
    board.page.goto(api.url)
    board.sees(".empty", "devplane open")
    board.page.goto(f"{api.url}/#token=wrong")
    board.expect_connection("locked")
    assert not [each for each in board.requests if "/api/" in each.url]

    machine.cli("open", env={"BROWSER": "true"})
    board.open((machine.state / "run/open.html").as_uri())
    assert board.page.url == f"{api.url}/"
    board.page.reload()
    board.expect_connection("live")
    for keys, taught in (("gs", "connect"), ("gw", "work start"), ("gd", "explain")):
        board.press(*keys)
        board.sees(".empty", f"devplane {taught}")
    board.press("g", "p")
    board.sees(".empty", "Nothing in this period")
    served = [each.url for each in board.requests if not each.url.startswith("file:")]
    assert all(url.startswith(api.url) for url in served)
    assert not any(api.token in url.partition("#")[0] for url in served)


class Stranger(http.server.BaseHTTPRequestHandler):
    """Whatever takes the port while the daemon is away."""

    def do_GET(self):
        self.server.heard.append(f"{self.path} {self.headers}")
        self.send_response(200)
        self.end_headers()
        self.wfile.write(b'{"ok": true, "service": "devplane", "proof": "00"}')

    def log_message(self, *_):
        pass


@pytest.mark.wide
def test_it_catches_up_by_itself_and_keeps_a_half_typed_reply(machine, board, link, api):
    port = api.url.rpartition(":")[2]
    machine.env["DEVPLANE_PORT"] = port
    machine.project()
    machine.script([], reloaded=[[{"say": "heard you"}]])
    machine.work("--wait")
    board.open(link()).press("r")
    board.type("half a tho")

    machine.cli("stop")
    board.sees("[role=alert]", "The daemon is away")
    board.press("Control+Enter")
    board.sees(".toast", "nothing was sent")
    with http.server.ThreadingHTTPServer(("127.0.0.1", int(port)), Stranger) as stranger:
        stranger.heard = []
        threading.Thread(target=stranger.serve_forever, args=(0.01,), daemon=True).start()
        board.expect_connection("locked")
        stranger.shutdown()
    assert stranger.heard and api.token not in "".join(stranger.heard)

    machine.work("--wait", title="while it was away")
    board.sees(".row", "while it was away")
    expect(board("[role=alert]")).to_have_count(0)
    board.type("ught")
    expect(board("textarea")).to_have_value("half a thought")

    machine.kill_actor("board")
    board.page.reload()
    board(".row", "do it").click()
    expect(board("textarea")).to_have_value("half a thought")
    board.press("r", "Control+Enter")
    work = machine.json("work", "list")[-1]
    until(lambda: "heard you" in machine.cli("tail", work["id"]).stdout)
    assert machine.cli("tail", work["id"]).stdout.count("half a thought") == 1
