"""One module for each verb of the `devplane` command."""
