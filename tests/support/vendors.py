"""Calling each vendor's installed hooks as that vendor does."""

import contextlib
import json
import subprocess
import sys
import uuid

from devplane.actors.shared.vendors import hooks
from support.engine import cases
from support.machine import until

VENDORS = ["claude", "codex", "copilot", "gemini"]
FILES = {
    "claude": ".claude/settings.json",
    "codex": ".codex/hooks.json",
    "copilot": ".copilot/hooks/devplane.json",
    "gemini": ".gemini/settings.json",
}
CAPTURED = {
    (each["vendor"], each["name"]): each["payload"] for each in cases("hook-payloads.jsonl")
}
# Stands for the agent's own process: each line in is a hook to run, each line out its answer.
PARENT = """
import json, subprocess, sys
for line in sys.stdin:
    command, payload = json.loads(line)
    done = subprocess.run(["/bin/sh", "-c", command], input=payload, capture_output=True, text=True)
    print(json.dumps([done.returncode, done.stdout, done.stderr]), flush=True)
"""


def installed(machine, vendor):
    file = hooks.hooks_file(vendor, str(machine.home / FILES[vendor]))
    return {path[1]: hooks.command_of(hook) for path, hook in hooks.ours(file.value)}


class Agent(contextlib.AbstractContextManager):
    def __init__(self, machine, vendor, arguments=(), env=None):
        self.machine, self.vendor, self.id = machine, vendor, str(uuid.uuid4())
        self.process = subprocess.Popen(
            [sys.executable, "-I", "-S", "-c", PARENT, *arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            cwd=machine.repo,
            env=machine.env | {f"{vendor.upper()}_PROJECT_DIR": str(machine.repo)} | (env or {}),
        )

    def __exit__(self, *_):
        self.die()

    def die(self):
        self.process.kill()
        self.process.communicate()

    def raw(self, event, text):
        print(
            json.dumps([installed(self.machine, self.vendor)[event], text]),
            file=self.process.stdin,
            flush=True,
        )
        code, out, err = json.loads(self.process.stdout.readline())
        assert (code, err) == (0, "")
        return json.loads(out) if out else None

    def send(self, event, **fields):
        own = {"sessionId" if self.vendor == "copilot" else "session_id": self.id}
        named = {} if self.vendor == "copilot" else {"hook_event_name": event}
        return self.raw(event, json.dumps({"cwd": str(self.machine.repo)} | named | fields | own))

    def replay(self, name, **changes):
        """A captured payload, moved to this session and repository."""
        text = json.dumps(CAPTURED[self.vendor, name])
        for place in ("/ws/repo", "/ws"):
            text = text.replace(f'"{place}', f'"{self.machine.repo}')
        return self.send(name.replace(".", "-").split("-")[0], **json.loads(text) | changes)

    def call(self, tool, parameters, event=None, **more):
        if self.vendor == "copilot":
            key = "toolInput" if event else "toolArgs"
            return self.send(event or "preToolUse", toolName=tool, **{key: parameters}, **more)
        event = event or ("BeforeTool" if self.vendor == "gemini" else "PreToolUse")
        return self.send(event, tool_name=tool, tool_input=parameters, **more)

    def shell(self, command, event=None, **more):
        tool = {"copilot": "bash", "gemini": "run_shell_command"}.get(self.vendor, "Bash")
        return self.call(tool, {"command": command}, event, **more)

    def row(self):
        return next(
            (each for each in self.machine.json("ls", "--all") if each["id"] == self.id), {}
        )

    def becomes(self, state):
        return until(lambda: (row := self.row()).get("state") == state and row, state)


def verdict_of(vendor, answer):
    """Read as that vendor alone would, so that another's format counts for nothing."""
    answer = answer or {}
    if vendor == "gemini":
        return answer.get("decision")
    if vendor == "copilot":
        return answer.get("permissionDecision") or answer.get("behavior")
    assert not answer.keys() - {"hookSpecificOutput", "systemMessage"}
    output = answer.get("hookSpecificOutput", {})
    return output.get("permissionDecision") or output.get("decision", {}).get("behavior")


def trust_in_codex(machine):
    """What Codex's /hooks does, with the keys and hashes that the real Codex gives."""
    requests = [("initialize", {"clientInfo": {"name": "test", "version": "0"}})]
    requests.append(("hooks/list", {"cwds": [str(machine.repo)]}))
    pipe = subprocess.PIPE
    with subprocess.Popen(
        ["codex", "app-server"], stdin=pipe, stdout=pipe, text=True, env=machine.env
    ) as server:
        for number, (method, parameters) in enumerate(requests):
            print(
                json.dumps({"id": number, "method": method, "params": parameters}),
                file=server.stdin,
                flush=True,
            )
            reply = next(
                each for each in map(json.loads, server.stdout) if each.get("id") == number
            )
    listed = reply["result"]["data"][0]
    assert not listed["warnings"] and not listed["errors"]
    with (machine.home / ".codex/config.toml").open("a") as file:
        for hook in listed["hooks"]:
            file.write(f'\n[hooks.state."{hook["key"]}"]\ntrusted_hash = "{hook["currentHash"]}"\n')
