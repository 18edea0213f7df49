"""A review's quotes: checking them, hiding what is redacted, and following them through time."""
