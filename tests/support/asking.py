"""An agent that asks about one tool call, of any shape: `python asking.py CALL_AS_JSON`."""

import json
import shlex
import sys

from devplane.ops.demo.agent import OPTIONS, ScriptedAgent, send


class AskingAgent(ScriptedAgent):
    def take(self, step):
        call = {"toolCallId": "call-1", "title": "a call", "rawInput": {}} | step
        asked = {"sessionId": self.session, "toolCall": call, "options": OPTIONS}
        send(id=1, method="session/request_permission", params=asked)
        sys.stdin.readline()


def ask_once(machine, name="script", **call):
    machine.agent(name, shlex.join([sys.executable, "-I", __file__, json.dumps(call)]))


if __name__ == "__main__":
    AskingAgent({"turns": [[json.loads(sys.argv[1])]]}).serve()
