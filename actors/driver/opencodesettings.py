"""opencode's settings, merged from its JSON and Markdown files in its own order."""

import functools
import re
from pathlib import Path

from devplane.actors.driver.calls import Json, as_object, merged
from devplane.actors.shared.vendors.jsonfile import JsonFile
from devplane.hookclient.system import read_file
from devplane.schemas.errors import UserError

FILES = ("config.json", "opencode.json", "opencode.jsonc")
MARKDOWN = {"agent": "**/*.md", "agents": "**/*.md", "mode": "*.md", "modes": "*.md"}
FRONT_MATTER = re.compile(r"---\s*?\n(.*?)\n---", re.DOTALL)
# YAML refuses a colon in a plain value, which opencode forgives.
WITH_COLON = re.compile(r"^(\w+)[ \t]*:[ \t]*([^\s'\"].*:.*)$", re.MULTILINE)


def load(environment: dict[str, str], inline: Json, project: Path | None = None) -> Json:
    home = Path(environment.get("HOME", "/"))
    usual = Path(environment.get("XDG_CONFIG_HOME") or home / ".config", "opencode")
    files = [usual / name for name in FILES]
    files += map(Path, filter(None, [environment.get("OPENCODE_CONFIG")]))
    files += [project / name for name in FILES[1:]] if project else []
    layers = [JsonFile(path, comments=True).value for path in files] + _agents_in(usual)
    own = project and project / ".opencode"
    for folder in filter(None, [own, home / ".opencode", environment.get("OPENCODE_CONFIG_DIR")]):
        layers += [JsonFile(Path(folder, name), comments=True).value for name in FILES[1:]]
        layers += _agents_in(Path(folder))
    return functools.reduce(merged, [*layers, inline], {})


def servers(environment: dict[str, str], inline: Json) -> list[str]:
    names = as_object(load(environment, inline).get("mcp"))
    return [re.sub(r"[^a-zA-Z0-9_-]", "_", name) for name in names]


def default_agent(settings: Json) -> Json:
    name = str(settings.get("default_agent", "build"))
    found = merged(*(as_object(as_object(settings.get(k)).get(name)) for k in ("agent", "mode")))
    if "unreadable" in found:
        raise UserError(
            f"{found['unreadable']} does not begin with valid YAML, so its prohibitions are "
            "unknown. Mend it."
        )
    return found


def _agents_in(folder: Path) -> list[Json]:
    layers: list[Json] = []
    for kind, pattern in MARKDOWN.items():
        for path in sorted((folder / kind).glob(pattern)):
            agent = _front_matter(path)
            name = agent.get("name") or path.relative_to(folder / kind).with_suffix("")
            layers.append({"agent": {str(name): agent}})
    return layers


def _front_matter(path: Path) -> Json:
    import yaml

    try:
        found = FRONT_MATTER.match((read_file(str(path)) or b"").decode("utf-8-sig", "replace"))
        try:
            return as_object(found and yaml.safe_load(found[1]))
        except yaml.YAMLError:
            return as_object(found and yaml.safe_load(WITH_COLON.sub(r"\1: |-\n  \2", found[1])))
    except (OSError, ValueError, RecursionError, yaml.YAMLError):
        return {"unreadable": str(path)}
