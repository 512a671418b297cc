"""A pull request's body, of which only the certificate is Devplane's to replace."""

import hashlib

MAX_CERTIFICATE, MAX_BODY = 60_000, 65_000  # GitHub takes 65,536
DIVIDER = "\n\n---\n\n"


def fingerprint(certificate: str) -> str:
    """Enough to find it again among a person's text, without storing it."""
    text = certificate.strip()
    return f"{len(text)} {hashlib.sha256(text.encode('utf-8', 'replace')).hexdigest()[:24]}"


def around(body: str, fingerprints: list[str]) -> tuple[str, str]:
    """What stays before and after the next certificate.

    One that somebody has edited is theirs, so it stays too, and the next goes below it.
    """
    body = body.replace("\r\n", "\n")  # as saving in a browser leaves it
    for known in reversed(fingerprints):
        length, at = int(known.partition(" ")[0]), -1
        while (at := body.find("# ", at + 1)) >= 0:  # each begins with its heading
            if fingerprint(body[at : at + length]) == known:
                return body[:at], body[at + length :].removeprefix("\n")
    return (body.rstrip() + DIVIDER if body.strip() else ""), ""


def fitted(certificate: str, work_id: str, taken: int = 0) -> str:
    """Cut to the room that `taken` characters of a person's leave."""
    room = min(MAX_CERTIFICATE, MAX_BODY - taken)
    if len(certificate) <= room:
        return certificate
    cut = f"\n\n(Cut short. `devplane work export {work_id}` prints all of it.)\n"
    return certificate[: max(room, 100)] + cut
