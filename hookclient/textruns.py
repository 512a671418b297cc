"""Finding one's way through a text without `re`, for the modules that look for secrets."""

LETTERS = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
ALNUM = LETTERS + "0123456789"
TOKEN, BASE64 = ALNUM + "_-", ALNUM + "+/="
VALUE = TOKEN + "+/=.~!@#%^*?:$"


def occurrences(text: str, marker: str) -> list[int]:
    found, at = [], text.find(marker)
    while at >= 0:
        found.append(at)
        at = text.find(marker, at + len(marker))
    return found


def end_of(text: str, at: int, allowed: str) -> int:
    """Of the run of allowed characters that starts here."""
    while (piece := text[at : at + 128]) and not (rest := piece.lstrip(allowed)):
        at += len(piece)
    return at + len(piece) - len(rest) if piece else at


def looks_random(value: str) -> bool:
    """Unlike words joined by hyphens or underscores."""
    words = value[:200].replace("_", "-").replace(".", "-").split("-")
    return any(
        len(w) >= 10 and not (w.isalpha() and (w.islower() or w.istitle())) for w in words
    ) or (sum(not w.isalpha() and not w.isdigit() and len(w) > 3 for w in words) > 1)
