"""Implements `benchpin add URL`: pins any benchmark, reads its data, and drafts its recipe."""
