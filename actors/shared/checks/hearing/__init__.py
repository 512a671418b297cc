"""Learning which tests a gate ran, and how each fared, with no change to the project."""
