"""Binds Python classes to native types."""
