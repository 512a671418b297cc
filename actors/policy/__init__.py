"""Answers the permission requests of driven agents, with the engine that the hook runs."""
