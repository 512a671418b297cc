"""Messages through a real broker socket."""

import asyncio
import socket
import time

import pytest
import uvloop
import zmq
import zmq.asyncio
from msgspec import ValidationError, to_builtins
from zmq.utils.monitor import parse_monitor_message

from devplane.broker.endpoint import Endpoint, NoAnswerError
from devplane.broker.keys import load_keys
from devplane.broker.peer import Peer
from devplane.broker.router import Router
from devplane.ops.home import ensure_secrets
from devplane.schemas.errors import UserError
from devplane.schemas.layout import Layout
from devplane.schemas.messages import Committed, RunGate
from devplane.schemas.wire import Header, Request, pack, unpack


class Double(Request[int], frozen=True):
    actor = "server"
    number: int


class Rig:
    def __init__(self, layout):
        self.layout, self.served = layout, []
        listener = socket.create_server(("127.0.0.1", 0))
        listener.setblocking(False)
        self.port = listener.getsockname()[1]
        self.endpoints = [Router(layout, self.port, listener.detach())]
        self.client = self.peer("client")

    def peer(self, name):
        self.endpoints.append(Peer(name, self.layout, self.port))
        return self.endpoints[-1]

    def server(self):
        async def double(request):
            self.served.append(request.number)
            if request.number < 0:
                raise UserError("negative")
            return request.number * 2

        server = self.peer("server")
        server.serve(Double, double)
        server.accepting = True
        return server


@pytest.fixture
def on_bus(tmp_path):
    layout = Layout(tmp_path)
    ensure_secrets(layout)

    async def run(scenario):
        rig = Rig(layout)
        try:
            await asyncio.wait_for(scenario(rig), 60)
        finally:
            for endpoint in rig.endpoints:
                await endpoint.close()

    return lambda scenario: uvloop.run(run(scenario))


def test_a_request_waits_for_an_actor_that_is_not_there_yet(on_bus):
    async def scenario(rig):
        with pytest.raises(NoAnswerError, match="server actor did not answer"):
            await rig.client.request(Double(1), within=0.05)
        waiting = asyncio.create_task(rig.client.request(Double(21), within=None))
        rig.server()
        assert await waiting == 42
        with pytest.raises(UserError, match="negative"):
            await rig.client.request(Double(-1))

    on_bus(scenario)


def test_a_lost_reply_is_repeated_but_the_work_is_not(on_bus):
    async def scenario(rig):
        server = rig.server()
        real_send = server.send
        server.send = lambda *_: setattr(server, "send", real_send)
        assert await rig.client.request(Double(4), within=None) == 8
        assert rig.served == [4]

    on_bus(scenario)


def test_expired_and_foreign_requests_are_not_carried_out(on_bus):
    async def scenario(rig):
        rig.server()
        await rig.client.request(Double(0))
        rig.client.send(
            Header("request", "Double", "a", "server", "client", time.monotonic() - 1),
            pack(Double(1)),
        )
        rig.client.send(
            Header("request", "Double", "b", "server", "client", protocol=99), pack(Double(2))
        )
        rig.client.send(Header("request", "Double", "c", "server", "client"), pack({"number": "3"}))
        rig.client.send(Header("request", "Double", "d", "server", "client"), b"\xc1")
        await rig.client.request(Double(4))
        assert rig.served == [0, 4]

    on_bus(scenario)


@pytest.mark.parametrize("credentials", ["none", "the broker's public key only"])
def test_a_peer_without_the_secret_can_neither_send_nor_listen(on_bus, credentials):
    async def scenario(rig):
        server, heard = rig.server(), asyncio.Queue()
        rig.client.subscribe(Committed, heard.put_nowait)
        context = zmq.asyncio.Context()
        outsider = context.socket(zmq.DEALER)
        outsider.routing_id = b"outsider"
        if credentials != "none":
            outsider.curve_serverkey = load_keys(rig.layout)[0].public
            outsider.curve_publickey, outsider.curve_secretkey = zmq.curve_keypair()
        monitor = outsider.get_monitor_socket(
            zmq.EVENT_HANDSHAKE_SUCCEEDED | zmq.EVENT_DISCONNECTED
        )
        outsider.connect(f"tcp://127.0.0.1:{rig.port}")
        await outsider.send_multipart(
            [pack(Header("subscribe", "Committed", sender="outsider")), b""]
        )
        await outsider.send_multipart(
            [pack(Header("request", "Double", "x", "server", "outsider")), pack(Double(13))]
        )
        try:
            assert (
                parse_monitor_message(await monitor.recv_multipart())["event"]
                == zmq.EVENT_DISCONNECTED
            )
            await rig.client.request(Double(1))
            server.publish(Committed(7))
            assert await heard.get() == Committed(7)
            assert rig.served == [1] and not await outsider.poll(0)
        finally:
            context.destroy(linger=0)

    on_bus(scenario)


def test_messages_are_typed_and_tolerate_added_fields():
    gate = RunGate("w", "/", ["true"], 1.5, {"SECRET": "hunter2"})
    assert unpack(RunGate, pack(to_builtins(gate) | {"added_later": 1})) == gate
    assert "hunter2" not in repr(gate)
    for wrong in (
        to_builtins(gate) | {"commands": "true"},
        to_builtins(gate) | {"timeout": True},
        {},
        [],
    ):
        with pytest.raises(ValidationError):
            unpack(RunGate, pack(wrong))


def test_a_loop_that_fails_is_started_again(caplog):
    async def scenario():
        endpoint, faults, recovered = Endpoint("actor"), [KeyError("odd")], asyncio.Event()

        async def duty():
            if faults:
                raise faults.pop()
            recovered.set()

        endpoint.keep_running(duty, pause=0)
        await asyncio.wait_for(recovered.wait(), 10)
        await endpoint.close()

    uvloop.run(scenario())
    assert "duty failed" in caplog.text
