"""What Tab offers for ids and names. It only reads files, and never starts the daemon."""

import contextlib
import re
from collections.abc import Callable

import click
from click.shell_completion import CompletionItem

from devplane.actors.shared.projects.agents import BUILT_IN, configured
from devplane.actors.shared.records.database import reading
from devplane.actors.shared.system.text import harmless
from devplane.ops import home
from devplane.schemas.errors import UserError

MAX_OFFERED = 200
# Agents choose session ids, and a shell may put one on the command line unquoted.
PLAIN_WORD = re.compile(r"\w[\w.-]*")
Source = Callable[[], dict[str, str]]  # each word, with its description


def _work() -> dict[str, str]:
    newest = "id IN (SELECT id FROM work WHERE NOT removed ORDER BY created_at DESC LIMIT ?)"
    with reading(home.layout().database) as reader:
        return {each.id: f"{each.phase}: {each.title}" for each in reader.work(newest, MAX_OFFERED)}


def _sessions() -> dict[str, str]:
    with reading(home.layout().database) as reader:
        return {
            each.id: f"{each.vendor}: {each.cwd}" for each in reader.sessions(limit=MAX_OFFERED)
        }


def _agents() -> dict[str, str]:
    own = dict.fromkeys(configured(home.layout()), "from agents.toml")
    return dict.fromkeys(BUILT_IN, "built in") | own


def _vendors() -> dict[str, str]:
    return dict.fromkeys(BUILT_IN, "")


# By a parameter's name, or by its verb and name.
SOURCES: dict[str, list[Source]] = {
    "work_id": [_work],
    "work_ids": [_work],
    "work": [_work],
    "agent": [_agents],
    "agents": [_agents],
    "fallback": [_agents],
    "after": [_work],
    "vendor": [_vendors],
    "show prefix": [_sessions],
    "brief prefix": [_work, _sessions],
}


class Suggested(click.types.StringParamType):
    def __init__(self, sources: list[Source]) -> None:
        self.sources = sources

    def shell_complete(
        self, ctx: click.Context, param: click.Parameter, incomplete: str
    ) -> list[CompletionItem]:
        words: dict[str, str] = {}
        for source in self.sources:
            with contextlib.suppress(UserError, OSError):  # Tab is no place for an error
                words |= source()
        return [
            CompletionItem(word, help=" ".join(harmless(about[:70]).split()))
            for word, about in words.items()
            if word.startswith(incomplete) and PLAIN_WORD.fullmatch(word)
        ]


def offer(command: click.Command, verb: str) -> None:
    """Give the command's free-text parameters, and its subcommands', something to complete."""
    for parameter in command.params:
        sources = SOURCES.get(f"{verb} {parameter.name}") or SOURCES.get(str(parameter.name))
        if sources and parameter.type is click.STRING:
            parameter.type = Suggested(sources)
    if isinstance(command, click.Group):
        context = click.Context(command)
        for name in command.list_commands(context):
            if each := command.get_command(context, name):
                offer(each, verb)
