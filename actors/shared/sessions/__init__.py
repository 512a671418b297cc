"""What the records say about every session and about the machine, for any process to read."""
