"""Which queued work may start. Pure."""
