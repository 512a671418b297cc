"""What needs a person, derived from the records so that an item clears by itself."""
