"""Helping a reader choose: reviews side by side, and round-ups."""
