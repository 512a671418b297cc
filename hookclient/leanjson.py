"""JSON through the C accelerator alone, since importing `json` also imports `re`."""

from _json import encode_basestring_ascii, make_scanner


class _Settings:
    strict = True
    object_hook = object_pairs_hook = array_hook = None
    parse_float = parse_constant = float
    parse_int = int


def loads(data: bytes) -> object:
    """Raises ValueError for anything but exactly one JSON value."""
    text = data.decode("utf-8", "replace").removeprefix("\ufeff").strip()
    try:
        value, end = make_scanner(_Settings())(text, 0)  # type: ignore[arg-type]
    # The scanner raises SystemError when it cannot find json's own error class.
    except (StopIteration, RecursionError, SystemError):
        raise ValueError("not JSON") from None
    if end != len(text):
        raise ValueError("text follows the JSON value")
    return value


def dumps(value: object) -> str:
    """Objects of text, numbers and booleans, which is all that the hook writes."""
    if isinstance(value, dict):
        return "{" + ",".join([f"{dumps(key)}:{dumps(each)}" for key, each in value.items()]) + "}"
    if isinstance(value, str):
        return encode_basestring_ascii(value)
    return "null" if value is None else str(value).lower()
