"""Starting, stopping and reaching the daemon."""
