"""The policy engine: total, synchronous, and free of network, subprocess and clock."""
