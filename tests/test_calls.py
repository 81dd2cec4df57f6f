"""Which calls there are, what they say, and which may run."""

import json

import pytest
from support.decoding import read
from support.frames import DONE, END, START, block, candidate, delta, finish, frame, tool, typed

from sse_fast import ExtraDelta, StreamError, ToolCall

K = '{"k":1}'


def pieces(first, *more):
    return tool(0, "a", "f", first) + b"".join(tool(0, args=piece) for piece in more)


def use(index, *parts, **stop):
    deltas = [{"type": "input_json_delta", "partial_json": part} for part in parts]
    return block(index, {"type": "tool_use", "id": f"t{index}", "name": "f", "input": {}}, *deltas, **stop)


def stop(reason):
    return typed("message_delta", delta={"stop_reason": reason}) + typed("message_stop")


def function(**members):
    return {"type": "function_call", "id": "i", "call_id": "a", "name": "f", "arguments": "", **members}


def completed(*output, name="completed", **members):
    return typed(f"response.{name}", response={"output": list(output), **members})


def runs(call):
    try:
        call.json()
    except json.JSONDecodeError:
        assert call.incomplete
        return False
    return True


OUT_OF_TOKENS = {"name": "incomplete", "incomplete_details": {"reason": "max_output_tokens"}}
NATIVE_LENGTH = frame({"choices": [{"finish_reason": "tool_calls", "native_finish_reason": "MAX_TOKENS"}]})
RUNNABLE = {
    "cut before its arguments": (pieces("") + finish("length"), [False]),
    "cut in its arguments": (pieces(K) + tool(1, "b", "f", '{"k') + finish("length"), [True, False]),
    "no arguments, before a cut one": (pieces("") + tool(1, "b", "f", '{"k') + finish("length"), [True, False]),
    "cut by the native reason": (pieces("") + NATIVE_LENGTH, [False]),
    "no arguments": (pieces("") + END, [True]),
    "filtered": (pieces(K) + finish("content_filter"), [False]),
    "beside a refusal": (pieces(K) + delta(refusal="no") + END, [False]),
    "a server's own `incomplete`": (pieces(K) + delta(incomplete={"tool_call": 0}) + END, [True]),
    "anthropic: cut": (START + use(0) + use(1) + stop("max_tokens"), [True, False]),
    "anthropic: refused": (START + use(0, K) + stop("refusal"), [False]),
    "anthropic: off its schema": (START + use(0, K) + stop("schema_enforcement_failed"), [False]),
    "anthropic: timed out": (START + use(0, K) + stop("server_timeout"), [False]),
    "anthropic: fallback": (
        START + use(0, K) + block(1, {"type": "fallback"}) + use(2, K) + stop("tool_use"),
        [False, True],
    ),
    "responses: incomplete item": (completed(function(arguments=K, status="incomplete")), [False]),
    "responses: cut": (completed(function(), **OUT_OF_TOKENS), [False]),
    "responses: whole, then cut": (completed(function(status="completed"), **OUT_OF_TOKENS), [True]),
    "gemini: whole, then cut": (candidate({"functionCall": {"name": "f"}}, finishReason="MAX_TOKENS"), [True]),
    "gemini: never closed": (
        candidate({"functionCall": {"name": "f", "willContinue": True}}, finishReason="STOP"),
        [False],
    ),
}


@pytest.mark.parametrize("name", RUNNABLE)
def test_which_calls_may_run(name):
    body, expected = RUNNABLE[name]
    assert [runs(call) for call in read(body).tool_calls] == expected


def test_a_fault_marks_the_call_that_it_cut():
    body = pieces(K) + tool(1, "b", "f", "")
    with pytest.raises(StreamError) as caught:
        read(body)
    for response in (caught.value.partial, read(body, lenient=True)):
        assert [runs(call) for call in response.tool_calls] == [True, False]


@pytest.mark.parametrize(
    ("fragments", "arguments"),
    [
        (("{}", K), K),
        (("{", "}", " {", '"k":1}'), " " + K),
        ((K, K), K),
        ((K, '{"k"', ": 1}"), K),
        ((K, "{}"), K),
        ((K, '{"k":2}'), K + '{"k":2}'),
        ((K, '{"k'), K + '{"k'),
        (('{"k":', K, "}"), '{"k":{"k":1}}'),
        (('{"k":"}', "{", '"}'), '{"k":"}{"}'),
    ],
    ids=range(9),
)
def test_a_second_object(fragments, arguments):
    response = read(pieces(*fragments) + END)
    assert (response.tool_calls, response.extras) == ([ToolCall("a", "f", arguments)], [])


