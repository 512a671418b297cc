"""One package for each of the nine processes, and `shared` for what several need."""
