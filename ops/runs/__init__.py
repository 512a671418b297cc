"""Running a task file from the terminal."""
