"""GitHub Copilot's hook dialect."""

from devplane.hookclient import leanjson, patches
from devplane.hookclient.dialect import BEFORE_CALL, BEFORE_PROMPT, Dialect, Json, explanation
from devplane.hookclient.engine.model import ALLOW, ASK, DENY, NONE, Call, Verdict
from devplane.hookclient.processes import agent_pid, read_proc

DECIDING = {"preToolUse": BEFORE_CALL, "permissionRequest": BEFORE_PROMPT}
OBSERVED = {
    "sessionStart": "started",
    "userPromptSubmitted": "prompted",
    "postToolUse": "ran",
    "postToolUseFailure": "ran",
    "notification": "notice",
    "agentStop": "stopped",
    "sessionEnd": "ended",
}
# tool: (the name that rules use, their name for its main parameter, Copilot's names for that)
TOOLS = {
    "write_bash": ("Bash", "command", "input"),
    "powershell": ("PowerShell", "command", "command"),
    "write_powershell": ("PowerShell", "command", "input"),
    "view": ("Read", "file_path", "path"),
    "view_image": ("Read", "file_path", "path"),
    "read": ("Read", "file_path", "path file_path"),
    "edit": ("Edit", "file_path", "path file_path"),
    "str_replace_editor": ("Edit", "file_path", "path"),
    "grep": ("Grep", "path", "paths path"),
    "rg": ("Grep", "path", "paths path"),
    "glob": ("Glob", "path", "paths path"),
    "web_fetch": ("WebFetch", "url", "url"),
    "web_search": ("WebSearch", "query", "query"),
    "task": ("Agent", "subagent_type", "agent_type"),
    "skill": ("Skill", "skill", "skill"),
    "ask_user": ("AskUserQuestion", "question", "question"),
    "exit_plan_mode": ("ExitPlanMode", "plan", "summary"),
}
MAX_SPLITS = 16


class Copilot(Dialect):
    vendor, title, project_variable = "copilot", "Copilot", "COPILOT_PROJECT_DIR"
    deciding, observed = DECIDING, OBSERVED

    def calls(self) -> list[Call]:
        name, given = self.text("toolName"), self.payload.get("toolArgs")
        given = self.payload.get("toolInput") if given is None else given
        if isinstance(given, str) and given.lstrip().startswith("{"):
            given = leanjson.loads(given.encode("utf-8", "replace"))  # as its reference has it
        if name == "apply_patch":
            return patches.edits(given)
        parameters = self.parameters(given)
        if name == "bash":
            return patches.shell(parameters)
        if name == "str_replace_editor" and parameters.get("command") in ("view", "create"):
            name = str(parameters["command"])
        if name == "create":
            return patches.creation({"file_path": parameters.get("path")})
        if name in TOOLS:
            tool, ours, theirs = TOOLS[name]
            value = next(filter(None, map(parameters.get, theirs.split())), "")
            parameters = {key: each for key, each in parameters.items() if key != "command"}
            values = value if isinstance(value, list) else [value]
            return [Call(tool, parameters | {ours: each}) for each in values]
        # An MCP tool is SERVER/TOOL or SERVER-TOOL, and either name may hold a hyphen of its own.
        mark = "/" if "/" in name else "-"
        splits = [at for at, char in enumerate(name) if char == mark][::-1][:MAX_SPLITS]
        names = [f"mcp__{name[:at]}__{name[at + 1 :]}" for at in splits]
        return [Call(each, parameters) for each in names or [name] if each]

    def honoured(self, channel: str, verdict: Verdict) -> Verdict:
        """A hook's grant overrides Copilot's own --deny-tool and --deny-url, so look for those."""
        if verdict.verdict == ALLOW:
            arguments = read_proc(agent_pid(self.vendor), "cmdline")
            if not arguments or b"\0--deny-" in arguments:
                reason = "Copilot may have denials of its own, which a grant would override"
                return Verdict(NONE, "", f"{verdict.rule} would grant it, but {reason}")
        return verdict

    def answer(self, channel: str, verdict: Verdict) -> Json:
        if channel == BEFORE_CALL and verdict.verdict in (DENY, ASK):
            reason = explanation(verdict)
            return {"permissionDecision": verdict.verdict, "permissionDecisionReason": reason}
        if channel == BEFORE_PROMPT and verdict.verdict == DENY:
            return {"behavior": DENY, "message": explanation(verdict)}
        return {"behavior": ALLOW} if (channel, verdict.verdict) == (BEFORE_PROMPT, ALLOW) else {}


DIALECT = Copilot
