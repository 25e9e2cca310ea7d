"""Checks and releases a workspace: `check`, the sides of a `diff`, `sign` and `release`."""
