"""Finding what is published. This reads listing rows alone, so no draft can show."""
