#!/usr/bin/env python3
"""Writes the JSON Schemas of `schemas/` from the Pydantic models."""

from pathlib import Path
from typing import Any

from benchpin.build.registry import builtin_models
from benchpin.families.index import Index
from benchpin.formats.manifest import Manifest, Proof
from benchpin.params import Params
from benchpin.readers.json_format import write_json
from benchpin.readers.schemas import SUFFIX
from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema

_OWN_MODELS: list[type[BaseModel]] = [Index, Manifest, Params, Proof]


class _WithoutFieldTitles(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def generated_schemas() -> dict[str, bytes]:
    models = builtin_models() | {model.__name__.lower(): model for model in _OWN_MODELS}
    dialect = {"$schema": GenerateJsonSchema.schema_dialect}
    return {
        name + SUFFIX: write_json(dialect | model.model_json_schema(schema_generator=_WithoutFieldTitles))
        for name, model in models.items()
    }


if __name__ == "__main__":
    for name, schema in generated_schemas().items():
        path = Path(__file__).parent.parent / "schemas" / name
        if not path.is_symlink():
            path.write_bytes(schema)
        elif path.read_bytes() != schema:
            raise SystemExit(f"{name} is named by releases; see CONTRIBUTING.md before you change it")
