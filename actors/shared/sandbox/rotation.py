"""Keeping a lent login in step with the person's own.

Renewing an OAuth login ends its old refresh token, so whichever side renews it must tell the other.
Only tokens and their times are ever taken from a sandbox, and only in place of ones that were lent.
"""

import base64
import contextlib
import getpass
import json
import os
import re
import stat
import threading
from collections.abc import Iterator
from pathlib import Path

from devplane.actors.shared.sandbox import keychain, logins
from devplane.actors.shared.sandbox.logins import IN_KEYCHAIN, Json, Loan
from devplane.actors.shared.system.stamps import digest, read_cache
from devplane.schemas import stores
from devplane.schemas.layout import Layout

LEDGER = "lent.json"  # beside the scratch home: each login's source, digest and lent keys
TOKENS = "accessToken refreshToken access_token refresh_token id_token access refresh".split()
TIMES = "expiresAt refreshTokenExpiresAt expiry_date expires last_refresh".split()
TOKEN = re.compile(r"[!-~]{1,16000}")
MAX_BYTES = 1_000_000
Tokens = dict[tuple[str, ...], object]

_one_at_a_time = threading.Lock()  # several agents may have the same login


def begin(loan: Loan, folder: Path, home: Layout) -> None:
    ledger = {
        relative: [loan.sources[relative], _mark(tokens), *settings]
        for relative, settings in loan.files.items()
        if relative in logins.ROTATING and (tokens := _tokens(settings))
    }
    home.write(folder / LEDGER, json.dumps(ledger).encode(), durable=False)


def keep_in_step(folder: Path, home: Layout) -> None:
    with _one_at_a_time:
        ledger = read_cache(folder / LEDGER)
        for relative, (source, mark, *keys) in list(ledger.items()):
            with contextlib.suppress(OSError, ValueError, RecursionError):
                if (now := _reconcile(folder / "home", relative, source, mark, keys)) != mark:
                    ledger[relative] = [source, now, *keys]
                    home.write(folder / LEDGER, json.dumps(ledger).encode())


def end(folder: Path, home: Layout) -> None:
    keep_in_step(folder, home)
    home.remove(folder / LEDGER)


def _reconcile(own_home: Path, relative: str, source: str, mark: str, keys: list[str]) -> str:
    """Returns the digest of what both now have. If both have changed, the person's stands."""
    theirs, lent = logins.read(source), _read_inside(own_home, relative)
    outside = _tokens(logins.lendable(relative, theirs))
    # One file may hold the logins of several providers, of which only some were lent.
    outside = {path: value for path, value in outside.items() if len(path) == 1 or path[0] in keys}
    inside = {path: value for path, value in _tokens(lent).items() if path in outside}
    if not outside:  # the person has signed out
        return mark
    if _mark(outside) != mark:
        stores.write_beneath(str(own_home), relative, _with(lent, outside))
        return _mark(outside)
    inside = {path: value for path, value in outside.items() if path[-1] in TIMES} | inside
    if inside == outside or not all(_may_replace(p, outside[p], inside.get(p)) for p in outside):
        return mark
    if source.startswith(IN_KEYCHAIN):
        keychain.write(source.removeprefix(IN_KEYCHAIN), getpass.getuser(), _with(theirs, inside))
        return _mark(inside) if logins.read(source) == theirs else mark
    stores.write_beneath(*os.path.split(os.path.realpath(source)), _with(theirs, inside))
    return _mark(inside)


def _read_inside(own_home: Path, relative: str) -> Json:
    with stores.beneath(str(own_home), relative, make=False) as (folder, name):
        descriptor = os.open(name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=folder)
    try:
        is_file = stat.S_ISREG(os.fstat(descriptor).st_mode)
        settings = json.loads(os.read(descriptor, MAX_BYTES)) if is_file else None
    finally:
        os.close(descriptor)
    return settings if isinstance(settings, dict) else {}


def _tokens(settings: Json) -> Tokens:
    def walk(table: Json, path: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], object]]:
        for key, value in table.items():
            if isinstance(value, dict) and not path:
                yield from walk(value, (key,))
            elif key in TOKENS + TIMES and value:
                yield (*path, key), value

    return dict(walk(settings, ()))


def _mark(tokens: Tokens) -> str:
    return digest(sorted(tokens.items()))


def _with(settings: Json, tokens: Tokens) -> bytes:
    for (*tables, key), value in tokens.items():
        if tables and not isinstance(settings.get(tables[0]), dict):
            settings[tables[0]] = {}
        (settings[tables[0]] if tables else settings)[key] = value
    return json.dumps(settings, indent=2).encode()


def _may_replace(path: tuple[str, ...], old: object, new: object) -> bool:
    if not isinstance(old, str):
        return isinstance(new, int | float)
    if not isinstance(new, str) or not TOKEN.fullmatch(new):
        return False
    return path[-1] in TIMES or _holder(old) == _holder(new)


def _holder(token: str) -> object:
    """Whose it is, where it says."""
    with contextlib.suppress(ValueError, IndexError, AttributeError):
        return json.loads(base64.urlsafe_b64decode(token.split(".")[1] + "==")).get("sub")
    return None
