"""The state machine of a piece of work. Pure: no disk, clock or network."""
