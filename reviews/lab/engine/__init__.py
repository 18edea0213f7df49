"""Running a protocol, with no Django and no database."""
