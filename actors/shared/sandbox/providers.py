"""Each agent's provider: the hosts that it needs, and the keys that can stay outside."""

import contextlib
import json
import re
from collections.abc import Callable

from devplane.actors.shared.sandbox import logins
from devplane.actors.shared.sandbox.logins import Json, Loan
from devplane.actors.shared.sandbox.network.proxy import STAND_IN
from devplane.actors.shared.sandbox.network.wayout import WayOut

ANTHROPIC, OPENAI = "https://api.anthropic.com", "https://api.openai.com/v1"
GEMINI, OPENCODE = "https://generativelanguage.googleapis.com", "https://opencode.ai/inference"
# What a login, as against a key, needs for its requests and its renewal.
OF_CLAUDE = ["api.anthropic.com", "platform.claude.com", "console.anthropic.com"]
OF_CHATGPT = ["chatgpt.com", "auth.openai.com"]
OF_COPILOT = ["*.githubcopilot.com", "api.github.com"]
OF_GOOGLE = ["cloudcode-pa.googleapis.com", "oauth2.googleapis.com", "www.googleapis.com"]
OF_OPENCODE = ["opencode.ai", "*.opencode.ai", "models.dev"]
# opencode's name for a provider: its base URL, the variable of its key, and its login's hosts.
KNOWN_TO_OPENCODE = {
    "anthropic": (f"{ANTHROPIC}/v1", "ANTHROPIC_API_KEY", OF_CLAUDE),
    "openai": (OPENAI, "OPENAI_API_KEY", OF_CHATGPT),
    "openrouter": ("https://openrouter.ai/api/v1", "OPENROUTER_API_KEY", []),
    "google": (f"{GEMINI}/v1beta", "GEMINI_API_KEY", OF_GOOGLE),
    "opencode": (f"{OPENCODE}/openai/v1", "OPENCODE_API_KEY", []),
    "opencode-go": (f"{OPENCODE}/go/openai/v1", "OPENCODE_API_KEY", []),
    "github-copilot": ("", "", OF_COPILOT),
}
# Each model of opencode's own service has one of three base URLs, and a setting can name only one.
ROUTES_OF_OPENCODE = {
    "/openai/v1/messages": "/anthropic/v1/messages",
    "/openai/v1/models/": "/google/v1beta/models/",
}
SECRET = re.compile(r"_(KEYS?|SECRET|PASSWORD)(_|$)|_TOKEN$")
LENT_LOGIN = "COPILOT_GITHUB_TOKEN"  # Copilot trades it for another, inside TLS


def connect(agent: str, loan: Loan, given: dict[str, str], way: WayOut) -> None:
    """Changes the loan, so that it leads to the proxy and holds no key that the proxy can add."""
    for name, url in loan.variables.items():
        if name.endswith("_BASE_URL"):
            way.admit_url(url)
    if agent in CONNECTORS:
        CONNECTORS[agent](loan, given, way)
    # A vendor's prefix also covers what its agent never uses, such as an organisation's admin key.
    for name, value in list(loan.variables.items()):
        if SECRET.search(name) and name != LENT_LOGIN and not value.startswith(STAND_IN):
            del loan.variables[name]


def _table(settings: Json, *path: str) -> Json:
    for key in path:
        if not isinstance(settings.get(key), dict):
            settings[key] = {}
        settings = settings[key]
    return settings


def _hold(loan: Loan, way: WayOut, base: str, usual: str, *keys: str) -> None:
    """For a vendor that takes its base URL and its keys from variables."""
    url = loan.variables.get(base) or usual
    for name in keys:
        if url and loan.variables.get(name):
            loan.variables[base], loan.variables[name] = way.hold_key(url, loan.variables[name])


def _claude(loan: Loan, given: dict[str, str], way: WayOut) -> None:
    has_login = logins.CLAUDE_LOGIN in loan.files or "CLAUDE_CODE_OAUTH_TOKEN" in loan.variables
    way.admit(
        OF_CLAUDE if has_login else OF_CLAUDE[:1] * ("ANTHROPIC_BASE_URL" not in loan.variables)
    )
    keys = "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN"
    _hold(loan, way, "ANTHROPIC_BASE_URL", ANTHROPIC, *keys)
    _claude_in_a_cloud(loan, given | logins.claudes_variables(given), way)
    loan.variables.setdefault("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1")


def _claude_in_a_cloud(loan: Loan, given: dict[str, str], way: WayOut) -> None:
    variables, base = loan.variables, "ANTHROPIC_FOUNDRY_BASE_URL"
    resource = variables.get("ANTHROPIC_FOUNDRY_RESOURCE", "")
    usual = resource and f"https://{resource}.services.ai.azure.com/anthropic"
    _hold(loan, way, base, usual, "ANTHROPIC_FOUNDRY_API_KEY", "ANTHROPIC_FOUNDRY_AUTH_TOKEN")
    if base in variables:  # it refuses to have both
        variables.pop("ANTHROPIC_FOUNDRY_RESOURCE", None)
    region = given.get("AWS_REGION") or given.get("AWS_DEFAULT_REGION", "")
    usual = region and f"https://aws-external-anthropic.{region}.api.aws"
    _hold(loan, way, "ANTHROPIC_AWS_BASE_URL", usual, "ANTHROPIC_AWS_API_KEY")
    if region and "ANTHROPIC_AWS_API_KEY" in variables:
        variables["AWS_REGION"] = region


