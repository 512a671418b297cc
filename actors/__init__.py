"""One package for each actor, and the few modules that several share."""
