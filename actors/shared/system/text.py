"""Text from agents and strangers, kept as text."""


def harmless(text: str) -> str:
    """Control and direction characters spelled out, so that they cannot redraw the screen."""
    if text.replace("\n", "").isprintable():
        return text
    return "".join(
        char if char.isprintable() or char == "\n" else " " if char == "\t" else ascii(char)[1:-1]
        for char in text
    )


def some_of(names: list[str], most: int = 5) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" * (len(names) > most))


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}" + "s" * (number != 1)


def fenced(text: str) -> str:
    """In a Markdown block that nothing in the text can close."""
    fence = "```"
    while fence in text:
        fence += fence
    return f"{fence}\n{text}\n{fence}"


def bounded(text: str, limit: int) -> str:
    """Also rid of line-ending, hidden and direction characters, which a reader would not see."""
    from devplane.hookclient.secrets import redact  # every command loads this file

    kept = harmless(redact(text[: limit * 2]).replace("\r\n", "\n").strip())
    is_cut = len(kept) > limit or len(text) > limit * 2
    return f"{kept[:limit]}\n[… the rest is left out]" if is_cut else kept
