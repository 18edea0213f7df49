"""A review as plain data: its working copy, its frozen revision, and its tree of files.

Nothing here imports Django, so scoring a tree or verifying a receipt needs no database.
"""
