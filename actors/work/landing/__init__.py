"""The landing queue's rules. Pure.

A base branch moves only to a tree on which `check` has passed, unless a person forces one piece.
"""
