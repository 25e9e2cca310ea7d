"""Writes the archives of a release, and reads any archive or folder into memory."""
