"""Connecting agents, trusting repositories, `doctor` and uninstalling."""
