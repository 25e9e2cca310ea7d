"""Writes a release in the form that another tool reads."""

OR_FORCE = ", or export with --force; nothing was changed"
