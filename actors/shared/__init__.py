"""What several processes, and the command, have in common. Layered: see pyproject.toml."""
