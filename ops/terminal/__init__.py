"""Printing, and following work as it runs."""
