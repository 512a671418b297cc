"""Advice on rules: what is wrong with one, and which would end a prompt."""
