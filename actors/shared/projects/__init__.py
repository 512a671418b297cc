"""A repository's trust, configuration, agents and data policy."""
