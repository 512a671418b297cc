"""The operator's side: the `devplane` command and everything that only it needs."""
