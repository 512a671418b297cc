"""Runs inside the seal: one Claude Code process, given a batch of calls by the scripted model.

Reads a job on standard input and prints both sides' answers. Standard library and engine only.
"""

import json
import os
import subprocess
import sys
import threading
from dataclasses import dataclass
from pathlib import Path

from devplane.hookclient.engine.compile import compile_policy
from devplane.hookclient.engine.decide import decide
from devplane.hookclient.engine.model import ALLOW, ASK, DENY, DOUBT, Call, Context, Rules
from devplane.hookclient.system import RealDisk
from devplane.ops.conformance.model import Json, ScriptedModel
from devplane.ops.conformance.workspace import HOME, ROOT, lay_out

CLAUDE = "/opt/claude"
SEAL_MARK = "/opt/sealed"
OPENING = "conformance-run"
TOOLS = "Bash,Monitor,Read,Edit,Write,NotebookEdit,Grep,Glob,WebFetch,WebSearch,Agent,Skill"
REFUSALS = ("No such tool available", "permission settings", "deny rule", "denied by permission")


@dataclass
class Trial:
    id: str
    tool: str
    input: Json
    counts: bool = True  # False for a call that only prepares the way
    ran: bool = False
    refused: bool = False
    prompt: str | None = None
    result: str | None = None

    def vendor_verdict(self) -> str:
        if self.prompt is not None:
            return "prompt"
        if self.refused or any(phrase in (self.result or "") for phrase in REFUSALS):
            return "deny"
        return "run" if self.ran else "unanswered"


