"""Child processes, text and the disk."""
