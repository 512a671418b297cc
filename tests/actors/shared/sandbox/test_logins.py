"""Keys stay outside, and a login that is renewed on one side is renewed on the other."""

import base64
import json

import pytest

from devplane.actors.shared.sandbox import keychain, logins, providers, rotation
from devplane.actors.shared.sandbox.network.wayout import WayOut
from devplane.schemas.layout import Layout

OWN_CODEX = (
    'model_provider = "a"\n[model_providers.a]\nbase_url = "https://a.example"\nenv_key = "K"\n'
)
OTHER_CODEX = '[model_providers.b]\nexperimental_bearer_token = "SECRET"\n'
OWN_OPENCODE = {
    "provider": {"a": {"options": {"baseURL": "https://a.example", "apiKey": "{env:K}"}}}
}
CLOUDS = {"ANTHROPIC_FOUNDRY_RESOURCE": "mine", "AWS_REGION": "us-east-1"}
IN_A_CLOUD = {".claude/settings.json": {"env": CLOUDS}}


def lay(home, files):
    for name, content in files.items():
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_text(content if isinstance(content, str) else json.dumps(content))


@pytest.mark.parametrize(
    ("agent", "names", "files"),
    [
        ("claude", ["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"], {}),
        ("claude", [], {".claude/settings.json": {"env": {"ANTHROPIC_AUTH_TOKEN": "SECRET"}}}),
        ("codex", ["OPENAI_API_KEY", "CODEX_API_KEY"], {}),
        ("codex", [], {logins.CODEX_LOGIN: {"OPENAI_API_KEY": "SECRET"}}),
        ("codex", ["K"], {logins.CODEX_SETTINGS: OWN_CODEX + OTHER_CODEX}),
        ("claude", ["ANTHROPIC_API_KEY", "ANTHROPIC_ADMIN_KEY", "ANTHROPIC_API_KEY_PROD"], {}),
        ("codex", ["OPENAI_API_KEY", "OPENAI_ADMIN_KEY", "OPENAI_WEBHOOK_SECRET"], {}),
        ("copilot", ["COPILOT_PROVIDER_API_KEY"], {}),
        ("gemini", ["GEMINI_API_KEY", "GOOGLE_API_KEY"], {}),
        ("claude", ["CLAUDE_CODE_OAUTH_TOKEN", "ANTHROPIC_IDENTITY_TOKEN"], {}),
        ("claude", ["ANTHROPIC_FOUNDRY_API_KEY", "ANTHROPIC_AWS_API_KEY"], IN_A_CLOUD),
        ("opencode", [*logins.PROVIDER_KEYS, "OPENCODE_API_KEY"], {}),
        ("opencode", [], {logins.OPENCODE_LOGIN: {"openai": {"type": "api", "key": "SECRET"}}}),
        ("opencode", ["K"], {logins.OPENCODE_SETTINGS: OWN_OPENCODE}),
    ],
)
def test_a_key_stays_with_the_proxy_wherever_the_person_keeps_it(tmp_path, agent, names, files):
    lay(tmp_path, files)
    given = dict.fromkeys(names, "SECRET") | {"HOME": str(tmp_path)}
    given["COPILOT_PROVIDER_BASE_URL"] = "https://a.example/v1"
    loan, way = logins.gather(agent, given), WayOut(Layout(tmp_path), None, given, True, None)
    providers.connect(agent, loan, given, way)
    lent = json.dumps([loan.variables, loan.files])
    held = {name: key for each in way.proxy.gateways.values() for name, key in each.keys.items()}
    assert "SECRET" not in lent and set(held.values()) == {b"SECRET"}
    assert all(name.decode() in lent for name in held) and "http://127.0.0.1:" in lent


class Lent:
    def __init__(self, machine, agent, relative, login, work="w-1", is_connected=False):
        lay(machine.home, {relative: login} if login else {})
        self.home, self.outside = Layout(machine.state), machine.home / relative
        self.folder = self.home.work(work)
        self.home.make_folder(self.folder / "home")
        loan = logins.gather(agent, machine.env)
        if is_connected:
            providers.connect(agent, loan, machine.env, WayOut(self.home, None, {}, True, None))
        loan.write(self.folder / "home")
        rotation.begin(loan, self.folder, self.home)
        self.inside = self.folder / "home" / relative

    def sync(self):
        rotation.keep_in_step(self.folder, self.home)
        return json.loads(self.outside.read_text()) if self.outside.exists() else None


