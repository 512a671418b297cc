"""A sandbox's one way out: a proxy that admits the listed hosts, and holds the keys."""
