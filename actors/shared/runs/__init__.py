"""Turning a task file into a run."""
