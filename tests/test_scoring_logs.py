"""The forms of a log: what each gives, and what is refused."""

import json
from datetime import date
from enum import StrEnum
from pathlib import Path
from types import MappingProxyType, SimpleNamespace

import pytest
from anthropic.types import ServerToolUseBlock, TextBlock, ToolUseBlock, WebSearchToolResultBlock
from benchpin.runtime.logs import UnreadableLog, read_log
from google.genai.types import CodeExecutionResult, ExecutableCode, FunctionCall, ModelContent, Part
from hypothesis import given
from hypothesis import strategies as st
from inspect_ai.model import ChatMessageAssistant, ChatMessageTool, ContentData, ContentToolUse
from inspect_ai.tool import ToolCall, ToolCallError
from langchain_core.messages import AIMessage, AIMessageChunk, ToolMessage, tool
from openai.types.chat import ChatCompletion, ChatCompletionMessageFunctionToolCall
from openai.types.responses import ResponseCompactionItem, ResponseFileSearchToolCall, ResponseFunctionToolCall
from openai.types.responses.response_output_item import McpCall, McpListTools
from pandas import DataFrame
from support.logs import FORMS, as_json, tick
from support.strategies import json_values, reshaped

ARGUMENTS = {"id": "R1", "legs": [{"fare": 2.0}]}
TEXT = json.dumps(ARGUMENTS)
CANCEL = {"name": "cancel", "arguments": ARGUMENTS}
CALLS = [("cancel", ARGUMENTS), ("list", {}), ("cancel", ARGUMENTS)]


def calls_of(log):
    return [(call.name, call.arguments) for call in log.calls]


def heard(*arguments, **named):
    log = read_log(*arguments, **named)
    return calls_of(log), log.said


def agent(content=None, **more):
    return {"role": "assistant", "content": content, **more}


@pytest.mark.parametrize("form", FORMS)
def test_a_conversation_gives_each_call_once_and_the_agents_words_alone(form):
    log = read_log(messages=FORMS[form](CALLS, "It is $1,020."))
    assert (calls_of(log), log.said) == (CALLS, ["It is $1,020."])
    assert [call.outcome for call in log.calls] == [None if form == "tau2_ticks" else "worked"] * 3
    assert repr(log.calls[0].arguments) == repr(ARGUMENTS)


@pytest.mark.parametrize("save", [lambda call: call, as_json], ids=["object", "JSON"])
@pytest.mark.parametrize(
    "call",
    [
        ChatCompletionMessageFunctionToolCall(id="c", type="function", function={"name": "cancel", "arguments": TEXT}),
        ResponseFunctionToolCall(type="function_call", call_id="c", name="cancel", arguments=TEXT),
        ToolUseBlock(type="tool_use", id="c", name="cancel", input=ARGUMENTS),
        tool.tool_call(name="cancel", args=ARGUMENTS, id="c"),
        FunctionCall(name="cancel", args=ARGUMENTS),
        ToolCall("c", "cancel", ARGUMENTS),
        {"actions": [CANCEL]},
        CANCEL | {"role": "user", "result": "done", "seconds": 3},
    ],
    ids=["OpenAI chat", "Responses", "Anthropic", "LangChain", "Gemini", "Inspect AI", "NeMo", "keys of one's own"],
)
def test_a_call_by_itself(call, save):
    assert calls_of(read_log([save(call)])) == calls_of(read_log(save(call))) == [("cancel", ARGUMENTS)]


def test_arguments_become_jsons_values():
    cabin = StrEnum("Cabin", ["economy"]).economy
    [call] = read_log([{"name": "book", "args": MappingProxyType({"cabin": cabin, "legs": (1,)})}]).calls
    assert repr(call.arguments) == "{'cabin': 'economy', 'legs': [1]}"


@pytest.mark.parametrize(
    "call",
    [
        CANCEL | {"arguments": "{"},
        CANCEL | {"arguments": "[" * 100_000},
        CANCEL | {"arguments": ["R1"]},
        ToolCall("c", "cancel", {}, parse_error="no JSON"),
    ],
    ids=["broken JSON", "endless JSON", "no object", "as Inspect AI notes it"],
)
def test_a_models_broken_arguments_are_a_call_that_fails(call):
    assert calls_of(read_log([call])) == [("cancel", None)]


