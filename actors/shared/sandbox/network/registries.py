"""The registries that the person's package managers use. None is known here by name."""

import configparser
import contextlib
import re
import subprocess
import tomllib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import tomlkit

from devplane.actors.shared.sandbox.network.allowed import HostList, is_address, place_of
from devplane.actors.shared.system.programs import find_program, run_briefly
from devplane.hookclient.secrets import redact
from devplane.hookclient.system import read_file
from devplane.schemas.hosts import joined, split

URL = re.compile(r"(?:https?)://[^\s\"',|()\[\]]+")
LOGIN = re.compile(r"(?<=://)[^/\s]*@")
VARIABLES = (
    "PIP_INDEX_URL PIP_EXTRA_INDEX_URL PIP_TRUSTED_HOST UV_DEFAULT_INDEX UV_INDEX UV_INDEX_URL "
    "UV_EXTRA_INDEX_URL NPM_CONFIG_REGISTRY npm_config_registry YARN_NPM_REGISTRY_SERVER "
    "COREPACK_NPM_REGISTRY GOPROXY GOSUMDB GONOSUMDB"
).split()
PIP_DEFAULTS = (
    "from pip._internal.models.index import PyPI as index; "
    "print(index.simple_url, 'https://' + index.file_storage_domain)"
)
# What a package manager says of itself, unless one of these settings overrides that.
QUESTIONS = [
    (["python3", "-I", "-c", PIP_DEFAULTS], "PIP_INDEX_URL"),
    (["npm", "config", "get", "registry"], "npm_config_registry"),
    (["yarn", "config", "get", "registry"], "npm_config_registry"),
    (["go", "env", "GOPROXY"], "GOPROXY"),
]
ASK_SECONDS = 15


def _text(path: Path) -> str:
    with contextlib.suppress(OSError):
        return (read_file(str(path)) or b"").decode("utf-8-sig", "replace")
    return ""


def _toml(path: Path) -> dict[str, Any]:
    with contextlib.suppress(ValueError):
        return tomllib.loads(_text(path))
    return {}


def _without_logins(settings: dict[str, str]) -> dict[str, str]:
    bare = {name: LOGIN.sub("", value) for name, value in settings.items()}
    return {name: value for name, value in bare.items() if value and redact(value) == value}


def variables(given: dict[str, str]) -> dict[str, str]:
    """What points a sandbox's package managers where the person's point, without their logins."""
    home = Path(given.get("HOME", "/"))
    settings = Path(given.get("XDG_CONFIG_HOME") or home / ".config")
    found = _of_pip(given, home, settings) | _of_uv(settings / "uv/uv.toml")
    for name, url in re.findall(
        r"^ *((?:@[\w.-]+:)?registry) *= *(\S+)", _text(home / ".npmrc"), re.M
    ):
        found[f"npm_config_{name}"] = url
    found |= {name: given[name] for name in VARIABLES if name in given}
    if registry := found.pop("NPM_CONFIG_REGISTRY", "") or found.get("npm_config_registry"):
        found |= {"npm_config_registry": registry, "pnpm_config_registry": registry}
    return _without_logins(found)


def _of_pip(given: dict[str, str], home: Path, settings: Path) -> dict[str, str]:
    places = [
        Path("/etc"),
        home / ".pip",
        home / "Library/Application Support/pip",
        settings / "pip",
    ]
    parser = configparser.RawConfigParser()
    for path in [*(each / "pip.conf" for each in places), Path(given.get("PIP_CONFIG_FILE", "/"))]:
        with contextlib.suppress(configparser.Error):
            parser.read_string(_text(path))
    return {
        f"PIP_{key.upper().replace('-', '_')}": " ".join(value.split())
        for section in ("global", "install")
        for key, value in (parser.items(section) if parser.has_section(section) else ())
        if key.replace("_", "-") in ("index-url", "extra-index-url", "trusted-host")
    }


def _of_uv(path: Path) -> dict[str, str]:
    settings = _toml(path)
    indexes = [each for each in settings.get("index", []) if isinstance(each, dict)]
    default = [each.get("url") for each in indexes if each.get("default")]
    others = [e.get("url") for e in indexes if not e.get("default") and not e.get("explicit")]
    return {
        "UV_DEFAULT_INDEX": str(next(iter(default), settings.get("index-url", ""))),
        "UV_INDEX": " ".join(map(str, others)),
    }


def cargo_settings(cargo_home: Path) -> str:
    """Where its crates come from, and no token."""
    settings, keys = _toml(cargo_home / "config.toml"), ("index", "registry", "replace-with")
    kept = {
        table: {
            name: _without_logins({key: str(each[key]) for key in keys if key in each})
            for name, each in settings[table].items()
            if isinstance(each, dict)
        }
        for table in ("source", "registries")
        if isinstance(settings.get(table), dict)
    }
    return tomlkit.dumps(kept)


def offered(given: dict[str, str]) -> list[str]:
    """Entries for `sandbox.hosts`. Nothing is admitted until the person lists it."""
    home, configured = Path(given.get("HOME", "/")), variables(given)
    cargo = Path(given.get("CARGO_HOME") or home / ".cargo")
    texts = [*configured.values(), cargo_settings(cargo), _text(home / ".condarc")]
    for index in cargo.glob("registry/index/*/config.json"):  # each that it has used
        texts += [_text(index), f"https://{index.parent.name.rpartition('-')[0]}"] * (
            "source" not in cargo_settings(cargo)
        )
    with ThreadPoolExecutor() as pool:
        unsettled = [argv for argv, setting in QUESTIONS if setting not in configured]
        texts += pool.map(lambda argv: _ask(argv, given), unsettled)
    entries = []
    for url in URL.findall(" ".join(texts)):
        with contextlib.suppress(ValueError):
            host, port = place_of(urlsplit(url))
            entries.append(joined(host, port) if is_address(host) or host == "localhost" else host)
    return list(dict.fromkeys(entries))


def unlisted(listed: list[str], given: dict[str, str]) -> list[str]:
    known = HostList(listed)
    return [each for each in offered(given) if not known.has_name(*split(each))]


def _ask(argv: list[str], given: dict[str, str]) -> str:
    """Away from any repository, whose own settings have no say in this."""
    offline = {"COREPACK_ENABLE_NETWORK": "0", "npm_config_update_notifier": "false"}
    if program := find_program(argv[0], given):
        with contextlib.suppress(OSError, subprocess.TimeoutExpired):
            return run_briefly([program, *argv[1:]], ASK_SECONDS, "/", given | offline).stdout
    return ""
