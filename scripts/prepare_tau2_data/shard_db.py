#!/usr/bin/env python3
"""Splits one DB into a file for each table."""

from benchpin.cli.nemo_scripts import shard_db

if __name__ == "__main__":
    shard_db()
