"""Reading the database, and getting records into it."""
