"""The entries of `sandbox.hosts`. Standard library only."""

import re

EVERYTHING = "*"
NAME = r"[a-z0-9_-]{1,63}(?:\.[a-z0-9_-]{1,63}){0,20}"
ENTRY = re.compile(rf"(?:\[([0-9a-f:.]+)\]|((?:\*\.)?{NAME})\.?)(?::([0-9]{{1,5}}))?")
FORMS = "a name, `*.name` or `address:port`"


def split(entry: str) -> tuple[str, int]:
    """Its host and its port, which is 0 for any. Raises ValueError, which says what is wrong."""
    import ipaddress  # the hook loads this file when the rules change

    if entry == EVERYTHING:
        return entry, 0
    found = ENTRY.fullmatch(entry.lower())
    if not found or not 0 < int(found[3] or 1) < 65_536:
        hint = ", with no scheme or path" * ("/" in entry)
        raise ValueError(f"{entry!r} is not {FORMS}{hint}")
    host, port = found[1] or found[2], int(found[3] or 0)
    if found[1] or host.replace(".", "").isdigit():
        host = str(ipaddress.ip_address(host))
        if not port:
            raise ValueError(f"{entry!r} needs a port, as in {joined(host, 443)!r}")
    return host, port


def joined(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
