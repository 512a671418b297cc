"""An ACP agent that follows a script instead of a model: `python agent.py SCRIPT.json`.

It asks permission for each step and really carries out the ones that are allowed. The script
holds one list of steps for each prompt: {"read": PATH}, {"write": PATH, "text": TEXT},
{"run": COMMAND}, {"say": TEXT} or {"cost": DOLLARS}. A conversation that is loaded again follows
the lists under "reloaded" instead.
"""

import json
import os
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

Json = dict[str, Any]
OPTIONS = [
    {"optionId": "no", "name": "Refuse", "kind": "reject_once"},
    {"optionId": "always", "name": "Always allow", "kind": "allow_always"},
    {"optionId": "yes", "name": "Allow", "kind": "allow_once"},
]


def send(**message: object) -> None:
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


class ScriptedAgent:
    def __init__(self, script: Json) -> None:
        self.turns, self.pause = iter(script["turns"]), script.get("pause", 0)
        self.script = script
        self.session, self.calls = os.urandom(16).hex(), 0

    def serve(self) -> None:
        for line in iter(sys.stdin.readline, ""):
            request = json.loads(line)
            if "id" in request and "method" in request:
                send(id=request["id"], result=self.answer(request["method"], request["params"]))

    def answer(self, method: str, parameters: Json) -> Json:
        if method == "initialize":
            return {"protocolVersion": 1, "agentCapabilities": {"loadSession": True}}
        if method == "session/new":
            return {"sessionId": self.session}
        if method == "session/load":
            self.session, self.turns = (
                parameters["sessionId"],
                iter(self.script.get("reloaded", [])),
            )
        if method != "session/prompt":
            return {}
        # Commands in the script can read what the agent was told.
        os.environ["PROMPT"] = "".join(block.get("text", "") for block in parameters["prompt"])
        for step in next(self.turns, []):
            time.sleep(self.pause)
            self.take(step)
        return {"stopReason": "end_turn"}

    def take(self, step: Json) -> None:
        if "say" in step:
            text = {"type": "text", "text": step["say"]}
            self.update(sessionUpdate="agent_message_chunk", content=text)
        elif "cost" in step:
            self.update(
                sessionUpdate="usage_update", cost={"amount": step["cost"], "currency": "USD"}
            )
        elif "run" in step:
            if self.may("execute", step["run"], {"command": step["run"]}):
                subprocess.run(step["run"], shell=True, stdin=subprocess.DEVNULL, stdout=sys.stderr)
                done = {"toolCallId": f"call-{self.calls}", "status": "completed"}
                self.update(sessionUpdate="tool_call_update", **done)
        else:
            path = Path(step.get("write") or step["read"]).absolute()
            if (
                self.may("edit" if "write" in step else "read", path.name, {"path": str(path)})
                and "write" in step
            ):
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_text(step["text"])

    def update(self, **update: object) -> None:
        send(method="session/update", params={"sessionId": self.session, "update": update})

    def may(self, kind: str, title: str, raw_input: Json) -> bool:
        number = self.calls = self.calls + 1
        call = {"toolCallId": f"call-{number}", "kind": kind, "title": title, "rawInput": raw_input}
        parameters = {"sessionId": self.session, "toolCall": call, "options": OPTIONS}
        send(id=number, method="session/request_permission", params=parameters)
        for line in iter(sys.stdin.readline, ""):
            reply = json.loads(line)
            if reply.get("id") == number and "method" not in reply:
                return bool(reply.get("result", {}).get("outcome", {}).get("optionId") == "yes")
        sys.exit(0)


if __name__ == "__main__":
    ScriptedAgent(json.loads(Path(sys.argv[1]).read_bytes())).serve()
