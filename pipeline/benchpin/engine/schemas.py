"""The contents of `schemas/`, generated from the models."""

from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema

from benchpin.engine.toolbox import MODELS
from benchpin.families.index import Index
from benchpin.formats.json_format import write_json
from benchpin.params import Params
from benchpin.spec.v1 import Proof
from benchpin.spec.v3 import Manifest
from benchpin.validation.schemas import SUFFIX

_OWN_FORMATS: list[type[BaseModel]] = [Index, Manifest, Params, Proof]


class _WithoutFieldTitles(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def generated_schemas() -> dict[str, bytes]:
    models = MODELS | {model.__name__.lower(): model for model in _OWN_FORMATS}
    dialect = {"$schema": GenerateJsonSchema.schema_dialect}
    return {
        name + SUFFIX: write_json(dialect | model.model_json_schema(schema_generator=_WithoutFieldTitles))
        for name, model in models.items()
    }
