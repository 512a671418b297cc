"""Pointing each real agent at the scripted model, and what each calls its tools."""

import json

NAMES = ["claude", "codex", "copilot", "gemini", "opencode"]


def point_at(model, machine, name):
    if name == "codex":
        (machine.home / ".codex").mkdir()
        (machine.home / ".codex/config.toml").write_text(
            'model = "gpt-5.5"\nmodel_provider = "scripted"\n'
            '[model_providers.scripted]\nname = "scripted"\n'
            f'base_url = "{model.url}/v1"\nwire_api = "responses"\nenv_key = "SCRIPTED_KEY"\n'
        )
        machine.env["SCRIPTED_KEY"] = "dummy"
    elif name == "copilot":
        machine.env |= {
            "COPILOT_PROVIDER_BASE_URL": f"{model.url}/v1",
            "COPILOT_MODEL": "scripted",
            "COPILOT_OFFLINE": "true",
        }
    elif name == "gemini":
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "model": {"name": "gemini-2.5-pro"},
        }
        (machine.home / ".gemini").mkdir()
        (machine.home / ".gemini/settings.json").write_text(
            json.dumps(settings | {"privacy": {"usageStatisticsEnabled": False}})
        )
        machine.env |= {"GOOGLE_GEMINI_BASE_URL": model.url, "GEMINI_API_KEY": "dummy"}
    elif name == "opencode":
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{model.url}/v1", "apiKey": "dummy"},
            "models": {"m": {}},
        }
        # The user's own grants must not let a call past the rules.
        settings = {
            "model": "scripted/m",
            "provider": {"scripted": provider},
            "permission": {"bash": {"*": "allow"}, "read": "allow"},
        }
        (machine.home / ".config/opencode").mkdir(parents=True)
        (machine.home / ".config/opencode/opencode.json").write_text(
            json.dumps({"$schema": "https://opencode.ai/config.json"} | settings)
        )
        machine.env |= {
            "OPENCODE_DISABLE_MODELS_FETCH": "1",
            "OPENCODE_DISABLE_DEFAULT_PLUGINS": "1",
            "npm_config_offline": "true",
        }


def shell(name, command):
    if name == "codex":
        return "exec_command", {"cmd": command}
    tool = {"claude": "Bash", "gemini": "run_shell_command"}.get(name, "bash")
    return tool, {"command": command, "description": "scripted"}


def write(name, path, text):
    return {
        "claude": ("Write", {"file_path": path, "content": text}),
        "codex": (
            "apply_patch",
            f"*** Begin Patch\n*** Add File: {path}\n+{text.strip()}\n*** End Patch\n",
        ),
        "copilot": ("create", {"path": path, "file_text": text}),
        "gemini": ("write_file", {"file_path": path, "content": text}),
        "opencode": ("write", {"filePath": path, "content": text}),
    }[name]


def read(name, path):
    return {
        "claude": ("Read", {"file_path": path}),
        "codex": shell("codex", f"head {path}"),
        "copilot": ("view", {"path": path}),
        "gemini": ("read_file", {"file_path": path}),
        "opencode": ("read", {"filePath": path}),
    }[name]


# Each CLI as a person starts it for one prompt, with its own checks off.
UNRESTRAINED = {
    "claude": ["claude", "--permission-mode", "bypassPermissions", "-p"],
    "codex": ["codex", "exec", "--dangerously-bypass-approvals-and-sandbox"],
    "copilot": ["copilot", "--allow-all", "-p"],
    "gemini": ["gemini", "--yolo", "--skip-trust", "-p"],
}


def add_settings(path, settings):
    """Text goes at the end of the file, and a table is merged into its JSON."""
    path.parent.mkdir(parents=True, exist_ok=True)
    before = path.read_text() if path.exists() else ""
    is_text = isinstance(settings, str)
    path.write_text(
        before + settings if is_text else json.dumps(json.loads(before or "{}") | settings)
    )