@pytest.mark.parametrize(
    ("given", "shown"),
    [
        ({"tool_calls": json.dumps([CANCEL])}, "tool_calls is no call, message or words in a form that is known: '[{"),
        ({"tool_calls": [json.dumps(CANCEL)]}, "tool_calls.0 is no call"),
        ({"tool_calls": [CANCEL, None]}, "tool_calls.1 is no call, message or words in a form that is known: None"),
        ({"tool_calls": 3}, ": 3"),
        ({"tool_calls": [("cancel", ARGUMENTS)]}, "'cancel'"),
        ({"tool_calls": {"cancel": ARGUMENTS}}, "{'cancel': {'id': 'R1'"),
        ({"tool_calls": Path("calls.json")}, "calls.json"),
        ({"tool_calls": [{"tool": "cancel", "arguments": ARGUMENTS}]}, "'tool': 'cancel'"),
        ({"tool_calls": [{"name": "cancel", "parameters": ARGUMENTS}]}, "'parameters'"),
        ({"tool_calls": [{"name": "cancel", "reservation_id": "R1"}]}, "'reservation_id'"),
        ({"tool_calls": [{"name": ["cancel"], "arguments": {}}]}, "['cancel']"),
        ({"tool_calls": [{"function": {"name": None, "arguments": '"R1"}'}}]}, "'name': None"),
        ({"tool_calls": [CANCEL | {"arguments": {"day": date(2026, 1, 2)}}]}, "not JSON's values"),
        ({"tool_calls": [CANCEL | {"arguments": TEXT.encode()}]}, "b'{"),
        ({"said": ["Hello.", 1020]}, "said.1 is no call, message or words in a form that is known: 1020"),
        ({"said": b"Hello."}, "b'Hello.'"),
        ({"said": [{"speaker": "user", "text": "1020"}]}, "'speaker'"),
        ({"messages": "Agent: Hello."}, "'Agent: Hello.'"),
        ({"messages": ["Hello."]}, "messages.0"),
        ({"messages": [{"role": "clerk", "content": "Hello."}]}, "has a role that is not known"),
        ({"messages": [agent(1020)]}, "messages.0.content"),
        ({"messages": [agent([{"type": "audio", "data": "UklG"}])]}, "messages.0.content.0"),
        ({"messages": [agent("Done.", parts=[{"type": "tool-cancel", "input": ARGUMENTS}])]}, "tool-cancel"),
        ({"messages": [agent(tool_calls=json.dumps([CANCEL]))]}, "messages.0.tool_calls"),
        ({"messages": [agent("Done.", toolCalls=[{"toolName": "cancel"}])]}, "messages.0 seems to have calls"),
        ({"messages": [agent("Done.", did=[CANCEL])]}, "'did': [{"),
        ({"messages": [agent("Done.", action={"name": "cancel", "kwargs": ARGUMENTS})]}, "'kwargs'"),
        ({"messages": [agent("Done.", tool_name="cancel", tool_input=TEXT)]}, "seems to have calls"),
        (
            {"messages": [agent("Done.", blocks=[SimpleNamespace(tool_name="cancel", tool_kwargs=ARGUMENTS)])]},
            "blocks",
        ),
        ({"messages": [agent("Done.", additional_kwargs={"tool_calls": [{"function": CANCEL}]})]}, "seems to have"),
        ({"messages": [agent(), {"role": "tool", "content": "Cancelled."}]}, "results for 1 calls, but 0 were found"),
        ({"messages": [agent([CANCEL]), {"role": "user", "content": [{"type": "tool_result"}] * 2}]}, "for 2 calls"),
        ({"tool_calls": [{"type": "function_call_output", "output": "Cancelled."}]}, "Cancelled."),
        (
            {"messages": [agent(transcript="1020", tool_calls=[CANCEL])]},
            "messages.0.transcript seems to hold the words",
        ),
        ({"messages": DataFrame([agent("Hello.")])}, "has a role that is not known"),
        ({"messages": [{"role": "tool", "content": "Done."} | CANCEL]}, "results for 1 calls"),
        ({"messages": [{"role": "assistant", "line": "Hello."}]}, "neither `content` nor `tool_calls`"),
        (
            {"messages": [{"role": "system", "content": "Hi."}, {"role": "user", "content": "Hi."}]},
            "no turn of the agent",
        ),
        ({"messages": [agent("<tool_call>{}"), {"role": "user", "content": "<tool_response>{}"}]}, "0 were found"),
        ({"messages": [tick(1020)]}, "messages.0.agent_chunk"),
        ({"messages": ChatCompletion.model_construct(id="c", choices=[])}, "ChatCompletion(id='c'"),
        ({"messages": [agent(tool_calls=[CANCEL] * 2)], "tool_calls": [CANCEL]}, "hold different calls"),
    ],
)
def test_a_harnesss_mistake_is_refused_and_shown(given, shown):
    with pytest.raises(UnreadableLog) as refusal:
        read_log(**given)
    assert shown in str(refusal.value)


