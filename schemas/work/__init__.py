"""The record of a piece of work. A new field needs a default, since stored rows lack it."""
