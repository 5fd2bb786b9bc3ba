"""Turns the model into Python source."""
