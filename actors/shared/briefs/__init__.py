"""Briefs: where a task stands, derived from the records, for whoever takes it up next."""
