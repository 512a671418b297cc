"""A first piece of work, for somebody who has set nothing up but a key."""

import io
import json
import tarfile
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from devplane.actors.shared.projects.agents import BUILT_IN
from support import agents
from support.sealed import AGENTS

pytestmark = pytest.mark.sealed


class Registry(BaseHTTPRequestHandler):
    """Serves the installed adapter to npm, without the packages that it depends on."""

    def do_GET(self):
        folder = AGENTS / "node_modules" / BUILT_IN["claude"].package
        manifest = json.loads((folder / "package.json").read_text())
        manifest = {key: manifest[key] for key in ("name", "version", "type", "bin")}
        body = io.BytesIO()
        if self.path == "/adapter.tgz":
            with tarfile.open(fileobj=body, mode="w:gz", compresslevel=1) as archive:
                archive.add(folder / "dist", "package/dist")
                entry = tarfile.TarInfo("package/package.json")
                entry.size = len(text := json.dumps(manifest).encode())
                archive.addfile(entry, io.BytesIO(text))
        else:
            manifest["dist"] = {"tarball": f"http://{self.headers['Host']}/adapter.tgz"}
            listing = {"name": manifest["name"], "versions": {manifest["version"]: manifest}}
            body.write(json.dumps(listing).encode())
        self.send_response(200)
        self.end_headers()
        self.wfile.write(body.getvalue())


def test_the_default_agent_is_fetched_and_does_the_work(machine, model):
    (machine.home / ".npm").mkdir()  # above what npx installs, so that Node finds the rest here
    (machine.home / ".npm/node_modules").symlink_to(AGENTS / "node_modules")
    machine.env["PATH"] = f"{AGENTS}/node/bin:/usr/bin:/bin"
    machine.project(gates={"check": ["grep 42 answer.txt"]})
    assert machine.json("agents")[0]["state"] == "fetched on first use"
    model.steps = [
        lambda: agents.write(
            "claude", f"{machine.json('work', 'list')[0]['worktree']}/answer.txt", "42\n"
        )
    ]

    with HTTPServer(("127.0.0.1", 0), Registry) as registry:
        threading.Thread(target=registry.serve_forever, daemon=True).start()
        npm = {"npm_config_registry": f"http://127.0.0.1:{registry.server_port}"}
        npm |= {"npm_config_audit": "false", "npm_config_update_notifier": "false"}
        work = machine.json("work", "start", "answer", "--accept-edits", "--wait", env=npm)
        registry.shutdown()

    assert (work["agent"], work["verified"], work["changed"]) == ("claude", True, ["answer.txt"])
    assert list(machine.home.glob(".npm/_npx/*/node_modules/.bin/claude-agent-acp"))


@pytest.mark.parametrize("variable", ["OPENAI_API_KEY", "CODEX_API_KEY"])
def test_codex_signs_in_with_only_a_key_and_does_not_keep_it(machine, model, variable):
    settings = f'model = "gpt-5.5"\nopenai_base_url = "{model.url}/v1"\n'
    agents.add_settings(machine.home / ".codex/config.toml", settings)
    machine.project(gates={"check": ["test -f made"]}, policy={"auto_allow": ["Bash(touch *)"]})
    model.steps = ["not yet", agents.shell("codex", "touch made")]
    # A login that is stored even for a moment would be found at the link's end.
    (machine.home / ".codex/auth.json").symlink_to("stored")

    work = machine.work("--wait", agent="codex", env={variable: "KEY-CANARY"})

    assert work["verified"] and model.keys == {"Bearer KEY-CANARY"}
    assert (machine.home / ".codex/auth.json").is_symlink()
    kept = [path for path in (machine.home / ".codex").rglob("*") if path.is_file()]
    assert [path for path in kept if b"KEY-CANARY" in path.read_bytes()] == []


def test_gemini_needs_only_a_key(machine, model):
    agents.point_at(model, machine, "gemini")
    settings = json.loads((path := machine.home / ".gemini/settings.json").read_text())
    del settings["security"]
    path.write_text(json.dumps(settings))
    machine.project(gates={"check": ["test -f made"]}, policy={"auto_allow": ["Bash(touch *)"]})
    model.steps = [agents.shell("gemini", "touch made")]
    assert machine.work("--wait", agent="gemini")["verified"]
