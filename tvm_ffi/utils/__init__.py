"""Helpers for tools that build or wrap extensions."""

from .lockfile import FileLock

__all__ = ["FileLock"]
