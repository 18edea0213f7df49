"""The first process of the sandbox.

These files are shown to a bare interpreter in there, so they import only each other and the
standard library.
"""
