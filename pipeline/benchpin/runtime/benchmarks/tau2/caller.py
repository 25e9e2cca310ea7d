"""Makes the prompt of tau2's simulated caller from upstream's guidelines and a task's `user_scenario`."""

from textwrap import indent
from typing import Any

GUIDELINES = "user_simulator"
_PERSONA_SLOT = "<PERSONA_GUIDELINES>"
_HEADINGS = {
    "reason_for_call": "Reason for call",
    "known_info": "Known info",
    "unknown_info": "Unknown info",
    "task_instructions": "Task instructions",
}


def guidelines_files(*, has_tools: bool) -> dict[str, str]:
    """Returns the file of each mode."""
    ending = "_tools.md" if has_tools else ".md"
    stem = f"{GUIDELINES}/simulation_guidelines"
    return {"voice": f"{stem}_voice{ending}", "text": f"{stem}{ending}"}


def caller_prompt(guidelines: str, user_scenario: dict[str, Any]) -> str:
    """At its standard verbosity, tau2 leaves the slot for a persona empty."""
    instructions = user_scenario["instructions"]
    if isinstance(instructions, dict):
        domain = [f"Domain: {instructions['domain']}"] if "domain" in instructions else []
        sections = {heading: instructions.get(key) for key, heading in _HEADINGS.items()}
        instructions = "\n".join([*domain, *_under_headings(sections)])
    scenario = "\n".join(_under_headings({"Persona": user_scenario.get("persona"), "Instructions": instructions}))
    return f"{guidelines.replace(_PERSONA_SLOT, '')}\n\n<scenario>\n{scenario}\n</scenario>"


def _under_headings(texts: dict[str, Any]) -> list[str]:
    return [f"{heading}:\n" + indent(str(text), "\t") for heading, text in texts.items() if text is not None]
