"""Fills the marked blocks of hand-written files."""
