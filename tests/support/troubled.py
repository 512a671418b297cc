"""An ACP agent whose provider or process goes wrong, as its one argument says.

Each turn is taken once, whichever process is running: {"run": LINE}, {"error": FIELDS}, or
{"hang": METHOD}, which never answers that request. With "again", the last repeats for ever.
With "command", it first announces a call of that command, which it never says is over.
"""

import json
import os
import subprocess
import sys
from pathlib import Path

SCRIPT = json.loads(sys.argv[1])
LOG, TURNS = Path(SCRIPT["log"]), SCRIPT["turns"]
TAKEN = LOG.with_suffix(".taken")


def take(method):
    count = TAKEN.stat().st_size if TAKEN.exists() else 0
    turn = (TURNS[count:] or [each for each in TURNS[-1:] if each.get("again")] or [{}])[0]
    if turn.get("hang", "session/prompt") != method:
        return {}
    with TAKEN.open("a") as file:
        file.write(".")
    return turn


for request in map(json.loads, sys.stdin):
    if "id" not in request:
        continue
    method, blocks = request["method"], request["params"].get("prompt", [])
    with LOG.open("a") as file:
        print(json.dumps([method, "".join(each["text"] for each in blocks)]), file=file)
    turn = take(method)
    if "command" in turn:
        call = {"sessionUpdate": "tool_call", "toolCallId": "c", "kind": "execute"}
        said = {"update": call | {"rawInput": {"command": turn["command"]}}}
        print(json.dumps({"method": "session/update", "params": said}), flush=True)
    if "run" in turn:
        subprocess.run(turn["run"], shell=True, stdin=subprocess.DEVNULL, stdout=sys.stderr)
    result = {"agentCapabilities": {"loadSession": True}, "sessionId": f"s{os.getpid()}"}
    answer = {"result": result | {"stopReason": "end_turn"}}
    if "error" in turn:
        answer = {"error": {"code": -32603} | turn["error"]}
    if "hang" not in turn:
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **answer}), flush=True)
