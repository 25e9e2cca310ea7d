"""These audit rules check the tools that EVA's agent is offered."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from benchpin.families.domain import Domain
from benchpin.families.eva import layout
from benchpin.families.rules import Fault, RuleSet
from benchpin.readers.schemas import fits, schema_fault
from benchpin.runtime.benchmarks.eva import GROUPS, property_schema
from benchpin.runtime.places import Place, select

RULES = RuleSet()


class _Parameter(NamedTuple):
    """One parameter of a tool."""

    file: str
    place: Place
    tool: str | None
    declared: dict[str, Any]

    def fault(self, cause: str, *keys: str) -> Fault:
        name = str(self.declared.get("name"))
        return Fault(f"in {self.tool}, {name} {cause}", self.file, (*self.place, *keys), value=name)


def _parameters(domain: Domain, groups: Iterable[str] = GROUPS) -> Iterator[_Parameter]:
    file = layout.agent_file(domain)
    for group in groups:
        for tool_place, tool in select(domain.value(file), "tools.*"):
            for place, declared in select(tool, f"{group}.*"):
                if isinstance(declared, dict):
                    yield _Parameter(file, (*tool_place, *place), tool.get("name"), declared)


def _schemas(domain: Domain) -> list[tuple[_Parameter, dict[str, Any], str | None]]:
    """Returns each parameter with its schema as the model gets it, and what makes that an invalid JSON Schema."""

    def validated() -> Iterator[tuple[_Parameter, dict[str, Any], str | None]]:
        for parameter in _parameters(domain):
            schema = property_schema(parameter.declared)
            yield parameter, schema, schema_fault(schema)

    return domain.once("parameters", lambda: list(validated()))


def _enum_fits(schema: dict[str, Any]) -> bool:
    return all(fits(choice, schema) for choice in schema.get("enum", []))


@RULES.error("invalid-tool-schema")
def _invalid_tool_schema(domain: Domain) -> Iterator[Fault]:
    for parameter, _, problem in _schemas(domain):
        if problem:
            yield parameter.fault(f"is no JSON Schema: {problem}")


@RULES.error("enum-type-mismatch")
def _enum_type_mismatch(domain: Domain) -> Iterator[Fault]:
    for parameter, schema, problem in _schemas(domain):
        if not problem and schema["type"] != "array" and not _enum_fits(schema):
            cause = f"has the type {parameter.declared.get('type')} and the enum {schema['enum']}"
            yield parameter.fault(cause, "enum")


@RULES.error("enum-on-array")
def _enum_on_array(domain: Domain) -> Iterator[Fault]:
    for parameter, schema, problem in _schemas(domain):
        if not problem and schema["type"] == "array" and not _enum_fits(schema):
            yield parameter.fault("is an array with an enum of its own, so no value fits", "enum")


@RULES.error("array-without-items")
def _array_without_items(domain: Domain) -> Iterator[Fault]:
    for parameter, schema, _ in _schemas(domain):
        if schema["type"] == "array" and parameter.declared.get("items") is None:
            yield parameter.fault("is an array with no `items`, so the model is told it holds objects")


@RULES.error("required-marked-optional")
def _required_marked_optional(domain: Domain) -> Iterator[Fault]:
    for parameter in _parameters(domain, groups=["required_parameters"]):
        if parameter.declared.get("required") is False:
            yield parameter.fault("says `required: false`, yet the model must give it", "required")
