"""Renders the four parts of a prompt, which have the fields of NeMo's classes, and reads a conversation's turns."""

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


_TRAITS = [(key.capitalize(), key) for key in ("role", "name", "background", "personality", "language", "accent")]


def render_prompt(persona: Persona, task: Task, actions: Actions, resources: Resources) -> str:
    sections = [
        ("Who you are", [f"{name}: {trait}" for name, key in _TRAITS if (trait := getattr(persona, key))]),
        ("Your task", [task.background, task.goal]),
        ("Steps", [f"{number}. {step}" for number, step in enumerate(actions.instructions, 1)]),
        ("Guidelines", [f"- {guideline}" for guideline in actions.guidelines]),
        ("What you know", [f"- {fact}" for fact in resources.information]),
    ]
    sections += [(heading, [text]) for heading, text in (resources.info_sections or {}).items()]
    return "\n\n".join(
        ["\n".join([f"# {heading}", *filter(None, lines)]) for heading, lines in sections if any(lines)]
    )


def first_turn(given: Any) -> list[dict[str, Any]]:
    """Returns the first turn's chat messages. The input is text, a message, a list of messages, or a list of turns."""
    if isinstance(given, str):
        return [{"role": "user", "content": given}]
    if given is None or given == []:
        return []
    if isinstance(given, list) and all(isinstance(turn, list | str) for turn in given):
        return first_turn(given[0])
    turn = given if isinstance(given, list) else [given]
    if all(isinstance(message, dict) and message.keys() >= {"role", "content"} for message in turn):
        return turn
    return [{"role": "user", "content": as_text(given)}]


_SPEAKER_KEYS = ("role", "speaker", "from")
_TEXT_KEYS = ("content", "utterance", "text", "value")
_USERS = ("user", "usr", "human", "customer", "client", "prompter")
_ASSISTANTS = ("assistant", "bot", "agent", "gpt", "model", "ai", "sys", "system")
_KEYS_OF_A_MESSAGE = {"role", "content", "name", "tool_calls", "tool_call_id"}


def speaker_of(turn: Any) -> str:
    speakers = (turn[key] for key in _SPEAKER_KEYS if key in turn) if isinstance(turn, dict) else ()
    return str(next(iter(speakers), "")).lower()


def is_conversation(value: Any) -> bool:
    value = _one_by_one(value)
    if not isinstance(value, list) or not all(map(speaker_of, value)):
        return False
    has_texts = any(not turn.keys().isdisjoint(_TEXT_KEYS) for turn in value)
    return has_texts and any(speaker_of(turn) in _USERS for turn in value)


def is_one_prompt(value: Any) -> bool:
    """Tells whether a value can go to a model as it is. A conversation must be plain messages that await a reply."""
    if isinstance(value, list) and value and isinstance(value[0], list):
        value = value[0]
    if not is_conversation(value):
        return True
    are_messages = all({"role", "content"} <= turn.keys() <= _KEYS_OF_A_MESSAGE for turn in value)
    return are_messages and value[-1]["role"] != "assistant"


def as_turns(value: Any, given: str | None) -> Any:
    """Returns a conversation as messages, with no annotations. For `first`, they are cut before the first reply."""
    if not (given and isinstance(value, list) and value):
        return value
    if is_conversation(value[0]):
        value = [turn for group in value for turn in (group if isinstance(group, list) else [group])]
    if len(value) > 1 and all(isinstance(text, str) for text in value):
        value = [{"role": "assistant" if at % 2 else "user", "content": text} for at, text in enumerate(value)]
    if not is_conversation(value):
        return value
    messages = [_message(turn, position) for position, turn in enumerate(_one_by_one(value))]
    roles = [message["role"] for message in messages]
    replies = (at for at in range(roles.index("user"), len(roles)) if roles[at] != "user")
    reply = next(replies, None) if given == "first" else None
    return messages if reply is None else [messages[:reply], messages[reply:]]


def _one_by_one(value: Any) -> Any:
    """Some benchmarks keep each exchange as one object, with the speakers for its keys."""
    is_in_pairs = isinstance(value, list) and all(isinstance(pair, dict) and not speaker_of(pair) for pair in value)
    if not is_in_pairs or not any(key.lower() in _ASSISTANTS for pair in value for key in pair):
        return value
    sides = ((key, text, side) for pair in value for side in (_USERS, _ASSISTANTS) for key, text in pair.items())
    return [{"role": key, "content": text} for key, text, side in sides if key.lower() in side]


def _message(turn: dict[str, Any], position: int) -> dict[str, Any]:
    """Some benchmarks call the assistant the system, so only a first turn is a system message."""
    speaker = speaker_of(turn)
    if speaker in _USERS:
        role = "user"
    else:
        role = speaker if speaker == "tool" or (speaker, position) == ("system", 0) else "assistant"
    content = next((turn[key] for key in _TEXT_KEYS if key in turn), None)
    calls = {key: turn[key] for key in ("tool_calls", "tool_call_id") if key in turn and role != "user"}
    return {"role": role, "content": content} | calls
