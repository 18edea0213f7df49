"""The frame of the desk. A view reads a request, calls one verb, and shows the result."""
