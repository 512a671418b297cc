"""The proxy, between real clients and the test's own servers."""

import asyncio
import os
import ssl
import subprocess

import pytest
import uvloop

from devplane.actors.shared.sandbox.network import dialling
from devplane.actors.shared.sandbox.network.wayout import WayOut
from devplane.actors.shared.sandbox.walls import Walls
from devplane.schemas.layout import Layout
from support.machine import toml
from support.selection import needs
from support.servers import Server


@pytest.fixture(autouse=True)
def looked_up(monkeypatch):
    """Every name leads to loopback."""
    names = []

    async def resolve(host, _):
        names.append(host)
        return ["127.0.0.1"]

    monkeypatch.setattr(dialling, "resolve", resolve)
    return names


@pytest.fixture
def server():
    with Server() as own:
        yield own


@pytest.fixture(scope="module")
def certificate(tmp_path_factory):
    needs("openssl")
    path = tmp_path_factory.mktemp("tls") / "both.pem"
    line = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=a"
    more = ["-addext", "subjectAltName=DNS:safe.example", "-keyout", path, "-out", path]
    subprocess.run([*line.split(), *more], check=True, capture_output=True)
    return path


@pytest.fixture
def secure(certificate):
    (tls := ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)).load_cert_chain(certificate)
    with Server(tls=tls) as own:
        yield own


class Through:
    def __init__(self, top, hosts, given=None):
        needs("curl")
        self.home, self.refused = Layout(top), []
        self.list(hosts)
        self.way = WayOut(self.home, None, given or {}, False, self._note)

    def list(self, hosts):
        self.home.machine_policy.write_text(toml(sandbox={"hosts": hosts}))

    async def _note(self, refusal):
        self.refused.append(refusal)

    def run(self, *steps):
        """What each shell line prints. A step may also be a function."""
        return uvloop.run(self._run(steps))

    async def _run(self, steps):
        walls, said = Walls("/", [], {"PATH": os.defpath}, []), []
        self.way.fit(walls, self.home.root)
        self.way.open()
        for step in steps:
            if callable(step):
                step()
                continue
            line = await asyncio.create_subprocess_shell(
                step, env=walls.environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
            )
            said.append((await line.communicate())[0].decode())
        await self.way.close()
        return said


def test_an_unlisted_name_is_refused_unasked_and_admitted_once_listed(tmp_path, server, looked_up):
    through, get = Through(tmp_path, []), f"curl -sS http://a.example:{server.server_port}/x?y"
    said = through.run(
        get,
        lambda: looked_up.append("listed"),
        lambda: through.list(["a.example"]),
        get,
        lambda: through.list(["a.example", server.address]),
        get,
    )
    assert 'hosts = ["a.example"]' in said[0] and looked_up[0] == "listed"
    assert f'hosts = ["{server.address}"]' in said[1]
    assert (said[2], server.paths) == ("served", ["/x?y"])
    assert [each.subject for each in through.refused] == [f"a.example:{server.server_port}"]


def test_a_tunnel_carries_tls_and_a_large_body(tmp_path, secure, certificate):
    url = f"https://safe.example:{secure.server_port}/"
    curl = f"curl -sS --cacert {certificate} --data-binary @- {url}"
    post = f"head -c 3000000 /dev/zero | {curl} | wc -c"
    assert Through(tmp_path, ["*.example", secure.address]).run(post)[0].strip() == "3000000"


def test_where_others_can_reach_it_it_needs_its_password(tmp_path, server):
    bare = f'curl -sS --noproxy "" -x "${{http_proxy#*@}}" {server.url}'
    assert "no password" in Through(tmp_path, [server.address]).run(bare)[0] and not server.asked


def test_bad_requests_end_only_their_own_connection(tmp_path, server):
    send = "bash -c 'exec 3<>/dev/tcp/127.0.0.1/${http_proxy##*:}; printf \"%s\" >&3; cat <&3'"
    good = f'curl -sS --noproxy "" {server.url}'
    steps = [send % r"\0junk\r\n\r\n", "curl -sS 'http://a!b.example/'", good]
    assert Through(tmp_path, [server.address]).run(*steps)[-1] == "served"


@pytest.mark.parametrize("how", ["", '--noproxy ""', '--noproxy "" --proxytunnel'])
def test_the_key_is_added_for_its_provider_alone(tmp_path, secure, server, certificate, how):
    through = Through(tmp_path, [server.address], {"SSL_CERT_FILE": str(certificate)})
    url, key = through.way.hold_key(f"https://safe.example:{secure.server_port}/v1", "REAL")
    curl = (
        f"curl -sS {how} -H 'Authorization: Bearer {key}' -H 'X-Api-Key: {key}' -H 'X-Echo: {key}'"
    )
    said = through.run(
        f"{curl} -H 'Host: other.example' -d hello {url}/messages",
        f"{curl} -X TRACE {url}",
        f"{curl} {server.url}",
    )
    [(path, sent)] = secure.asked
    assert (said[0], path) == ("hello", "/v1/messages")
    assert (sent["Authorization"], sent["X-Api-Key"], sent["X-Echo"]) == (
        "Bearer REAL",
        "REAL",
        key,
    )
    assert sent["Host"].startswith("safe.example") and "REAL" not in str(server.asked[0][1])


def test_no_key_goes_to_a_server_that_cannot_prove_its_name(tmp_path, secure):
    through = Through(tmp_path, [])
    url, key = through.way.hold_key(f"https://safe.example:{secure.server_port}", "REAL")
    assert "certificate" in through.run(f"curl -sS -H 'X-Api-Key: {key}' {url}")[0]
    assert not secure.asked


def test_a_websocket_reaches_the_provider(tmp_path, server):
    url, _ = (through := Through(tmp_path, [])).way.hold_key(server.url, "REAL")
    asks = r"GET / HTTP/1.1\r\nHost: a\r\nUpgrade: echo\r\nConnection: upgrade\r\n\r\nping\n"
    line = f'exec 3<>/dev/tcp/127.0.0.1/{url.rpartition(":")[2]}; printf "{asks}" >&3; cat <&3'
    assert through.run(f"bash -c '{line}'")[0].endswith("\r\n\r\nping\n")


def test_it_goes_on_through_the_persons_own_proxy(tmp_path, server):
    given = {"HTTP_PROXY": f"http://me:word@{server.address}"}
    through = Through(tmp_path, ["a.example", "127.0.0.1:80"], given)
    through.run("curl -sS http://a.example/x", "curl -sS http://b.example/")
    [(path, sent)] = server.asked
    assert (path, sent["Proxy-Authorization"]) == ("http://a.example:80/x", "Basic bWU6d29yZA==")
