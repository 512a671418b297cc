"""Whether the hooks and the rule files still protect."""
