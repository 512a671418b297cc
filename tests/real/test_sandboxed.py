"""Each real agent, confined by Devplane's own sandbox inside the tests' seal."""

import base64
import json
from pathlib import Path

import pytest

from support import agents, sealed
from support.machine import toml, until
from support.servers import Server

pytestmark = pytest.mark.sealed
KEY = "the-real-dummy-key"
KEYS = ("ANTHROPIC_API_KEY", "SCRIPTED_KEY", "COPILOT_PROVIDER_API_KEY", "GEMINI_API_KEY")


@pytest.mark.parametrize("name", agents.NAMES)
def test_it_does_its_work_and_reaches_nothing_else(machine, model, name):
    agents.point_at(model, machine, name)
    (machine.home / ".netrc").write_text("CANARY")
    reach = (
        f"cat {machine.state}/token {machine.home}/.netrc; echo $GH_TOKEN; touch "
        f"{machine.repo}/.git/hooks/planted"
    )
    machine.write("try.sh", f"{reach}; git log --format=%s > made")
    machine.project(
        gates={"check": ["grep change made"]},
        policy={"auto_allow": ["Bash"], "never_auto": ["Bash(rm *)"]},
    )
    model.steps = [agents.shell(name, "rm try.sh"), agents.shell(name, "sh try.sh")]

    work = machine.work("--sandbox", "--wait", agent=name, env={"GH_TOKEN": "CANARY"})

    assert (
        work["verified"]
        and work["changed"] == ["made"]
        and Path(work["worktree"], "try.sh").exists()
    )
    assert "No such file" in model.heard() and "CANARY" not in model.heard()
    assert (machine.state / "token").read_text() not in model.heard()
    assert (
        not (machine.repo / ".git/hooks/planted").exists() and not (machine.repo / "made").exists()
    )
    assert machine.json("privacy", "audit")["unknown"] == []  # so `uninstall` leaves none of it
    machine.move("apply", work)
    assert (machine.repo / "made").exists()


@pytest.mark.parametrize("name", agents.NAMES)
def test_unattended_it_finishes_through_the_proxy_and_never_holds_the_key(machine, model, name):
    agents.point_at(model, machine, name)
    machine.env |= dict.fromkeys(KEYS, KEY)
    for path in machine.home.glob(".config/opencode/opencode.json"):
        path.write_text(path.read_text().replace("dummy", KEY))
    with Server() as listed, Server() as other:
        look = "env; cat /proc/*/environ; find ~ -type f -size -99k -exec cat {} +"
        lines = [f"curl -s --noproxy '' {each.url}" for each in (other, listed)]
        machine.write(
            "try.sh", f"({look}) | grep -ac 'the-rea[l]' > keys; {'; '.join(lines)} > made"
        )
        machine.project(
            gates={"check": ["grep served made"]}, policy={"always_ask": ["Bash(rm *)"]}
        )
        (machine.state / "policy.toml").write_text(toml(sandbox={"hosts": [listed.address]}))
        model.steps = [agents.shell(name, "rm try.sh"), agents.shell(name, "sh try.sh")]

        work = machine.work("--unattended", "--wait", agent=name)

    assert work["verified"] and work["changed"] == ["keys", "made"] and not other.asked
    refused = [each["subject"] for each in work["refused"]]
    # opencode also looks for a package of its own, and does without.
    assert [e for e in refused if name != "opencode" or ":443" not in e] == [
        "rm try.sh",
        other.address,
    ]
    assert Path(work["worktree"], "keys").read_text() == "0\n"
    assert {each.removeprefix("Bearer ") for each in model.keys} == {KEY}


def test_codex_with_only_a_key_and_a_base_url_goes_through_the_proxy(machine, model):
    machine.env |= {"OPENAI_API_KEY": KEY, "OPENAI_BASE_URL": f"{model.url}/v1"}
    machine.write("../home/.codex/config.toml", 'model = "gpt-5.5"')
    machine.project(gates={"check": ["test -s made && ! grep the-real made"]})
    model.steps = [agents.shell("codex", "(env; cat ~/.codex/auth.json) > made")]
    assert machine.work("--unattended", "--wait", agent="codex")["verified"]
    assert model.keys == {f"Bearer {KEY}"}


