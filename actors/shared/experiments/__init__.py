"""Finding out by experiment whether a change has weakened the checks that judge it."""
