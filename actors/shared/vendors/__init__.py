"""Each vendor's settings files, and Devplane's entries in them."""
