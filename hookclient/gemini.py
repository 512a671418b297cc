"""Gemini CLI's hook dialect. It has no event that can grant, and an ask hangs it under -p."""

from devplane.hookclient.dialect import BEFORE_CALL, Dialect, Json, explanation
from devplane.hookclient.engine.model import DENY, Call, Verdict
from devplane.hookclient.engine.paths import join

DECIDING = {"BeforeTool": BEFORE_CALL}
OBSERVED = {
    "SessionStart": "started",
    "BeforeAgent": "prompted",
    "AfterTool": "ran",
    "Notification": "notice",
    "AfterAgent": "stopped",
    "SessionEnd": "ended",
}
# tool: (the name that rules use, their name for its main parameter, Gemini's name for that)
TOOLS = {
    "run_shell_command": ("Bash", "command", "command"),
    "read_file": ("Read", "file_path", "file_path"),
    "write_file": ("Write", "file_path", "file_path"),
    "replace": ("Edit", "file_path", "file_path"),
    "grep_search": ("Grep", "path", "dir_path"),
    "search_file_content": ("Grep", "path", "dir_path"),
    "glob": ("Glob", "path", "dir_path"),
    "list_directory": ("Glob", "path", "dir_path"),
    "google_web_search": ("WebSearch", "query", "query"),
    "invoke_agent": ("Agent", "subagent_type", "agent_name"),
    "activate_skill": ("Skill", "skill", "name"),
    "ask_user": ("AskUserQuestion", "questions", "questions"),
    "exit_plan_mode": ("ExitPlanMode", "plan", "plan_path"),
}


class Gemini(Dialect):
    vendor, title, project_variable = "gemini", "Gemini", "GEMINI_PROJECT_DIR"
    deciding, observed = DECIDING, OBSERVED

    def started_in(self) -> str:
        return super().started_in() or self.text("cwd")

    def cwd(self) -> str:
        given = Call("", self.parameters(self.payload.get("tool_input")))
        moves = self.text("tool_name") == "run_shell_command" and given.text("dir_path")
        return join(self.text("cwd"), moves) if moves else self.text("cwd")

    def calls(self) -> list[Call]:
        name, parameters = self.text("tool_name"), self.parameters(self.payload.get("tool_input"))
        given, server = Call("", parameters), self.payload.get("mcp_context")
        if isinstance(server, dict):
            name = f"mcp__{server.get('server_name')}__{server.get('tool_name')}"
        elif name == "web_fetch":
            words = f"{given.text('url')} {given.text('prompt')}".split()
            urls = [word[max(word.lower().find("http"), 0) :] for word in words if "://" in word]
            return [Call("WebFetch", {"url": url.rstrip(".,;:)>\"'")}) for url in urls or [""]]
        elif name == "read_many_files":
            listed = parameters.get("include") or parameters.get("paths") or [""]
            return [
                _search(str(each)) for each in (listed if isinstance(listed, list) else [listed])
            ]
        elif name in TOOLS:
            tool, ours, theirs = TOOLS[name]
            value = given.text(theirs) or given.text(ours)
            if tool == "Grep":
                parameters = {"glob": given.text("include_pattern") or given.text("include")}
            values = _spellings(value) if ours.endswith("path") else [value]
            return [Call(tool, parameters | {ours: each}) for each in values]
        return [Call(name, parameters)] if name else []

    def honoured(self, channel: str, verdict: Verdict) -> Verdict:
        return self.refused_instead(verdict)

    def answer(self, channel: str, verdict: Verdict) -> Json:
        return {"decision": DENY, "reason": explanation(verdict)} if verdict.verdict == DENY else {}


def _search(pattern: str) -> Call:
    """Reading by a glob is a search below its fixed part."""
    names = pattern.split("/")
    fixed = next((at for at, name in enumerate(names) if {*name} & {*"*?[{("}), len(names))
    return Call("Grep", {"path": "/".join(names[:fixed]), "glob": "".join(names[fixed:][-1:])})


def _spellings(path: str) -> list[str]:
    """Gemini also takes a path as a URL, with escapes, or after an @."""
    plain = path.replace("\0", "").removeprefix("@").removeprefix("file://")
    if "%" in plain:
        from urllib.parse import unquote

        plain = unquote(plain)
    return [path] if plain == path else [path, plain]


DIALECT = Gemini
