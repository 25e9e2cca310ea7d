#!/usr/bin/env python3
"""Writes `schemas/` from the Pydantic models."""

from pathlib import Path

from benchpin.disk import write_folder
from benchpin.engine.schemas import generated_schemas

write_folder(Path(__file__).parent.parent / "schemas", generated_schemas())
