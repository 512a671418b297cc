"""Takes a piece of work from a title to a checked commit."""
