"""Running git, and naming what a worktree holds."""
