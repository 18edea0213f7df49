"""What a tool is seen to do, and whether enough was seen to call it clean."""
