"""Implements `benchpin patch`, which turns the edits in a copy of some fixtures into patches."""