def _codex(loan: Loan, given: dict[str, str], way: WayOut) -> None:
    settings, login = (
        _table(loan.files, logins.CODEX_SETTINGS),
        loan.files.get(logins.CODEX_LOGIN, {}),
    )
    name, variables = str(settings.get("model_provider")), loan.variables
    own = _table(settings.pop("model_providers", {}), name)  # the others' keys stay outside
    places = [
        (variables, "CODEX_API_KEY"),
        (variables, "OPENAI_API_KEY"),
        (login, "OPENAI_API_KEY"),
    ]
    table, setting = settings, "openai_base_url"
    if own:
        settings["model_providers"], table, setting = {name: own}, own, "base_url"
        if (variable := str(own.get("env_key"))) in given:
            variables[variable] = given[variable]
        places += [(variables, variable)] * (variable not in ("CODEX_API_KEY", "OPENAI_API_KEY"))
        places.append((own, "experimental_bearer_token"))
    # What Codex does not call for by itself would only be refused.
    settings |= {"analytics": {"enabled": False}, "check_for_update_on_startup": False}
    settings["features"] = {"plugins": False, "apps": False}
    url = table.get(setting) or variables.get("OPENAI_BASE_URL")
    way.admit_url(url or "")
    if login.get("tokens"):
        way.admit(OF_CHATGPT)
    for holder, key in places:
        if not holder.get(key):
            continue
        if login.get("tokens") and not own:  # it would use the login, and so needs no key
            del holder[key]
        else:
            table[setting], holder[key] = way.hold_key(url or OPENAI, str(holder[key]))


def _copilot(loan: Loan, _: dict[str, str], way: WayOut) -> None:
    way.admit(OF_COPILOT * ("COPILOT_PROVIDER_BASE_URL" not in loan.variables))
    keys = "COPILOT_PROVIDER_API_KEY", "COPILOT_PROVIDER_BEARER_TOKEN"
    _hold(loan, way, "COPILOT_PROVIDER_BASE_URL", "", *keys)


def _gemini(loan: Loan, _: dict[str, str], way: WayOut) -> None:
    settings = _table(loan.files, ".gemini/settings.json")
    way.admit(OF_GOOGLE * (logins.GEMINI_LOGIN in loan.files))
    if loan.variables.get("GEMINI_API_KEY"):  # a base URL would otherwise choose another way in
        _table(settings, "security", "auth").setdefault("selectedType", "gemini-api-key")
    _table(settings, "privacy")["usageStatisticsEnabled"] = False
    _hold(loan, way, "GOOGLE_GEMINI_BASE_URL", GEMINI, "GEMINI_API_KEY")
    _hold(
        loan, way, "GOOGLE_VERTEX_BASE_URL", "https://aiplatform.googleapis.com", "GOOGLE_API_KEY"
    )


def _opencode(loan: Loan, given: dict[str, str], way: WayOut) -> None:
    """Its settings in the variable outrank those in the file, so what changes goes in both."""
    variables, stored, inline = loan.variables, loan.files.get(logins.OPENCODE_LOGIN, {}), {}
    with contextlib.suppress(ValueError):
        inline = dict(json.loads(variables.get("OPENCODE_CONFIG_CONTENT") or "{}"))
    layers = [
        _table(each, "provider") for each in (loan.files.get(logins.OPENCODE_SETTINGS, {}), inline)
    ]
    way.admit(OF_OPENCODE)
    in_use = _chosen_provider(loan.files.get(logins.OPENCODE_SETTINGS, {}), inline)
    for name in {*KNOWN_TO_OPENCODE, *layers[0], *layers[1], *stored}:
        usual, variable, of_login = KNOWN_TO_OPENCODE.get(name, ("", "", []))
        options = [_table(layer, name, "options") for layer in layers if name in layer]
        chosen = {key: _filled(value, given) for each in options for key, value in each.items()}
        login, from_shell = stored.get(name, {}), given.get(variable, "")
        login = login if isinstance(login, dict) else {}
        variables.pop(variable, None)
        url, key = chosen.get("baseURL"), chosen.get("apiKey") or login.get("key") or from_shell
        way.admit_url(url or "")
        if login.get("type") == "oauth" and (name == in_use or (of_login and not in_use)):
            way.admit(of_login)
        elif key and (url or usual) and login.get("type") != "oauth":
            is_own = not url and usual.startswith(OPENCODE)
            url, key = way.hold_key(url or usual, key, ROUTES_OF_OPENCODE if is_own else None)
            for each in (*options, _table(layers[1], name, "options")):
                each |= {"baseURL": url, "apiKey": key}
            login |= {"key": key} if "key" in login else {}
        elif name != in_use:  # it could only be lent, and is not needed
            stored.pop(name, None)
            for each in options:
                each.pop("apiKey", None)
    variables["OPENCODE_CONFIG_CONTENT"] = json.dumps(inline)


def _chosen_provider(settings: Json, inline: Json) -> str:
    agents = inline.get("agent") or {}
    named = [agents.get(inline.get("default_agent"), {}), inline, settings]
    return next((str(each["model"]).partition("/")[0] for each in named if each.get("model")), "")


def _filled(value: object, given: dict[str, str]) -> str:
    return re.sub(r"\{env:(\w+)\}", lambda found: given.get(found[1], ""), str(value))


CONNECTORS: dict[str, Callable[[Loan, dict[str, str], WayOut], None]] = {
    "claude": _claude,
    "codex": _codex,
    "copilot": _copilot,
    "gemini": _gemini,
    "opencode": _opencode,
}
