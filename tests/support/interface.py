"""A tour of the public interface: commands, flags, keys, routes and every JSON field."""

import click

from devplane.ops.mcptools import TOOLS
from devplane.schemas import config
from support import otlp, reference
from support.api import TABLE, Api, examples
from support.github import GitHub
from support.machine import until
from support.vendors import Agent


def offered():
    commands = [name for context in reference.contexts() for name in _spellings(context)]
    models = {"devplane.toml": config.Config, "policy.toml": config.MachinePolicy}
    return {
        "commands": sorted(commands),
        "keys": [
            f"{file} {key[0]}" for file, each in models.items() for key in reference.keys(each)
        ],
        "routes": [f"{method} {each}" for method, path in TABLE for each in examples(path)],
        "tools": [f"{tool.__name__} {name}" for tool in TOOLS for name in tool.__annotations__],
    }


def _spellings(context):
    """One line for each way to call it. The first ones let less be required, and never more."""
    parameters, path = context.command.params, context.command_path
    for given in range(sum(each.required for each in parameters), len(parameters) + 1):
        yield f"{path} (needs {given})"
    arguments = [each for each in parameters if isinstance(each, click.Argument)]
    for each in parameters:
        is_argument = each in arguments
        names = (
            [f"<{arguments.index(each) + 1}>"] if is_argument else each.opts + each.secondary_opts
        )
        values = getattr(each.type, "choices", None) or ["VALUE"]
        for name in names:
            is_flag = getattr(each, "is_flag", False)
            yield from [f"{path} {name}"] if is_flag else (f"{path} {name} {v}" for v in values)


def stored(machine, ids):
    """What the commands show of the records, before anything is changed."""
    lines = ["audit --limit 1000", "ls --all", "memory list", "sandbox runs"]
    lines += [f"{verb} {each}" for each in ids.values() for verb in ("work show", "tail")]
    lines += [f"plan show {ids['planned']}", f"work diff {ids['verified']}"]
    machine.cli("start")
    until(lambda: not machine.json("work", "show", ids["interrupted"])["active"])
    return {line: machine.json(*line.split(), code=None) for line in lines}


def fields(machine, ids, shown):
    """Uses every command that is quick and every route, and names each field that comes back."""
    found = set()

    def note(source, value):
        found.update(fields_of(source, value))
        return value

    def cli(line, *arguments, code=0, **options):
        return note(line, machine.json(*line.split(), *arguments, code=code, **options))

    for line, value in shown.items():
        note(" ".join(word for word in line.split() if not word.startswith("w-")), value)
    with Agent(machine, "claude") as agent:  # some fields show only what is recent
        agent.shell("cargo build --release", "PermissionRequest")  # which has a wider rule
        otlp.Exporter(machine).post(otlp.logs(otlp.request(agent.id)))
        cli("snooze", ids["human"])
        _read(machine, ids, cli)
        _call_routes(machine, ids, note, cli)
    _steer(machine, ids, note, cli)
    _set_up(machine, cli)
    return sorted(found)


def _read(machine, ids, cli):
    for line in ("start", "inbox", "work list", "agents", "check", "init", "privacy audit"):
        cli(line)
    for line in ("doctor", "sandbox status", "privacy scan", "service status", "brief show"):
        cli(line, code=None)
    cli("explain", "touch a && rm -rf b")
    cli("explain --replay")
    cli("show", cli("ls --all")[0]["id"])
    cli("work export", ids["verified"])
    cli("plan export", ids["planned"])
    cli("brief show", ids["failed"])
    cli("work show", "w-none", code=1)
    (machine.top / "settings.json").write_text('{"permissions": {"allow": ["Bash(ls *)"]}}')
    cli("rules import", machine.top / "settings.json")
    cli("verify", "check", code=1)


def _call_routes(machine, ids, note, cli):
    api = Api(machine)

    def post(route, key, **body):
        status, answer = api.post(route.replace("ID", key), **body)
        assert status < 300, answer
        return note(f"POST {route}", answer)

    # The stream is read below, and a stored home has neither a run nor rivals.
    apart = ("/api/events", "/api/runs/{id}", "/api/work/{id}/rivals")
    for method, path in TABLE:
        if method == "GET" and path.startswith(("/api/", "/healthz")) and path not in apart:
            key = ids["planned" if path.endswith("/plan") else "verified"]
            if path.startswith("/api/decisions/"):
                key = str(api.get("/api/decisions")[0]["id"])
            note(f"GET {path}", api.get(path.replace("{id}", key)))
    with api.pushes() as pushes:
        note("GET /api/events", next(pushes))
    work = post("/api/work", "", repository=str(machine.repo), title="more", agent="asks")

    def question(subject):
        return until(lambda: [each for each in cli("inbox") if each["subject"] == subject])[0]["id"]

    post("/api/inbox/ID/snooze", ids["failed"], seconds=0)
    post("/api/inbox/ID/answer", question("make it"), answer="deny")
    cli("decide", question("make more"), "deny")
    cli("work show --wait", work["id"])
    post("/api/work/ID/say", work["id"], text="more")
    post("/api/work/ID/cancel", work["id"])


def _steer(machine, ids, note, cli):
    assert cli("work resume --wait", ids["interrupted"])["verified"]
    assert cli("work retry --wait", ids["failed"])["verified"]
    assert cli("work verify --wait", ids["verified"])["verified"]
    assert cli("work approve", ids["human"])["phase"] == "done"
    cli("plan revise --wait", ids["planned"], "Shorter")
    cli("say --wait", ids["failed"], "again")
    cli("work handoff --wait --agent builds", ids["failed"])
    cli("work cancel", ids["failed"])
    cli("work apply", ids["verified"])
    cli("work finish --force", ids["verified"])
    cli("dispatch --wait --agent idles", "a prompt")
    remembered = cli("memory add", "One more.")["id"]
    cli("memory correct", remembered, "Two more.", "--reason", "miscounted")
    cli("memory forget", remembered)
    cli("brief feedback", "stale")
    github = GitHub(machine)
    github.add_issue("Another")
    github.add_pull(title="Theirs", headRefName="theirs")
    machine.configure(github={}, gates={"check": ["true"]})
    cli("issues")
    cli("prs")
    cli("work start --wait --agent idles", "last")
    cli("stop")
    github.shutdown()


def _set_up(machine, cli):
    for line in ("plan begin", "plan end", "trust --yes", "service install --dry-run"):
        cli(line)
    for line in ("connect codex --yes", "disconnect codex", "uninstall --dry-run"):
        cli(line)


def fields_of(path, value):
    """Each field with its type. A null says only that the field is there."""
    if isinstance(value, dict):
        for key, each in value.items():
            if key.isidentifier():  # otherwise it is data, such as an id or a path
                yield f"{path} .{key}"
                yield from fields_of(f"{path} .{key}", each)
    elif isinstance(value, list):
        for each in value:
            yield from fields_of(f"{path} []", each)
    elif value is not None:
        kind = {bool: "boolean", str: "text"}.get(type(value), "number")
        yield f"{path}: {kind}"