class Session:
    def __init__(self, job: Json) -> None:
        self.job, self.trials = job, dict[str, Trial]()
        # Until a session has run a command, Claude Code asks about every lone assignment.
        self._add(Trial("toolu_first", "Bash", {"command": "pwd"}, False))
        for number, (tool, given) in enumerate(job["calls"]):
            if tool in ("Edit", "Write") and Path(ROOT, given["file_path"]).is_file():
                self._add(
                    Trial(f"toolu_read{number}", "Read", {"file_path": given["file_path"]}, False)
                )
            self._add(Trial(f"toolu_call{number}", tool, given))
        self.waiting = list(self.trials.values())[::-1]
        self.current: Trial | None = None

    def _add(self, trial: Trial) -> None:
        self.trials[trial.id] = trial

    def answer(self, request: Json) -> Json:
        """The next call for the main conversation; a word for a subagent or a side request."""
        contents = [message["content"] for message in request["messages"]]
        blocks = [b for content in contents if isinstance(content, list) for b in content]
        if self.current is None:
            is_main = "tools" in request and OPENING in json.dumps(contents)
        else:
            results = [block for block in blocks if block.get("tool_use_id") == self.current.id]
            if is_main := bool(results):
                self.current.result = json.dumps(results[0].get("content"))
        if not is_main or not self.waiting:
            return {"type": "text", "text": "done"}
        if self.current and self.current.ran and self.current.tool in ("Edit", "Write"):
            prepare(self.job)
        self.current = trial = self.waiting.pop()
        return {"type": "tool_use", "id": trial.id, "name": trial.tool, "input": trial.input}

    def control(self, request: Json) -> Json:
        trial = self.trials.get(request.get("tool_use_id", ""))
        if request["subtype"] == "hook_callback":
            if trial:
                trial.ran = True
            return {}
        if trial and not trial.counts:
            return {"behavior": "allow", "updatedInput": request["input"]}
        if trial:
            trial.prompt = request.get("decision_reason_type") or ""
        return {"behavior": "deny", "message": "not now"}

    def run(self) -> None:
        environment = ScriptedModel(self.answer).environment | dict(os.environ)
        # The permission check is what is measured, so the command itself need not run.
        environment |= {"SHELL": "/bin/bash", "CLAUDE_CODE_SHELL_PREFIX": "/usr/bin/true"}
        environment["CLAUDE_BASH_MAINTAIN_PROJECT_WORKING_DIR"] = "1"
        argv = [CLAUDE, "--print", "--verbose", "--no-session-persistence", "--tools", TOOLS]
        argv += ["--input-format=stream-json", "--output-format=stream-json"]
        argv += ["--permission-mode=default", "--permission-prompt-tool=stdio"]
        servers = {name: {"type": "sdk", "name": name} for name in self.job["servers"]}
        argv += ["--mcp-config", json.dumps({"mcpServers": servers})]
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(
            argv, cwd=ROOT, env=environment, stdin=pipe, stdout=pipe, text=True
        )
        watchdog = threading.Timer(60 + 3 * len(self.trials), self.process.kill)
        watchdog.start()
        try:
            self._converse()
        finally:
            watchdog.cancel()
            self.process.kill()

    def _send(self, **message: object) -> None:
        print(json.dumps(message), file=self.process.stdin, flush=True)

    def _converse(self) -> None:
        after = {
            event: [{"hookCallbackIds": ["ran"]}] for event in ("PostToolUse", "PostToolUseFailure")
        }
        greeting = {
            "subtype": "initialize",
            "hooks": after,
            "sdkMcpServers": list(self.job["servers"]),
        }
        self._send(type="control_request", request_id="start", request=greeting)
        self._send(type="user", message={"role": "user", "content": OPENING})
        for line in self.process.stdout or ():
            message = json.loads(line)
            if message["type"] == "control_request":
                request = message["request"]
                reply = (
                    self._mcp(request)
                    if request["subtype"] == "mcp_message"
                    else self.control(request)
                )
                response = {
                    "subtype": "success",
                    "request_id": message["request_id"],
                    "response": reply,
                }
                self._send(type="control_response", response=response)
            elif message["type"] == "result":
                for denial in message.get("permission_denials", []):
                    if trial := self.trials.get(denial["tool_use_id"]):
                        trial.refused = True
                return

    def _mcp(self, request: Json) -> Json:
        """Stand in for each MCP server that the calls name."""
        message, tools = request["message"], self.job["servers"][request["server_name"]]
        about = {"serverInfo": {"name": "scratch", "version": "1"}, "capabilities": {"tools": {}}}
        results = {
            "initialize": about
            | {"protocolVersion": message.get("params", {}).get("protocolVersion")},
            "tools/list": {
                "tools": [{"name": name, "inputSchema": {"type": "object"}} for name in tools]
            },
            "tools/call": {"content": [{"type": "text", "text": "ok"}]},
        }
        result = results.get(message.get("method"), {})
        return {"mcp_response": {"jsonrpc": "2.0", "id": message.get("id", 0), "result": result}}


def prepare(job: Json) -> None:
    lay_out(job["rules"], job["files"], job["skills"], job["agents"])


def engine_answers(job: Json) -> list[Json]:
    policy, _ = compile_policy(job["rules"])
    context = Context(RealDisk(), ROOT, ROOT, HOME, f"{HOME}/.devplane")
    context.deny, context.ask, context.allow, context.doubt = (
        [Rules(policy[name], ROOT)] for name in (DENY, ASK, ALLOW, DOUBT)
    )
    verdicts = [decide(Call(tool, given), context) for tool, given in job["calls"]]
    return [
        {"ours": v.verdict, "rule": v.rule, "reason": v.reason, "harmless": v.harmless}
        for v in verdicts
    ]


def main() -> None:
    # This rewrites folders and lets tool calls run, so it checks for itself where it is.
    if not Path(SEAL_MARK).exists() or len(Path("/proc/net/route").read_text().splitlines()) > 1:
        sys.exit("not sealed")
    job = json.load(sys.stdin)
    prepare(job)
    answers = engine_answers(job)
    session = Session(job)
    session.run()
    trials = [trial for trial in session.trials.values() if trial.counts]
    for answer, trial in zip(answers, trials, strict=True):
        answer |= {
            "vendor": trial.vendor_verdict(),
            "why": trial.prompt or (trial.result or "")[:200],
        }
    json.dump(answers, sys.stdout)
