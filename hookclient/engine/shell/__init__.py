"""Reading shell text: its syntax, what it runs and which files it touches."""
