"""The Python classes of native values.

A class named `XMembers` is never instantiated: `_handover` gives its members to `core.X`.
"""
