"""Confining a command or an agent. What was asked for never falls back to the host."""
