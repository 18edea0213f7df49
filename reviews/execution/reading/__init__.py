"""Reading a project: its files, its package, and the instructions in its documents."""