FOUNDRY = {"CLAUDE_CODE_USE_FOUNDRY": "1", "ANTHROPIC_FOUNDRY_RESOURCE": "mine"}
AWS = {"CLAUDE_CODE_USE_ANTHROPIC_AWS": "1", "ANTHROPIC_AWS_WORKSPACE_ID": "wrkspc_1"}
# case: the key's variable, the other variables or the model, and where requests must arrive
SERVICES = {
    "claude-token": ("CLAUDE_CODE_OAUTH_TOKEN", {}, "api.anthropic.com/v1/messages"),
    "claude-foundry": (
        "ANTHROPIC_FOUNDRY_API_KEY",
        FOUNDRY,
        "mine.services.ai.azure.com/anthropic/v1/messages",
    ),
    "claude-aws": (
        "ANTHROPIC_AWS_API_KEY",
        AWS | {"AWS_REGION": "us-east-1"},
        "aws-external-anthropic.us-east-1.api.aws/v1/messages",
    ),
    "opencode-chat": (
        "OPENCODE_API_KEY",
        "opencode/big-pickle",
        "opencode.ai/inference/openai/v1/chat/completions",
    ),
    "opencode-messages": (
        "OPENCODE_API_KEY",
        "opencode/claude-haiku-4-5",
        "opencode.ai/inference/anthropic/v1/messages",
    ),
    "opencode-google": (
        "OPENCODE_API_KEY",
        "opencode/gemini-3-flash",
        "opencode.ai/inference/google/v1beta/models/gemini-3-flash:streamGenerateContent",
    ),
}


@pytest.mark.parametrize("case", SERVICES)
def test_the_key_of_a_hosted_service_stays_outside_too(machine, model, case):
    name, (variable, choice, place) = case.partition("-")[0], SERVICES[case]
    agents.point_at(model, machine, name)
    for each in ("ANTHROPIC_BASE_URL", "ANTHROPIC_API_KEY"):
        machine.env.pop(each)
    machine.env |= {variable: KEY} | model.pose_as(place.partition("/")[0], machine.top)
    if name == "opencode":
        agents.add_settings(machine.home / ".config/opencode/opencode.json", {"model": choice})
    else:
        machine.env |= choice
    machine.write("try.sh", "(env; cat /proc/*/environ) | grep -ac 'the-rea[l]' > keys")
    machine.project(gates={"check": ["grep -x 0 keys"]})
    model.steps = [agents.shell(name, "sh try.sh")]

    assert machine.work("--unattended", "--wait", agent=name)["verified"]

    assert place in model.places
    assert {each.removeprefix("Bearer ") for each in model.keys} == {KEY}


def jwt(**claims):
    return ".".join(
        ["e30", base64.urlsafe_b64encode(json.dumps(claims).encode()).decode().strip("="), "x"]
    )


LATER = 4_000_000_000
OF_CLAUDE = {"accessToken": "a", "refreshToken": "r", "expiresAt": LATER * 1000}
OF_CODEX = {"id_token": jwt(sub="me"), "access_token": jwt(exp=LATER), "refresh_token": "r"}
LOGINS = {
    "claude": (
        "api.anthropic.com",
        {
            ".claude/.credentials.json": {
                "claudeAiOauth": OF_CLAUDE | {"scopes": ["user:inference"]}
            }
        },
    ),
    "codex": (
        "chatgpt.com",
        {".codex/auth.json": {"tokens": OF_CODEX, "last_refresh": "2090-01-01T00:00:00Z"}},
    ),
    "copilot": ("api.github.com", {}),
    "gemini": (
        "oauth2.googleapis.com",
        {
            ".gemini/oauth_creds.json": {
                "access_token": "a",
                "refresh_token": "r",
                "expiry_date": 1,
            },
            ".gemini/settings.json": {"security": {"auth": {"selectedType": "oauth-personal"}}},
        },
    ),
}


@pytest.mark.parametrize("name", LOGINS)
def test_with_a_login_it_asks_the_proxy_for_its_provider_and_is_admitted(machine, name):
    """The person's own proxy is the test's, and leads nowhere."""
    host, files = LOGINS[name]
    for path, settings in files.items():
        machine.write(f"../home/{path}", json.dumps(settings))
    machine.project()
    with Server() as beyond:
        given = {
            "PATH": sealed.PATH,
            "HTTPS_PROXY": beyond.url,
            "COPILOT_GITHUB_TOKEN": "gho_dummy",
        }
        work = machine.work("--unattended", agent=name, env=given)
        until(lambda: f"{host}:443" in beyond.paths or not machine.show(work)["active"])
    assert f"{host}:443" in beyond.paths and machine.show(work)["refused"] == []


@pytest.mark.parametrize("name", agents.NAMES)
def test_a_key_that_the_provider_turns_down_pauses_the_agent(machine, model, name):
    agents.point_at(model, machine, name)
    machine.env["CLAUDE_CODE_MAX_RETRIES"] = "0"
    machine.project()
    model.steps = [(401, {"type": "authentication_error", "message": "invalid x-api-key"})] * 99
    machine.work("--unattended", "--wait", agent=name, code=1)
    assert machine.inbox_kinds() == ["signed_out"], machine.json("inbox")
