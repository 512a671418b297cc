"""The inbox: one module for each source of items."""
