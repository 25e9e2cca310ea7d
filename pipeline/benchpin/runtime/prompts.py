"""Defines and renders the four parts of a prompt. They have the fields of NeMo's classes of the same names."""

from dataclasses import dataclass, field
from typing import Any

from .places import as_text

VOICE_ALPHANUMERIC_RULE = (
    "This is a spoken call. Say every code and id one character at a time, with its digits as words, "
    "and never as a single word or a large number."
)
"""This is the first guideline of both sides of a phone call."""


@dataclass
class Persona:
    """Says who one side of a call is. Each field that is set is a line of its prompt; the two configs are not."""

    role: str
    name: str | None = None
    background: str | None = None
    personality: str | None = None
    language: str | None = None
    accent: str | None = None
    behavior_config: dict[str, Any] | None = None
    voice_config: dict[str, Any] | None = None


@dataclass
class Task:
    """Says what one side wants: its `goal`, after any `background`."""

    goal: str
    background: str = ""


@dataclass
class Actions:
    """Says how one side behaves: `instructions` are numbered steps, and `guidelines` are bullets."""

    instructions: list[str] = field(default_factory=list)
    guidelines: list[str] = field(default_factory=list)


@dataclass
class Resources:
    """Lists what one side has: `information` as bullets, `info_sections` under their headings, and its `tools`."""

    tools: dict[str, Any] = field(default_factory=dict)
    documents: dict[str, Any] = field(default_factory=dict)
    information: list[str] = field(default_factory=list)
    info_sections: dict[str, str] | None = None


def render_prompt(persona: Persona, task: Task, actions: Actions, resources: Resources) -> str:
    traits = ("role", "name", "background", "personality", "language", "accent")
    sections = [
        ("Who you are", [f"{key.capitalize()}: {getattr(persona, key)}" for key in traits if getattr(persona, key)]),
        ("Your task", [task.background, task.goal]),
        ("Steps", [f"{number}. {step}" for number, step in enumerate(actions.instructions, 1)]),
        ("Guidelines", [f"- {guideline}" for guideline in actions.guidelines]),
        ("What you know", [f"- {fact}" for fact in resources.information]),
        *((heading, [text]) for heading, text in (resources.info_sections or {}).items()),
    ]
    return "\n\n".join("\n".join([f"# {heading}", *filter(None, lines)]) for heading, lines in sections if any(lines))


def first_turn(given: Any) -> list[dict[str, Any]]:
    """Returns the first turn's chat messages. The input is text, a message, a list of messages, or a list of turns."""
    if given is None or given == []:
        return []
    if isinstance(given, list) and all(isinstance(turn, list | str) for turn in given):
        return first_turn(given[0])
    turn = given if isinstance(given, list) else [given]
    if all(isinstance(message, dict) and message.keys() >= {"role", "content"} for message in turn):
        return turn
    return [{"role": "user", "content": as_text(given)}]
