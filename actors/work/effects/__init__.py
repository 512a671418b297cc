"""Carrying out the stage that the machine names."""
