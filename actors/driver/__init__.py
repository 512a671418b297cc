"""Drives agents over the Agent Client Protocol."""
