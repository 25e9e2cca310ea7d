"""Converts EVA's tool specifications to the form that a model's API takes."""

from typing import Any

JSON_TYPES = {
    "list": "array",
    "dict": "object",
    "str": "string",
    "int": "integer",
    "float": "number",
    "bool": "boolean",
}
GROUPS = ("required_parameters", "optional_parameters")
_SCHEMA_KEYWORDS = ("description", "enum", "items", "properties", "additionalProperties")


def tool_schema(tool: dict[str, Any]) -> dict[str, Any]:
    required, optional = (
        [{"name": each} if isinstance(each, str) else each for each in tool.get(group) or []] for group in GROUPS
    )
    return {
        "type": "function",
        "function": {
            "name": tool["name"].partition(".")[0].lower().replace(" ", "_"),
            "description": f"{tool['name']}: {tool.get('description') or ''}",
            "parameters": {
                "type": "object",
                "properties": {parameter["name"]: property_schema(parameter) for parameter in (*required, *optional)},
                "required": [parameter["name"] for parameter in required],
            },
        },
    }


def property_schema(parameter: dict[str, Any]) -> dict[str, Any]:
    kind = parameter.get("type") or "string"
    schema = {"type": JSON_TYPES.get(str(kind), kind)}
    schema |= {key: parameter[key] for key in _SCHEMA_KEYWORDS if parameter.get(key) is not None}
    if schema["type"] == "array":
        schema.setdefault("items", {"type": "object"})
    return schema
