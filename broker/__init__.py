"""ZeroMQ routing, authentication, the actor base and the supervisor."""
