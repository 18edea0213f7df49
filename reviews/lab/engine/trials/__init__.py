"""A trial: one agent does the same tasks with the tool and without it, and code judges each."""
