"""The board: a static page, and the loopback HTTP API behind it."""
