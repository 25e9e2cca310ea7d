"""Takes EVA's own prompts from its templates, for the runtime to fill."""

from string import Formatter
from typing import Any, Literal

from benchpin.errors import BadData, BenchpinError
from benchpin.families import index
from benchpin.families.domain import Domain
from benchpin.families.eva import layout
from benchpin.readers.layout import lines_of, trimmed_lines, with_lines
from benchpin.readers.yaml_format import read_yaml
from benchpin.runtime.benchmarks.eva import FIELDS
from benchpin.runtime.places import value_at

TEMPLATES = f"{layout.PROMPTS}/simulation.yaml"
_AGENT_TEMPLATES = {"cascade": "agent.system_prompt", "realtime": "realtime_agent.system_prompt"}


def upstream_prompts(domain: Domain, language: str | None) -> index.Prompts | None:
    """For any language but English, EVA adds text that stands only in its code."""
    files = [name for name in (TEMPLATES, agent_copy(domain), layout.BEHAVIORS) if name in domain.files]
    if TEMPLATES not in files:
        return None
    prompts = index.Prompts(files=files)
    if language not in (None, "en"):
        return prompts
    if layout.BEHAVIORS in files:
        name = str(domain.value(layout.agent_file(domain)).get("id")).removeprefix("agent_")
        persona = {"user_persona": value_at(domain.value(layout.BEHAVIORS), "default")}
        _add(prompts, domain, "user", {"voice": f"user_simulator.system_prompt_{name}"}, persona)
    if agent_copy(domain) in files:
        agent = untrimmed_agent(domain)
        values = {"agent_personality": agent.get("description"), "agent_instructions": agent.get("instructions")}
        _add(prompts, domain, "agent", _AGENT_TEMPLATES, values)
    return prompts


def agent_copy(domain: Domain) -> str:
    return f"{layout.PROMPTS}/{layout.agent_file(domain)}"


def untrimmed_agent(domain: Domain) -> Any:
    """Returns the agent's file with its patches, and with the ends of lines that `trim` took from it."""
    copy = domain.text(agent_copy(domain))
    file = layout.agent_file(domain)
    lines = lines_of(domain.text(file))
    if agent_copy(domain) in domain.patched and trimmed_lines(copy) != trimmed_lines(domain.text(file)):
        cause = f"it is a copy of {file}, and a patch makes the two differ"
        fix = f"patch only {file}, whose patches reach EVA's own prompts too"
        raise BenchpinError(cause, file=f"{domain.name}/{agent_copy(domain)}", fix=fix)
    return read_yaml(with_lines(copy, lines, trimmed_lines(copy)).encode(), domain.file(file).origin)


def _add(
    prompts: index.Prompts,
    domain: Domain,
    side: Literal["user", "agent"],
    places: dict[str, str],
    values: dict[str, Any],
) -> None:
    """Adds those of one side's templates that this commit has."""
    origin = domain.file(TEMPLATES).origin
    for mode, place in places.items():
        if (template := value_at(domain.value(TEMPLATES), place)) is None:
            continue
        if fault := _fault_in(template, [*FIELDS[side], *values]):
            fix = f"correct it with a patch; or leave {TEMPLATES} out of the recipe, to get the prompts of `nemo`"
            raise BadData(fault, file=origin, place=place, fix=fix)
        prompts.templates.setdefault(side, {})[mode] = template
        prompts.values |= values


def _fault_in(template: Any, known: list[str]) -> str | None:
    try:
        fields = list(Formatter().parse(template))
    except (TypeError, ValueError) as error:
        return f"it is no template: {error}"
    for _, name, form, conversion in fields:
        if name is not None and (name not in known or form or conversion):
            return f"its field {name!r} is not just one of these names: {', '.join(known)}"
    return None
