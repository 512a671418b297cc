"""A night of unattended work under kills: its tasks, its evening, its trouble and its morning."""
