"""The `devplane` command. A verb's module is imported only when that verb runs."""

import gc
import sys

gc.set_threshold(100_000)  # most commands then end before the collector has run

try:
    import importlib
    import os
    from types import ModuleType
    from typing import TYPE_CHECKING, NoReturn

    import click

    from devplane.ops import output
    from devplane.schemas.errors import UserError
except KeyboardInterrupt:  # these take most of a short command's time, and `main` has yet to run
    sys.exit(130)

if TYPE_CHECKING:
    from click.shell_completion import CompletionItem

# section: {verb: (module, summary)}
VERBS = {
    "Set up": {
        "demo": ("demo", "Watch a scripted agent be governed and checked, in a scratch home"),
        "init": ("init", "Print a starter devplane.toml for this repository"),
        "connect": ("connect", "Put an agent's tool calls under your rules"),
        "disconnect": ("connect", "Remove Devplane's hooks from an agent"),
        "uninstall": ("uninstall", "Remove what Devplane wrote, and spare what is yours"),
        "trust": ("trust", "Let a repository's grants and commands take effect"),
        "completion": ("completion", "Print the completion script for bash, zsh or fish"),
    },
    "Watch": {
        "ls": ("ls", "List every agent's sessions; also what bare `devplane` does"),
        "show": ("show", "Show one session in full"),
        "open": ("board", "Open the board in a browser"),
        "inbox": ("inbox", "Show what needs you"),
        "decide": ("inbox", "Allow or deny a call that waits for you"),
        "snooze": ("inbox", "Hide an inbox item for a while"),
        "dismiss": ("inbox", "Turn a suggestion down"),
    },
    "Rules": {
        "check": ("check", "Show what devplane.toml will do, and what is wrong with it"),
        "explain": ("explain", "Show how the rules answer a call"),
        "rules": ("rules", "Import rules from a Claude Code settings file"),
        "conformance": (
            "conformance",
            "Compare your rules' verdicts with the installed Claude Code's",
        ),
        "audit": ("audit", "Search the decision log"),
    },
    "Work": {
        "work": ("work", "Drive an agent in a worktree until the checks pass"),
        "run": ("run", "Make work of each task in a Markdown checklist"),
        "report": ("report", "Show what needs you, what has landed, and what it cost"),
        "plan": ("plan", "Read, change and approve a plan, or hold a checkout to planning"),
        "dispatch": ("begin", "Give an agent one prompt in a worktree, with no gates"),
        "say": ("steer", "Send a message to a piece of work's agent"),
        "tail": ("steer", "Follow a piece of work's transcript"),
        "agents": ("agents", "Show the agents, and what the rules cannot see of each"),
    },
    "Briefs": {
        "brief": ("brief", "Say where work, a session or this repository stands"),
        "memory": ("memory", "Keep, correct and forget notes for later briefs"),
        "mcp": ("mcp", "Serve briefs, rules, the inbox and work to an agent, read-only"),
    },
    "Sandbox and privacy": {
        "verify": ("verify", "Run a gate or a command on a copy, in a sandbox"),
        "sandbox": ("sandbox", "Probe the sandbox, and list what has run in it"),
        "privacy": ("privacy", "List what is stored, or scan for secrets"),
    },
    "GitHub": {
        "issues": ("github", "List the issues of the projects that opt in"),
        "prs": ("github", "List their pull requests"),
    },
    "Daemon": {
        "start": ("daemon", "Start the daemon"),
        "stop": ("daemon", "Stop the daemon and everything it runs"),
        "doctor": ("doctor", "Check the daemon, the hooks and the state folder"),
        "service": ("service", "Run the daemon from login onwards, under systemd or launchd"),
    },
}


def _load(name: str) -> ModuleType:
    """Modules are never garbage, so the collector is spared them, now and at exit."""
    gc.disable()
    try:
        return importlib.import_module(name)
    except Exception as error:  # half a file can fail in any way
        raise ImportError(f"{type(error).__name__}: {error}") from error
    finally:
        gc.freeze()
        gc.enable()


class Verbs(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [verb for section in VERBS.values() for verb in section]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        for section in VERBS.values():
            if cmd_name in section:
                module = _load(f"devplane.ops.commands.{section[cmd_name][0]}")
                command: click.Command = getattr(module, cmd_name)
                if ctx.resilient_parsing:  # a shell is asking for completions
                    from devplane.ops.terminal import completing

                    completing.offer(command, cmd_name)
                return command
        return None

    def shell_complete(self, ctx: click.Context, incomplete: str) -> "list[CompletionItem]":
        """From the table, since click's own way would import every verb."""
        from click.shell_completion import CompletionItem

        verbs = [
            CompletionItem(verb, help=text)
            for section in VERBS.values()
            for verb, (_, text) in section.items()
            if verb.startswith(incomplete)
        ]
        return verbs + click.Command.shell_complete(self, ctx, incomplete)

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        is_bare = all(each in ("--all", "-a", "--watch", "-w", "--json") for each in args)
        return super().parse_args(
            ctx, ["ls", *args] if is_bare and not ctx.resilient_parsing else args
        )

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, section in VERBS.items():
            with formatter.section(title):
                formatter.write_dl([(verb.ljust(11), text) for verb, (_, text) in section.items()])


@click.group(cls=Verbs, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="devplane", prog_name="devplane")
def devplane() -> None:
    """A local-first control plane for AI coding agents. Every command takes --json."""
    _load("devplane.ops.launcher").mend()


def main() -> None:
    """The one place that tells a user's error from a bug."""
    if sys.getfilesystemencoding() != "utf-8":  # the hook reads paths as UTF-8, and we must agree
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])
    output.tolerate_any_encoding()
    try:
        os.getcwd()
    except FileNotFoundError:
        _fail("the current folder has been removed. Change to another, then try again.")
    try:
        sys.exit(devplane(prog_name="devplane", standalone_mode=False))
    except click.ClickException as error:
        from devplane.ops.terminal import mistakes

        error.show()
        hint = mistakes.hint(error) if isinstance(error, click.UsageError) else ""
        if hint:
            output.say(hint, err=True)
        _leave(f"{error.format_message()} {hint}".strip(), error.exit_code)
    except (click.Abort, KeyboardInterrupt) as error:
        is_ctrl_c = KeyboardInterrupt in (type(error), type(error.__context__))
        _fail("interrupted" if is_ctrl_c else "no answer was given", 130 if is_ctrl_c else 1)
    except UserError as error:
        _fail(str(error))
    except (ImportError, SyntaxError) as error:
        _fail(f"this installation of Devplane is broken ({error}). Reinstall it.")
    except OSError as error:
        from devplane.ops.terminal import mistakes

        _fail(mistakes.of_system(error))
    except (UnicodeEncodeError, TypeError):  # as SQLite and msgpack refuse what is not text
        odd = [each for each in sys.argv[1:] if any("\udc80" <= c <= "\udcff" for c in each)]
        if not odd:
            raise
        _fail(f"{os.fsencode(odd[0])!r} is not UTF-8 text. Type it again.", 2)


def _fail(message: str, code: int = 1) -> NoReturn:
    output.error(message)
    _leave(message, code)


def _leave(message: str, code: int) -> NoReturn:
    try:
        if "--json" in sys.argv[1:]:
            output.emit({"ok": False, "error": message})
        click.echo(nl=False)  # which flushes
    except OSError:  # standard output is itself what failed, and would again at exit
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    sys.exit(code)
