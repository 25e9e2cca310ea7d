"""Checks values against Pydantic models and JSON Schemas, and words the faults as our errors."""
