"""Packages that bind their own functions and classes: what their code shows, and their stubs."""
