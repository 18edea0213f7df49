"""The files that can be dropped on a review: a module for each format, listed in `registry`."""
