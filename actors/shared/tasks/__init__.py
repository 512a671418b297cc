"""Task files: reading their boxes, putting those in order, and ticking them."""
