#!/usr/bin/env python3
"""Rewrites the modules of tau2_retail from its fixtures."""

from benchpin.cli.nemo_scripts import scaffold_generator

if __name__ == "__main__":
    scaffold_generator("tau2_retail")()
