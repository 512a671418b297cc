"""Who waits, and who goes next: agent slots, gate slots and pauses. Pure."""
