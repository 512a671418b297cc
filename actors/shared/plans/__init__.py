"""A plan's revisions, and the tree that it was made for."""
