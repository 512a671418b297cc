"""What is suspect in a change."""
