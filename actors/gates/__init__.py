"""Runs the commands that decide whether work is finished."""
