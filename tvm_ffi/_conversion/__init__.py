"""The policy by which Python values become native ones. `core` does the converting."""
