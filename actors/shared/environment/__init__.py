"""What a checkout gets beside its commit: included files, and variables that lead into it."""
