"""A child's descriptors are each closed exactly once, under either event loop."""

import asyncio
import os

import psutil
import pytest
import uvloop

from devplane.actors.shared.system.children import kept


@pytest.mark.parametrize("run", [asyncio.run, uvloop.run], ids=["asyncio", "uvloop"])
def test_no_descriptor_is_leaked_or_closed_twice(run, monkeypatch):
    closed_twice, fdopen = [], os.fdopen

    class Watched:
        def __init__(self, file):
            self._file = file

        def __getattr__(self, name):
            return getattr(self._file, name)

        def close(self):
            try:
                self._file.close()
            except OSError as error:
                closed_twice.append(error)

    monkeypatch.setattr(os, "fdopen", lambda *given, **more: Watched(fdopen(*given, **more)))

    async def open_after_a_child():
        async with kept(["/bin/echo", "said"], "/", {}, converses=True) as child:
            assert await child.stdout.read() == b"said\n"
        return psutil.Process().num_fds()

    async def twice():
        return await open_after_a_child(), await open_after_a_child()

    first, second = run(twice())
    assert second <= first and not closed_twice
