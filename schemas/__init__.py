"""Typed messages, their msgpack form, records and the configuration model."""
