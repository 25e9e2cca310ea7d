#!/usr/bin/env python3
"""Imports the telecom fixtures from a local checkout of tau2-bench."""

from benchpin.cli.nemo_scripts import prepare_telecom

if __name__ == "__main__":
    prepare_telecom()
