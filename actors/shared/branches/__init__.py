"""Merging into a base branch and moving it, with no regard to why."""
