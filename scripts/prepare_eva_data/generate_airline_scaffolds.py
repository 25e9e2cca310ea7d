#!/usr/bin/env python3
"""Prints NeMo's classes for EVA's airline records."""

from benchpin.cli.nemo_scripts import generate_eva_airline

if __name__ == "__main__":
    generate_eva_airline()