@pytest.mark.parametrize(
    ("names", "name"), [(("get_", "time"), "get_time"), (("get", "get_time"), "get_time"), (("f", "f"), "f")]
)
def test_a_name_that_comes_again(names, name):
    body = tool(0, "a", names[0], '{"k":') + tool(0, "a", names[1], "1}") + END
    assert read(body).tool_calls == [ToolCall("a", name, K)]


@pytest.mark.parametrize(
    "body",
    [
        tool(0, None, "f", K) + tool(0, None, "g", "{}"),
        tool(0, "a", "f", K) + tool(0, "a", "g", "{}"),
        tool(0, "a", "f", K) + tool(1, "a", "g", "{}"),
        delta(type="tool_use", tool_use_id="a", name="f")
        + delta(type="tool_use", input=K)
        + delta(type="tool_use", tool_use_id="b", name="g", input="{}"),
    ],
    ids=range(4),
)
def test_two_calls_stay_two_and_each_has_its_own_id(body):
    response = read(body + END)
    assert [(call.name, call.arguments) for call in response.tool_calls] == [("f", K), ("g", "{}")]
    ids = [call["id"] for call in response.to_messages()[0]["tool_calls"]]
    assert ids == [call.id for call in response.tool_calls] and all(ids) and len(set(ids)) == 2


def test_a_legacy_call_goes_back_with_an_id():
    (message,) = read(delta(function_call={"name": "f", "arguments": K}) + DONE).to_messages()
    assert message["tool_calls"][0]["id"].startswith("call_")


def test_arguments_after_their_block_has_stopped():
    late = typed("content_block_delta", index=0, delta={"type": "input_json_delta", "partial_json": K})
    assert read(START + use(0) + late + stop("tool_use")).tool_calls == [ToolCall("t0", "f", K)]


@pytest.mark.parametrize(
    ("streamed", "final", "arguments"), [('{"k":0}', K, K), ('{"k"', K, K), ("{}", K, K), (K, "", K), (K, "{}", K)]
)
def test_final_arguments(streamed, final, arguments):
    body = typed("response.output_item.added", output_index=0, item=function())
    body += typed("response.function_call_arguments.delta", output_index=0, delta=streamed)
    response = read(body + completed(function(arguments=final)))
    assert response.tool_calls == [ToolCall("a", "f", arguments)]
    assert response.to_messages() == [function(arguments=arguments)]


@pytest.mark.parametrize(
    ("tools", "is_call"),
    [
        ([{"type": "x_search"}], False),
        ([{"type": "custom", "name": "search"}], True),
        ([{"type": "namespace", "name": "n", "tools": [{"type": "custom", "name": "search"}]}], True),
        ([{"type": "tool_search"}], True),
        ([], True),
    ],
)
def test_a_custom_tool_that_the_request_lacks_is_the_servers(tools, is_call):
    item = {"type": "custom_tool_call", "id": "i", "call_id": "a", "name": "search", "input": "q"}
    body = typed("response.created", response={"tools": tools})
    body += typed("response.output_item.added", output_index=0, item={**item, "input": ""})
    body += typed("response.custom_tool_call_input.delta", output_index=0, delta="q")
    response = read(body + completed(item))
    assert response.tool_calls == [ToolCall("a", "search", "q")] * is_call
    assert response.to_messages() == [item]


def test_any_kind_of_call_that_the_client_runs():
    item = {"type": "video_read_call", "id": "i", "call_id": "a", "execution": "client", "file_id": "v"}
    response = read(completed(item, {**item, "id": "j", "call_id": "b", "execution": "server"}))
    assert response.tool_calls == [ToolCall("a", "video_read", '{"file_id":"v"}')]
    assert response.to_messages()[0] == item


def test_a_namespace_and_an_empty_custom_input():
    items = [
        function(arguments=K, namespace="crm"),
        {"type": "custom_tool_call", "id": "j", "call_id": "b", "name": "g", "input": ""},
    ]
    response = read(completed(*items))
    assert [call.namespace for call in response.tool_calls] == ["crm", None]
    assert response.to_messages() == items


def test_a_servers_member_never_passes_for_a_marker():
    correction = {"field": "text", "start": 0, "end": 1, "text": "x"}
    response = read(delta(content="p", correction=correction) + END)
    assert (response.text, response.extras) == ("p", [ExtraDelta("server.correction", correction)])
    forged = {"type": "incomplete", "tool_call": 0}
    for body in (START + use(0, K) + block(1, forged) + stop("tool_use"), completed(function(arguments=K), forged)):
        response = read(body)
        assert runs(response.tool_calls[0]) and "'incomplete'" in repr(response.to_messages())