def test_what_only_resembles_a_stray_call_is_harmless():
    offered = [{"name": "cancel", "parameters": {"type": "object", "properties": {}}}]
    result = {"role": "tool", "tool_call_id": "c", "content": "Working."}
    messages = [
        {"role": "user", "name": "Ada", "content": "Hello.", "input": "voice"},
        agent("One moment.", tools=offered, tool_calls=[], raw_data={"message": {"tool_calls": [CANCEL]}}),
        agent(tool_calls=[CANCEL]),
        result,
        result | CANCEL,
    ]
    assert heard(messages=messages) == ([("cancel", ARGUMENTS)], ["One moment."])


def test_langchains_broken_call_fails_and_its_stream_is_read_only_once_summed():
    broken = AIMessage("", invalid_tool_calls=[{"name": "cancel", "args": "{", "id": "c", "error": None}])
    assert calls_of(read_log(messages=[broken, ToolMessage("No JSON.", tool_call_id="c")])) == [("cancel", None)]
    first = AIMessageChunk("Do", tool_call_chunks=[{"name": "cancel", "args": TEXT[:5], "id": "c", "index": 0}])
    last = AIMessageChunk("ne.", tool_call_chunks=[{"args": TEXT[5:], "index": 0}], chunk_position="last")
    assert heard(messages=[first + last]) == ([("cancel", ARGUMENTS)], ["Done."])
    with pytest.raises(UnreadableLog):
        read_log(messages=[first, last])


@pytest.mark.parametrize(
    "save", [lambda item: item, as_json, lambda item: as_json(item, by_alias=True, exclude_none=True)]
)
@pytest.mark.parametrize(
    "item",
    [
        McpListTools(type="mcp_list_tools", id="l", server_label="air", tools=[]),
        ResponseFileSearchToolCall(type="file_search_call", id="s", queries=["refunds"], status="completed"),
        ResponseCompactionItem(type="compaction", id="c", encrypted_content="AA"),
        ServerToolUseBlock(type="server_tool_use", id="w", name="web_search", input={"query": "refunds"}),
        WebSearchToolResultBlock(type="web_search_tool_result", tool_use_id="w", content=[]),
        ModelContent([Part(thought_signature=b"A")]),
        ModelContent(
            [Part(executable_code=ExecutableCode(code="1")), Part(code_execution_result=CodeExecutionResult())]
        ),
        ChatMessageAssistant(content=[ContentData(data={"n": 1})]),
        ChatMessageAssistant(
            content=[ContentToolUse(tool_type="web_search", id="w", name="search", arguments="", result="")]
        ),
    ],
    ids=lambda item: type(item).__name__,
)
def test_an_item_that_neither_speaks_nor_calls_a_domains_tool_is_passed_over(item, save):
    assert heard(messages=[save(item), agent("Done.", tool_calls=[CANCEL])]) == ([("cancel", ARGUMENTS)], ["Done."])


def test_a_signature_hides_neither_a_call_nor_words():
    parts = [Part(text="Done."), Part.from_function_call(name="cancel", args=ARGUMENTS)]
    signed = ModelContent([part.model_copy(update={"thought_signature": b"A"}) for part in parts])
    assert heard(messages=[signed]) == ([("cancel", ARGUMENTS)], ["Done."])


def answered(content, **more):
    return {"role": "tool", "tool_call_id": "c", "content": content, **more}


