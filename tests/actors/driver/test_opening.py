"""The start of a conversation, with an agent that answers from a table."""

import asyncio
import json
import sys

import pytest

from devplane.actors.driver import opening
from devplane.actors.driver.launch import prepare
from devplane.actors.driver.process import AgentProcess
from devplane.schemas.errors import UserError

# Like Codex, it wants `authenticate` before a session.
AGENT = """
import json, sys
is_signed_in = False
for message in map(json.loads, sys.stdin):
    answer = {"result": json.loads(sys.argv[1])}
    if message["method"] == "authenticate":
        is_signed_in = message["params"]["methodId"] == "gateway"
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


def test_a_key_signs_in_by_the_method_that_stores_nothing(tmp_path):
    result = {"protocolVersion": 1, "sessionId": "s"}
    with pytest.raises(UserError, match="not signed in"):
        converse(tmp_path, result)
    assert converse(tmp_path, result, OPENAI_API_KEY="key") == result


OWN = '[model_providers.p]\nbase_url = "https://p.example"\nhttp_headers = {A = "b"}\n'


@pytest.mark.parametrize(
    ("settings", "url", "headers"),
    [
        ("", "https://api.openai.com/v1", {"OpenAI-Project": "mine"}),
        ('openai_base_url = "https://a.example"', "https://a.example", {"OpenAI-Project": "mine"}),
        (f'model_provider = "p"\n{OWN}', "https://p.example", {"A": "b"}),
        (f'profile = "x"\nprofiles.x.model_provider = "p"\n{OWN}', "https://p.example", {"A": "b"}),
    ],
)
def test_the_key_goes_where_codex_would_send_it(tmp_path, settings, url, headers):
    (tmp_path / "config.toml").write_text(settings)
    given = {"CODEX_HOME": str(tmp_path), "CODEX_API_KEY": "k", "OPENAI_PROJECT": "mine"}
    gateway = prepare("codex", [], given, tmp_path, tmp_path).login["_meta"]["gateway"]
    assert (gateway["baseUrl"], gateway["headers"]) == (
        url,
        headers | {"Authorization": "Bearer k"},
    )
