"""Calls that a proxy sends twice, and calls that only share an id."""

import pytest
from support import aws
from support.decoding import check_agreement, read
from support.frames import DONE, block, candidate, finish, frame, tool, typed
from support.turns import CALL, call_item, fills, finished, message, response

from sse_fast import MalformedStreamError, ProviderError, ToolCall, collect, encode_chat, iter_chat

ONE, TWO = '{"k":1,"n":2}', '{"k":2}'


# Each dialect has a function that gives a call's opening and the rest of it, and one that puts those in a stream.


def anthropic(index, id, arguments):
    opening = typed("content_block_start", index=index, content_block={**CALL, "id": id})
    rest = typed("content_block_delta", index=index, delta=fills(arguments))
    return opening, rest + typed("content_block_stop", index=index)


def responses(index, id, arguments):
    opening = typed("response.output_item.added", output_index=index, item=call_item(id, ""))
    rest = typed("response.function_call_arguments.delta", output_index=index, delta=arguments)
    return opening, rest + finished(index, call_item(id, arguments))


def openai(index, id, arguments):
    return tool(index, id, "f", ""), tool(index, None, None, arguments)


def cohere(index, id, arguments):
    def event(kind, **entry):
        return typed(kind, index=index, delta={"message": {"tool_calls": entry}})

    opening = event("tool-call-start", id=id, function={"name": "f", "arguments": ""})
    return opening, event("tool-call-delta", function={"arguments": arguments}) + typed("tool-call-end", index=index)


def bedrock(index, id, arguments):
    place = {"contentBlockIndex": index}
    opening = aws.event("contentBlockStart", {**place, "start": {"toolUse": {"toolUseId": id, "name": "f"}}})
    rest = aws.event("contentBlockDelta", {**place, "delta": {"toolUse": {"input": arguments}}})
    return opening, rest + aws.event("contentBlockStop", place)


def interactions(index, id, arguments):
    def event(kind, **members):
        return frame({"event_type": kind, "index": index, **members})

    opening = event("step.start", step={"type": "function_call", "id": id, "name": "f", "arguments": {}})
    return opening, event("step.delta", delta={"type": "arguments_delta", "arguments": arguments}) + event("step.stop")


ENCLOSE = {
    anthropic: lambda body: message(body, reason="tool_use"),
    responses: response,
    openai: lambda body: body + finish("tool_calls") + DONE,
    cohere: lambda body: typed("message-start") + body + typed("message-end", delta={"finish_reason": "TOOL_CALL"}),
    bedrock: lambda body: body + aws.events({"messageStop": {"stopReason": "tool_use"}}, {"metadata": {}}),
    interactions: lambda body: body + frame({"event_type": "interaction.completed", "interaction": {"id": "i"}}),
}
every_dialect = pytest.mark.parametrize("dialect", ENCLOSE)
dialects_that_go_by_id = pytest.mark.parametrize("dialect", [each for each in ENCLOSE if each is not openai])


def stream_of(dialect, *calls):
    return ENCLOSE[dialect](b"".join(b"".join(dialect(*call)) for call in calls))


@every_dialect
@pytest.mark.parametrize("arguments", [ONE, ""])
def test_an_opening_that_comes_twice_opens_one_call(dialect, arguments):
    calls = [dialect(index, id, arguments) for index, id in enumerate("ab")]
    clean, repeated = (read(ENCLOSE[dialect](b"".join(start * n + rest for start, rest in calls))) for n in (1, 2))
    assert repeated.tool_calls == clean.tool_calls == [ToolCall(id, "f", arguments) for id in "ab"]
    assert repeated.to_messages() == clean.to_messages()


@dialects_that_go_by_id
@pytest.mark.parametrize("arguments", [(ONE, ONE), (ONE, '{ "n": 2, "k": 1 }'), ("", ""), (ONE, ""), ("", ONE)])
def test_a_call_that_comes_twice_raises(dialect, arguments):
    body = stream_of(dialect, (0, "a", arguments[0]), (1, "b", TWO), (2, "a", arguments[1]))
    check_agreement(body)
    with pytest.raises(MalformedStreamError, match="tool call 'a' twice") as caught:
        collect(iter_chat(body))
    assert [call.id for call in caught.value.partial.tool_calls] == ["a", "b", "a"]
    assert read(body, lenient=True).tool_calls == caught.value.partial.tool_calls


@every_dialect
@pytest.mark.parametrize("other", [TWO, '{"k":true,"n":2}'])
def test_calls_that_share_an_id_and_differ_both_stand(dialect, other):
    answer = read(stream_of(dialect, (0, "a", ONE), (1, "a", other)))
    assert [(call.arguments, call.incomplete) for call in answer.tool_calls] == [(ONE, False), (other, False)]


def test_equal_openai_calls_are_told_apart_by_their_indexes():
    first, second = read(stream_of(openai, (0, "a", ONE), (1, "a", ONE))).tool_calls
    assert first.id != second.id
    assert first.json() == second.json()


@every_dialect
def test_equal_calls_with_ids_of_their_own_both_stand(dialect):
    answer = read(stream_of(dialect, (0, "a", ONE), (1, "b", ONE)))
    assert answer.tool_calls == [ToolCall(id, "f", ONE) for id in "ab"]


def test_equal_calls_without_ids_both_stand():
    part = {"functionCall": {"name": "f", "args": {"k": 1}}}
    assert [call.incomplete for call in read(candidate(part, part, finishReason="STOP")).tool_calls] == [False, False]


@pytest.mark.parametrize("dialect", [anthropic, responses])
def test_calls_that_differ_stand_at_one_index_and_under_one_id(dialect):
    answer = read(stream_of(dialect, (0, "a", ONE), (0, "a", TWO)))
    assert answer.tool_calls == [ToolCall("a", "f", ONE), ToolCall("a", "f", TWO)]


@pytest.mark.parametrize("arguments", [ONE, ""])
def test_a_call_that_takes_the_place_of_a_withdrawn_one_stands(arguments):
    body = block(0, CALL, fills(arguments), incomplete=True) + block(0, CALL, fills(arguments))
    assert [call.incomplete for call in read(message(body)).tool_calls] == [True, False]


def test_a_call_that_is_cut_after_its_second_opening_is_incomplete():
    opening, _ = anthropic(0, "a", "")
    assert read(message(opening * 2, reason="max_tokens")).tool_calls == [ToolCall("a", "f", "", incomplete=True)]


def test_arguments_that_are_too_deep_to_parse_are_compared_as_text():
    deep = '{"k":' + "[" * 5000 + "]" * 5000 + "}"
    with pytest.raises(MalformedStreamError, match="twice"):
        collect(iter_chat(stream_of(anthropic, (0, "a", deep), (1, "a", deep))))


@pytest.mark.parametrize("target", ["openai", "anthropic", "responses"])
@dialects_that_go_by_id
def test_a_gateway_ends_such_a_stream_with_an_error(dialect, target):
    written = encode_chat(iter_chat(stream_of(dialect, (0, "a", ONE), (1, "a", ONE))), target)
    with pytest.raises(ProviderError, match="MalformedStreamError"):
        collect(iter_chat(written))
