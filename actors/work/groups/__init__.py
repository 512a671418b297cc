"""What runs, dependencies and rivals call for next. Pure."""
