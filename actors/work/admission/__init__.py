"""Checking a request against the disk before it reaches the machine."""
