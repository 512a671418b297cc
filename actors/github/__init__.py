"""The way out of the machine: the user's own `gh` and `git push`, where a repository opts in."""
