"""The hook that a driven Codex is given for one run, called as Codex calls it."""

import json
import sys

CALLER = """
import json, os, subprocess, sys
[hook] = json.loads(os.environ["CODEX_CONFIG"])["hooks"]["PreToolUse"][0]["hooks"]
answers = {}
for command in ("touch a", "rm a"):
    call = {"tool_name": "Bash", "tool_input": {"command": command}, "tool_use_id": command}
    options = {"input": json.dumps(call), "capture_output": True, "text": True}
    answers[command] = subprocess.run(hook["command"], shell=True, **options).stdout
json.dump(answers, open(sys.argv[1], "w"))
"""


def test_the_hook_gets_the_rules_answer(machine):
    machine.project(policy={"auto_allow": ["Bash"], "never_auto": ["Bash(rm *)"]})
    (caller := machine.top / "caller.py").write_text(CALLER)
    heard = machine.top / "heard.json"
    machine.script([{"run": f"{sys.executable} {caller} {heard}"}], name="codex")
    machine.work("--wait", agent="codex")
    answers = json.loads(heard.read_text())
    refusal = json.loads(answers["rm a"])["hookSpecificOutput"]
    assert answers["touch a"] == "" and refusal["permissionDecision"] == "deny"
    assert "Bash(rm *)" in refusal["permissionDecisionReason"]
