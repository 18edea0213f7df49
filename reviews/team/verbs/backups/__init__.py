"""Everything that a site holds, in one file that any later release loads on either database."""
