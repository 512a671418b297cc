"""A piece of work as it is shown, alike by the command line, the board and a pull request."""
