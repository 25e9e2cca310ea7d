"""Writes one run in each form of a log, with the real libraries' types."""

import json
from dataclasses import asdict, is_dataclass

from anthropic import types as anthropic
from google.genai import types as gemini
from inspect_ai import model as inspect_ai
from inspect_ai.tool import ToolCall
from langchain_core import messages as langchain
from langchain_core.load import dumpd
from openai.types import chat, responses

OPENING = "Hello. I say secret words."
THOUGHT = "I think secret thoughts."
RESULT = "A secret result."


def gold_run(scenario):
    """Returns the calls and the words of a perfect agent."""
    calls = [(action["name"], action["arguments"]) for action in scenario.gold_actions]
    return calls, " and ".join(["All is done", *(scenario.expected.get("communicate_info") or [])])


def openai_chat(calls, words):
    yield {"role": "system", "content": OPENING}
    yield {"role": "user", "content": [{"type": "text", "text": OPENING}]}
    for name, arguments in calls:
        call = {"id": "c", "type": "function", "function": {"name": name, "arguments": json.dumps(arguments)}}
        yield chat.ChatCompletionMessage(role="assistant", tool_calls=[call])
        yield {"role": "tool", "tool_call_id": "c", "content": RESULT}
    yield chat.ChatCompletionMessage(role="assistant", content=words)


def openai_audio(calls, words):
    yield from openai_chat(calls, None)
    audio = chat.ChatCompletionAudio(id="a", data="", expires_at=0, transcript=words)
    yield chat.ChatCompletionMessage(role="assistant", audio=audio)


def openai_responses(calls, words):
    yield {"role": "user", "content": [{"type": "input_text", "text": OPENING}]}
    yield responses.ResponseReasoningItem(
        id="r", type="reasoning", summary=[{"type": "summary_text", "text": THOUGHT}]
    )
    for name, arguments in calls:
        text = json.dumps(arguments)
        yield responses.ResponseFunctionToolCall(type="function_call", call_id="c", name=name, arguments=text)
        yield {"type": "function_call_output", "call_id": "c", "output": RESULT}
    part = responses.ResponseOutputText(type="output_text", text=words, annotations=[])
    yield responses.ResponseOutputMessage(id="m", type="message", role="assistant", status="completed", content=[part])


def anthropic_messages(calls, words):
    def reply(*blocks):
        usage = anthropic.Usage(input_tokens=1, output_tokens=1)
        return anthropic.Message(id="m", type="message", role="assistant", model="m", usage=usage, content=blocks)

    yield {"role": "user", "content": OPENING}
    thinking = anthropic.ThinkingBlock(type="thinking", thinking=THOUGHT, signature="s")
    for name, arguments in calls:
        yield reply(thinking, anthropic.ToolUseBlock(type="tool_use", id="c", name=name, input=arguments))
        yield {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "c", "content": RESULT}]}
    yield reply(*(anthropic.TextBlock(type="text", text=piece) for piece in (words[:1], words[1:])))


def langchain_messages(calls, words):
    yield langchain.SystemMessage(OPENING)
    yield langchain.HumanMessage(OPENING)
    for name, arguments in calls:
        block = {"type": "tool_use", "id": "c", "name": name, "input": arguments}  # As ChatAnthropic keeps it.
        yield langchain.AIMessage([block], tool_calls=[{"name": name, "args": arguments, "id": "c"}])
        yield langchain.ToolMessage(RESULT, tool_call_id="c", name=name)
    yield langchain.AIMessage(words)


def gemini_contents(calls, words):
    yield gemini.UserContent(OPENING)
    for name, arguments in calls:
        yield gemini.ModelContent([gemini.Part.from_function_call(name=name, args=arguments)])
        yield gemini.UserContent([gemini.Part.from_function_response(name=name, response={"result": RESULT})])
    yield gemini.ModelContent([gemini.Part(text=THOUGHT, thought=True), gemini.Part(text=words)])


def inspect_messages(calls, words):
    yield inspect_ai.ChatMessageUser(content=OPENING)
    for name, arguments in calls:
        yield inspect_ai.ChatMessageAssistant(content="", tool_calls=[ToolCall("c", name, arguments)])
        yield inspect_ai.ChatMessageTool(content=RESULT, tool_call_id="c", function=name)
    parts = [inspect_ai.ContentReasoning(reasoning=THOUGHT), inspect_ai.ContentText(text=words)]
    yield inspect_ai.ChatMessageAssistant(content=parts)


def nemo_response(calls, words):
    yield {"actions": [{"name": name, "arguments": arguments} for name, arguments in calls]}
    yield {"role": "assistant", "content": words}


def nemo_summary(calls):
    """Returns the content of NeMo's `final_agent_response.json`."""
    actions = [
        {"side": "agent", "action_type": name, "name": name, "arguments": arguments, "result": {}}
        for name, arguments in calls
    ]
    return [{"actions": actions}]


def nemo_context(calls, words):
    """Returns the content of NeMo's `llm_context.json`, in which a tool has the name of its class."""
    named = [(f"{name.title().replace('_', '')}Tool", arguments) for name, arguments in calls]
    return list(map(as_json, openai_chat([*named, ("EndConversationTool", {})], words)))


def tau2_messages(calls, words):
    yield {"role": "user", "content": OPENING, "tool_calls": None}
    for name, arguments in calls:
        call = {"id": "c", "name": name, "arguments": arguments, "requestor": "assistant"}
        yield {"role": "assistant", "content": None, "tool_calls": [call]}
        yield {"id": "c", "role": "tool", "content": RESULT, "requestor": "assistant", "error": False}
    yield {"role": "assistant", "content": words, "tool_calls": None, "raw_data": {"finish_reason": "stop"}}


def tick(words=None, *ids, agent=(), user=()):
    chunk = None if words is None else {"role": "assistant", "content": words, "utterance_ids": list(ids)}
    return {"agent_chunk": chunk, "user_chunk": None, "agent_tool_calls": list(agent), "user_tool_calls": list(user)}


def tau2_ticks(calls, words):
    yield tick() | {"user_chunk": {"role": "user", "content": OPENING, "utterance_ids": ["u"]}}
    yield tick(agent=[{"name": name, "arguments": arguments} for name, arguments in calls])
    yield from (tick(letter, "a") for letter in words)


def as_json(item, **options):
    """Returns an SDK's object as a harness would save it."""
    if hasattr(item, "model_dump"):
        return item.model_dump(mode="json", **options)
    return asdict(item) if is_dataclass(item) else item


def _saved(form, save):
    return lambda calls, words: [json.loads(json.dumps(save(item))) for item in form(calls, words)]


_OF_SDKS = [
    openai_chat,
    openai_audio,
    openai_responses,
    anthropic_messages,
    langchain_messages,
    gemini_contents,
    inspect_messages,
]
FORMS = {form.__name__: form for form in (*_OF_SDKS, nemo_response, tau2_messages, tau2_ticks)}
for _form in _OF_SDKS:
    FORMS[f"{_form.__name__} as JSON"] = _saved(_form, as_json)
    FORMS[f"{_form.__name__} without nulls"] = _saved(_form, lambda item: as_json(item, exclude_none=True))
FORMS["gemini_contents in camel case"] = _saved(gemini_contents, lambda item: as_json(item, by_alias=True))
FORMS["langchain_messages as dicts"] = _saved(langchain_messages, langchain.message_to_dict)
FORMS["langchain_messages serialized"] = _saved(langchain_messages, dumpd)
