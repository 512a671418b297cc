"""The registry of everything that Devplane keeps, and the one way to write in its state folder.

Nothing here follows a symlink below that folder. The hook loads this only to fill a cache.
"""

import contextlib
import os
import stat
from collections.abc import Iterator

UNTIL_UNINSTALL = "until `devplane uninstall`"
# name: (its entries in the state folder, what it holds, how long it is kept)
STORES = {
    "database": (
        "devplane.db devplane.db-wal devplane.db-shm",
        "decisions (each call's command, path or URL), sessions, usage, and work: its title, "
        "issue, plan steps, findings, refusals, gate output and your PATH; unless keep = false, "
        "its transcript and the messages that wait for its agent",
        "decisions and work records for good; the rest for retention.days",
    ),
    "pending decisions": (
        "pending-decisions.jsonl pending-decisions.filing pending-decisions.overflow "
        "accepted-decisions.jsonl",
        "decisions and session events on their way into the database",
        "until the daemon files them",
    ),
    "plans": ("plans", "every revision of each plan, even with keep = false", UNTIL_UNINSTALL),
    "memory": (
        "memory",
        "notes from `devplane memory add`, and feedback on briefs",
        "until forgotten or expired; feedback for 14 days",
    ),
    "planning": (
        "planning",
        "which checkouts are planning, and the names of their changed files",
        "until planning ends",
    ),
    "evidence": (
        "evidence",
        "each sandboxed run's commands, results, output and withheld paths",
        "the last 50 runs",
    ),
    "checkouts": (
        "checkouts",
        "for each checkout in which gates run, the names and times of its files, and packages "
        "that its setup fetched",
        "as long as the checkout",
    ),
    "work files": (
        "work",
        "a git index and per-run agent settings; for a sandboxed agent, its scratch home, with its "
        "own record of the conversation, and its login while it runs",
        "until `devplane work finish`",
    ),
    "secrets": ("token broker.key", "the keys to the HTTP API and the broker", UNTIL_UNINSTALL),
    "trust": ("trust.json trust.damaged", "the paths of trusted repositories", UNTIL_UNINSTALL),
    "last good rules": ("last-good", "the rules that each file last loaded with", UNTIL_UNINSTALL),
    "connections": (
        "connections.json otlp-port hook.sh hook-broken.sh",
        "what `connect` changed, the telemetry port, and the hook's two scripts",
        UNTIL_UNINSTALL,
    ),
    "snoozes": ("snoozed", "the ids of snoozed and dismissed inbox items", "until each expires"),
    "logs": ("logs", "each actor's starts and errors", "the last 10 MB of each"),
    "cache": (
        "cache",
        "compiled rules and hook code, the last probes, and Claude Code's list of sessions",
        "rewritten as needed; safe to delete",
    ),
    "runtime": (
        "run hook.sock",
        "locks, the daemon's status, the sockets of open prompts, and the page that hands a "
        "browser the token",
        "rewritten at each start",
    ),
}
OWNERS = {entry: name for name, (entries, _, _) in STORES.items() for entry in entries.split()}
YOURS = ("policy.toml", "agents.toml")  # Devplane reads these, and never writes or removes them
FOLDER = os.O_RDONLY | os.O_DIRECTORY | os.O_CLOEXEC


def store_of(entry: str) -> str | None:
    """An atomic write's draft belongs where its file does."""
    return OWNERS.get(entry.rsplit(".", 2)[0] if entry.endswith(".tmp") else entry)


@contextlib.contextmanager
def beneath(top: str, relative: str, make: bool = True) -> Iterator[tuple[int, str]]:
    """The folder that holds `relative`, reached through no symlink, and the last name."""
    *folders, name = relative.split("/")
    if {*folders, name} & {"", ".", ".."}:
        raise ValueError(f"{relative!r} is not a plain relative path")
    descriptor = os.open(top, FOLDER)
    try:
        for each in folders:
            with contextlib.suppress(FileExistsError):
                if make:
                    os.mkdir(each, 0o700, dir_fd=descriptor)
            inner = os.open(each, FOLDER | os.O_NOFOLLOW, dir_fd=descriptor)
            os.close(descriptor)
            descriptor = inner
        yield descriptor, name
    except OSError as error:
        is_link = error.strerror and (
            "symbolic" in error.strerror or isinstance(error, NotADirectoryError)
        )
        why = (
            "it is, or is reached through, a symlink or a file. Remove that"
            if is_link
            else error.strerror
        )
        raise type(error)(error.errno, why, f"{top}/{relative}") from None
    finally:
        os.close(descriptor)


def _registered(state: str, path: str) -> str:
    relative = path.removeprefix(f"{state}/")
    if store_of(relative.partition("/")[0]) is None:
        raise ValueError(f"{path} is in no store: add one to the registry")
    os.makedirs(state, 0o700, exist_ok=True)
    return relative


def open_file(state: str, path: str, flags: int) -> int:
    with beneath(state, _registered(state, path)) as (folder, name):
        return os.open(
            name, flags | os.O_CREAT | os.O_NOFOLLOW | os.O_CLOEXEC, 0o600, dir_fd=folder
        )


def make_folder(state: str, path: str) -> None:
    with beneath(state, f"{_registered(state, path)}/-"):
        pass


def write(state: str, path: str, data: bytes, mode: int = 0o600, durable: bool = True) -> None:
    write_beneath(state, _registered(state, path), data, mode, durable)


def write_beneath(
    top: str, relative: str, data: bytes, mode: int = 0o600, durable: bool = True
) -> None:
    """Atomically. A symlink in the file's place is replaced, not followed."""
    with beneath(top, relative) as (folder, name):
        draft = f"{name}.{os.urandom(6).hex()}.tmp"
        try:
            with open(
                os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600, dir_fd=folder), "wb"
            ) as file:
                file.write(data)
                file.flush()
                os.fchmod(file.fileno(), mode)
                if durable:
                    os.fsync(file.fileno())
            os.rename(draft, name, src_dir_fd=folder, dst_dir_fd=folder)
        except BaseException:
            with contextlib.suppress(OSError):
                os.unlink(draft, dir_fd=folder)
            raise


def remove(state: str, path: str) -> None:
    remove_beneath(state, _registered(state, path))


def remove_beneath(top: str, relative: str) -> None:
    """A file, a link or a whole folder. What is not there, or is behind a symlink, is left."""
    with (
        contextlib.suppress(FileNotFoundError, NotADirectoryError),
        beneath(top, relative, make=False) as (folder, name),
    ):
        _remove(folder, name)


def _remove(folder: int, name: str) -> None:
    if not stat.S_ISDIR(os.lstat(name, dir_fd=folder).st_mode):
        return os.unlink(name, dir_fd=folder)
    os.chmod(name, 0o700, dir_fd=folder)  # a sandboxed command may have locked it
    inner = os.open(name, FOLDER | os.O_NOFOLLOW, dir_fd=folder)
    try:
        for each in os.listdir(inner):
            _remove(inner, each)
    finally:
        os.close(inner)
    os.rmdir(name, dir_fd=folder)
