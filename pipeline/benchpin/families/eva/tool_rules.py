"""The audit rules on the tools that EVA's agent is offered."""

from collections.abc import Iterator
from typing import Any

from benchpin.families.domain import Domain
from benchpin.families.eva import layout
from benchpin.families.rules import Fault, RuleSet
from benchpin.readers.schemas import fits, schema_fault
from benchpin.runtime.benchmarks.eva.tools import GROUPS, property_schema
from benchpin.runtime.places import Place, select

RULES = RuleSet()


def _parameters(domain: Domain) -> Iterator[tuple[Place, dict[str, Any]]]:
    agent = domain.value(layout.agent_file(domain))
    found = (each for group in GROUPS for each in select(agent, f"tools.*.{group}.*"))
    return ((place, parameter) for place, parameter in found if isinstance(parameter, dict))


def _fault(domain: Domain, place: Place, parameter: dict[str, Any], cause: str) -> Fault:
    file = layout.agent_file(domain)
    name = str(parameter.get("name"))
    tool = domain.value(file)["tools"][place[1]].get("name")
    return Fault(f"in {tool}, {name} {cause}", file, place, value=name)


def _schemas(domain: Domain) -> list[tuple[Place, dict[str, Any], dict[str, Any], str | None]]:
    """Each parameter with its schema as the model gets it, and what is wrong with that as a JSON Schema."""

    def judged() -> Iterator[tuple[Place, dict[str, Any], dict[str, Any], str | None]]:
        for place, parameter in _parameters(domain):
            schema = property_schema(parameter)
            yield place, parameter, schema, schema_fault(schema)

    return domain.once("parameters", lambda: list(judged()))


@RULES.error("invalid-tool-schema")
def _invalid_tool_schema(domain: Domain) -> Iterator[Fault]:
    for place, parameter, _, fault in _schemas(domain):
        if fault:
            yield _fault(domain, place, parameter, f"is no JSON Schema: {fault}")


@RULES.error("enum-type-mismatch")
def _enum_type_mismatch(domain: Domain) -> Iterator[Fault]:
    for place, parameter, schema, fault in _schemas(domain):
        if not fault and schema["type"] != "array" and not all(fits(each, schema) for each in schema.get("enum", [])):
            cause = f"has the type {parameter.get('type')} and the enum {schema['enum']}"
            yield _fault(domain, (*place, "enum"), parameter, cause)


@RULES.error("enum-on-array")
def _enum_on_array(domain: Domain) -> Iterator[Fault]:
    for place, parameter, schema, fault in _schemas(domain):
        if not fault and schema["type"] == "array" and not all(fits(each, schema) for each in schema.get("enum", [])):
            yield _fault(domain, (*place, "enum"), parameter, "is an array with an enum of its own, so no value fits")


@RULES.error("array-without-items")
def _array_without_items(domain: Domain) -> Iterator[Fault]:
    for place, parameter, schema, _ in _schemas(domain):
        if schema["type"] == "array" and parameter.get("items") is None:
            yield _fault(
                domain, place, parameter, "is an array with no `items`, so the model is told it holds objects"
            )


@RULES.error("required-marked-optional")
def _required_marked_optional(domain: Domain) -> Iterator[Fault]:
    for place, parameter in _parameters(domain):
        if place[2] == "required_parameters" and parameter.get("required") is False:
            yield _fault(domain, (*place, "required"), parameter, "says `required: false`, yet the model must give it")