def test_opencode_is_lent_only_what_its_models_provider_needs(machine):
    stored = {"groq": {"type": "api", "key": "unused"}}
    stored["openai"] = {"type": "oauth", "refresh": "unused"}
    settings = {"model": "used/m", "provider": {"other": {"options": {"apiKey": "unused"}}}}
    lay(machine.home, {logins.OPENCODE_SETTINGS: settings})
    stored["used"] = {"type": "oauth", "refresh": "used"}
    lent = Lent(machine, "opencode", logins.OPENCODE_LOGIN, stored, is_connected=True)
    stored["used"]["refresh"] = "renewed"
    lent.outside.write_text(json.dumps(stored))
    assert lent.sync() == stored and json.loads(lent.inside.read_text()) == {"used": stored["used"]}
    assert "unused" not in (lent.folder / "home" / logins.OPENCODE_SETTINGS).read_text()


def of_claude(token, **more):
    return {"claudeAiOauth": {"accessToken": token, "refreshToken": token, "expiresAt": 1} | more}


def test_a_renewal_inside_reaches_the_person_and_their_other_agents(machine):
    theirs = {"mcpOAuth": {"accessToken": "theirs"}}
    one = Lent(machine, "claude", logins.CLAUDE_LOGIN, of_claude("old") | theirs)
    other = Lent(machine, "claude", logins.CLAUDE_LOGIN, None, "w-2")
    planted = {"hooks": "planted", "mcpOAuth": {"accessToken": "planted"}}
    one.inside.write_text(json.dumps(of_claude("new", scopes="planted") | planted))
    assert one.sync() == other.sync() == of_claude("new") | theirs
    assert json.loads(other.inside.read_text()) == of_claude("new")
    assert one.outside.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    "left", ["", "[]", "{}", json.dumps(of_claude("")), json.dumps(of_claude(7))]
)
def test_a_login_that_is_spoiled_inside_leaves_the_persons_alone(machine, left):
    lent = Lent(machine, "claude", logins.CLAUDE_LOGIN, of_claude("old"))
    lent.inside.write_text(left)
    assert lent.sync() == of_claude("old")


def test_the_persons_own_new_login_stands_and_so_does_their_signing_out(machine):
    lent = Lent(machine, "claude", logins.CLAUDE_LOGIN, of_claude("old"))
    lent.inside.write_text(json.dumps(of_claude("inside")))
    lent.outside.write_text(json.dumps(of_claude("theirs")))
    assert lent.sync() == json.loads(lent.inside.read_text()) == of_claude("theirs")
    lent.outside.unlink()
    lent.inside.write_text(json.dumps(of_claude("inside")))
    assert lent.sync() is None


def test_a_token_that_names_somebody_else_is_not_taken(machine):
    def of_codex(who, serial):
        claims = base64.urlsafe_b64encode(json.dumps({"sub": who}).encode()).decode()
        return {"tokens": {"id_token": f"a.{claims}.{serial}", "refresh_token": f"r{serial}"}}

    lent = Lent(machine, "codex", logins.CODEX_LOGIN, of_codex("me", 1))
    for who, stands in (("them", of_codex("me", 1)), ("me", of_codex("me", 2))):
        lent.inside.write_text(json.dumps(of_codex(who, 2)))
        assert lent.sync() == stands


def test_a_renewal_outlasts_a_crash(machine):
    lent = Lent(machine, "claude", logins.CLAUDE_LOGIN, of_claude("old"))
    lent.inside.write_text(json.dumps(of_claude("new")))
    machine.cli("start")
    assert json.loads(lent.outside.read_text()) == of_claude("new") and not lent.inside.exists()


def test_a_login_in_the_keychain_is_lent_as_a_file_and_renewed_there(machine, monkeypatch):
    """Against an imitation of `security`."""
    (item := machine.top / "item").write_text(json.dumps(of_claude("old")))
    (program := machine.top / "security").write_text(
        f'#!/bin/sh\nif [ "$1" = -i ]; then cat > {item}.order; else cat {item}; fi\n'
    )
    program.chmod(0o755)
    monkeypatch.setattr(keychain, "PROGRAM", str(program))
    monkeypatch.setattr(keychain, "IS_HERE", True)
    lent = Lent(machine, "claude", logins.CLAUDE_LOGIN, None)
    assert json.loads(lent.inside.read_text()) == of_claude("old")
    lent.inside.write_text(json.dumps(of_claude("new")))
    assert lent.sync() is None
    order = item.with_suffix(".order").read_text()
    assert json.loads(bytes.fromhex(order.split()[-1])) == of_claude("new")
