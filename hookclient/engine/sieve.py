"""Which names in a folder can still lead to a match, so that a search need look at no other.

A sieve is what is left of each pattern once the folder's own path has been matched. It may pass
a name that the rules then let go, and never holds back one that they cover.
"""

from devplane.hookclient.engine.wildcard import match_name

Sieve = frozenset[tuple[str, ...]]
EVERYTHING: Sieve = frozenset([("**", "*")])  # a pattern has matched, so all below does too
ESCAPES = {ord(char): "\\" + char for char in "\\*?["}


def from_patterns(patterns: list[tuple[str, tuple[str, ...]]]) -> Sieve:
    """The sieve at the root of the disk, for pairs of a folder and a pattern below it."""
    return frozenset(
        (*filter(None, folder.lower().translate(ESCAPES).split("/")), *segments)
        for folder, segments in patterns
    )


def step(sieve: Sieve, name: str) -> Sieve:
    name, after = name.lower(), set()
    for rest in sieve:
        while rest[0] == "**":
            after.add(rest)
            rest = rest[1:]
        if match_name(rest[0], name):
            if len(rest) == 1:
                return EVERYTHING
            after.add(rest[1:])
    return frozenset(after)


def descend(sieve: Sieve, path: str) -> Sieve:
    for name in filter(None, path.split("/")):
        sieve = step(sieve, name)
    return sieve


def shortcut(sieve: Sieve) -> tuple[set[str], Sieve]:
    """Some texts, and what `step` gives for any name that holds none of them."""
    needles, floating = set(), set()
    for rest in sieve:
        while rest[0] == "**":
            floating.add(rest)
            rest = rest[1:]
        literal = rest[0].partition("[")[0].partition("\\")[0]
        needles.add(max(literal.replace("?", "*").split("*"), key=len))
    return needles, frozenset(floating)
