"""Applies the patches that a workspace declares, and says which scenarios each one touches."""
