"""Making, merging and removing a piece of work's worktree."""
