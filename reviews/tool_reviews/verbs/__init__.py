"""The verbs that are particular to reviews."""
