"""Putting the same calls to the engine and to the installed Claude Code."""

# The newest Claude Code that the engine has been measured against.
MEASURED_VERSION = "2.1.358"
