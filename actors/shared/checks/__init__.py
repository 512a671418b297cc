"""Running a gate, and what its result means."""
