"""Reads a conversation that a benchmark keeps as a list of turns, each with a speaker and a text."""

from typing import Any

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
