from support.opted_in import project

__all__ = ["project"]  # a fixture
