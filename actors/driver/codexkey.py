"""Signing Codex in with the key in its environment, which its adapter does not use unasked.

The adapter's `api-key` method has Codex store the key as the person's login. Its `gateway` method
keeps it in memory, but must be told where it goes.
"""

from pathlib import Path

from devplane.actors.driver.calls import Json, as_object, merged
from devplane.actors.shared.sandbox.providers import OPENAI
from devplane.actors.shared.vendors.reading import settings_in
from devplane.schemas.errors import UserError

VARIABLES = ("CODEX_API_KEY", "OPENAI_API_KEY")  # in the order in which it looks
OF_ACCOUNT = {"OpenAI-Organization": "OPENAI_ORGANIZATION", "OpenAI-Project": "OPENAI_PROJECT"}
SYSTEM = Path("/etc/codex")
# For a sandbox, where the key is only the proxy's stand-in.
STORING: Json = {"methodId": "api-key"}


def login(given: dict[str, str], inline: Json) -> Json | None:
    """The parameters of `authenticate`, if there is a key."""
    key = next(filter(None, (given.get(name, "").strip() for name in VARIABLES)), "")
    if not key:
        return None
    own = Path(given.get("CODEX_HOME") or Path(given.get("HOME", "/"), ".codex"))
    settings = merged(_read(SYSTEM / "config.toml"), _read(own / "config.toml"))
    settings = merged(merged(settings, inline), _read(SYSTEM / "managed_config.toml"))
    settings |= as_object(as_object(settings.get("profiles")).get(str(settings.get("profile"))))
    name = given.get("MODEL_PROVIDER") or str(settings.get("model_provider"))
    provider = as_object(as_object(settings.get("model_providers")).get(name)) or {
        "name": "OpenAI",
        "base_url": settings.get("openai_base_url") or given.get("OPENAI_BASE_URL"),
        "env_http_headers": OF_ACCOUNT,
    }
    named = as_object(provider.get("env_http_headers")).items()
    headers = {header: given[str(each)] for header, each in named if given.get(str(each))}
    gateway = {
        "baseUrl": provider.get("base_url") or OPENAI,
        "providerName": provider.get("name"),
        "headers": as_object(provider.get("http_headers"))
        | headers
        | {"Authorization": f"Bearer {key}"},
    }
    return {"methodId": "gateway", "_meta": {"gateway": gateway}}


def _read(path: Path) -> Json:
    try:
        return as_object(settings_in(str(path)))
    except (OSError, ValueError) as error:
        raise UserError(
            f"{path} will not load ({error}), so where Codex's key goes is unknown. Mend it."
        ) from None
