"""Reads the registry into the plain model. Only `reader` and what it calls touch native code."""
