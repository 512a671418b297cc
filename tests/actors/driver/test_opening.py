"""The start of a conversation, with an agent that answers from a table."""

import asyncio
import json
import sys

import pytest

from devplane.actors.driver import opening
from devplane.actors.driver.launch import prepare
from devplane.actors.driver.process import AgentProcess
from devplane.schemas.errors import UserError

# Like Codex, it wants `authenticate` and then stores the key.
AGENT = """
import json, os, sys
is_signed_in = False
for message in map(json.loads, sys.stdin):
    answer = {"result": json.loads(sys.argv[1])}
    if message["method"] == "authenticate":
        is_signed_in = message["params"] == {"methodId": "api-key"}
        open(os.environ["CODEX_HOME"] + "/auth.json", "w").write(os.environ["OPENAI_API_KEY"])
    elif message["method"] == "session/new" and not is_signed_in:
        answer = {"error": {"code": -32000, "message": "Authentication required"}}
    print(json.dumps({"jsonrpc": "2.0", "id": message["id"], **answer}), flush=True)
"""


def converse(folder, result, **environment):
    async def run():
        argv = [sys.executable, "-I", "-S", "-c", AGENT, json.dumps(result)]
        launch = prepare("codex", argv, {"CODEX_HOME": str(folder), **environment}, folder, folder)
        await (process := AgentProcess("codex")).start(launch, str(folder), None)
        try:
            await opening.initialize(process)
            return await opening.open_session(process, launch, "session/new", cwd=str(folder))
        finally:
            await process.close()

    return asyncio.run(run())


@pytest.mark.parametrize("version", [0, 2, "2025-06-18"])
def test_another_protocol_is_refused_before_a_session_opens(tmp_path, version):
    with pytest.raises(UserError, match="Agent Client Protocol, and Devplane speaks version 1"):
        converse(tmp_path, {"protocolVersion": version}, OPENAI_API_KEY="key")


def test_a_key_signs_in_but_is_not_kept_and_replaces_no_login(tmp_path):
    result, stored = {"protocolVersion": 1, "sessionId": "s"}, tmp_path / "auth.json"
    with pytest.raises(UserError, match="not signed in"):
        converse(tmp_path, result)
    assert converse(tmp_path, result, OPENAI_API_KEY="key") == result and not stored.exists()
    stored.write_text("an expired login")
    with pytest.raises(UserError, match="not signed in"):
        converse(tmp_path, result, OPENAI_API_KEY="key")
    assert stored.read_text() == "an expired login"
