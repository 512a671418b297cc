"""The one kind of error that is shown to a person without a traceback."""


class UserError(Exception):
    """Says what happened and what to do next."""
