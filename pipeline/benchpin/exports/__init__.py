"""Writes a release in the form that another tool reads."""
