"""The only code that writes. The desk, the API, imports and tasks all call verbs.

A verb checks who is asking, does its slow work first, then writes and logs in one short
transaction. Repeating a call that has already taken effect changes nothing.
"""