@pytest.mark.parametrize(
    ("result", "outcome"),
    [
        (answered('{"status": "cancelled"}'), "worked"),
        (answered("Cancelled."), "worked"),
        (answered('{"result": "Cancelled.", "error": null}', error=False), "worked"),
        (answered("Error: R1 was not found"), "failed"),
        (answered([{"type": "text", "text": "Tool call failed: no R1"}]), "failed"),
        (answered("ValueError('no R1')"), "failed"),
        (answered('{"status": "error", "message": "No R1."}'), "failed"),
        (answered('{"success": false}'), "failed"),
        (answered("No R1.", error=True), "failed"),
        (answered("Reservation R1 not found"), "failed"),
        (answered('{"ok": false}'), "failed"),
        (answered('{"detail": "Internal Server Error"}'), "failed"),
        (answered("IN_PROGRESS"), "unclear"),
        (answered("CANCELLED"), "unclear"),
        (answered("Tool 'cancel' timed out after 5 seconds."), "unclear"),
        (answered("Tool execution was not approved."), "unclear"),
        (answered("Tool call cancel with id c was cancelled"), "unclear"),
        (answered('{"status": "denied"}'), "unclear"),
        (ToolMessage("No R1.", tool_call_id="c", status="error"), "failed"),
        (ChatMessageTool(content="", tool_call_id="c", error=ToolCallError("unknown", "No R1.")), "failed"),
        ({"role": "user", "content": [{"type": "tool_result", "tool_use_id": "c", "is_error": True}]}, "failed"),
        ({"role": "user", "parts": [Part.from_function_response(name="cancel", response={"error": "No"})]}, "failed"),
        ({"type": "function_call_output", "call_id": "c", "output": '{"error": "No R1."}'}, "failed"),
        (
            tick() | {"agent_tool_results": [{"id": "c", "role": "tool", "requestor": "assistant", "error": True}]},
            "failed",
        ),
    ],
)
def test_a_result_says_whether_its_call_worked(result, outcome):
    call = CANCEL | {"id": "c"}
    assert read_log(messages=[agent(tool_calls=[call]), result]).calls[0].outcome == outcome
    assert read_log([call], messages=[result]).calls[0].outcome == outcome


@pytest.mark.parametrize(
    ("result", "outcome"), [({"output": "{}"}, "worked"), ({"error": "No R1."}, "failed"), ({}, None)]
)
def test_a_call_may_hold_its_own_result(result, outcome):
    call = McpCall.model_construct(
        type="mcp_call", id="m", server_label="air", name="cancel", arguments=TEXT, **result
    )
    assert read_log(messages=[call]).calls[0].outcome == outcome


def test_results_find_their_calls_in_any_order():
    calls = agent(tool_calls=[CANCEL | {"id": key} for key in "abc"])
    results = [answered("Error", tool_call_id="b"), answered("Done.", tool_call_id="a")]
    assert [call.outcome for call in read_log(messages=[calls, *results]).calls] == ["worked", "failed", None]


def test_a_log_that_holds_itself_is_refused():
    messages = []
    messages.append(messages)
    with pytest.raises(UnreadableLog, match="nested too deeply"):
        read_log(messages=messages)


def test_the_arguments_complete_each_other():
    expected = ([("cancel", ARGUMENTS)], ["Done."])
    blocks = [
        TextBlock(type="text", text="Done."),
        ToolUseBlock(type="tool_use", id="c", name="cancel", input=ARGUMENTS),
    ]
    assert heard(blocks) == heard(said=[blocks]) == heard([], [], [agent(blocks)]) == expected
    assert heard([CANCEL], messages=[agent("Done.")]) == expected
    assert heard([CANCEL], ["Done."], [agent("As the model wrote it.", tool_calls=[CANCEL])]) == expected


def test_the_callers_calls_count_in_their_order():
    toggle = {"type": "tool_use", "name": "toggle", "input": {}}
    as_parts = {"role": "user", "content": [{"type": "video"}, toggle]}
    ticks = [tick(agent=[CANCEL], user=[toggle])]
    for messages in ([{"role": "user", "tool_calls": [toggle]}, agent([CANCEL])], [as_parts, agent([CANCEL])], ticks):
        assert [call.name for call in read_log(messages=messages).calls] == ["toggle", "cancel"]


@pytest.mark.parametrize(
    ("ticks", "said"),
    [
        pytest.param([tick("10", "a"), tick(), tick("20", "a")], ["1020"], id="one id"),
        pytest.param([tick("1", "a"), tick("0", "a", "b"), tick("20", "b")], ["1020"], id="ids that overlap"),
        pytest.param([tick("10", "a"), tick("20", "b")], ["10", "20"], id="other ids"),
        pytest.param([tick("10"), tick("20")], ["10", "20"], id="no ids"),
        pytest.param([tick("10", "a"), tick("", "b"), tick("20", "a")], ["10", "20"], id="not in a row"),
    ],
)
def test_pieces_of_speech_are_joined_by_their_ids(ticks, said):
    assert read_log(messages=ticks).said == said


@given(data=st.data())
def test_any_value_is_read_or_refused(outcomes, data):
    form = data.draw(st.sampled_from([name for name in FORMS if " " in name or "tau2" in name]))
    messages = data.draw(reshaped(list(FORMS[form](CALLS, "Hi"))) | json_values)
    try:
        log = read_log(messages=messages)
    except UnreadableLog as refusal:
        assert str(refusal).startswith("messages")
        outcomes.add("refused")
    else:
        outcomes.add("taken")
        assert all(isinstance(text, str) for text in (*(log.said or ()), *(call.name for call in log.calls or ())))
