"""Events, responses and errors as values."""

import copy
import json
import pickle
import random

import pytest
from support import streams
from support.frames import END, text, tool

import sse_fast
from sse_fast import (
    ChatAccumulator,
    ChatResponse,
    Choice,
    Done,
    ExtraDelta,
    ProviderError,
    ReasoningDelta,
    RefusalDelta,
    ServerSentEvent,
    StopReason,
    TextDelta,
    ToolCall,
    ToolCallDelta,
    TruncatedStreamError,
    Usage,
    collect,
    iter_chat,
    replay,
)

EVENTS = [
    ServerSentEvent("e", "d", "i", 1),
    TextDelta("t"),
    ReasoningDelta("t"),
    RefusalDelta("t", 1),
    ToolCallDelta(0, "i", "n", "{"),
    ExtraDelta("k", {"a": [1]}),
    Usage(1, raw={"a": 1}),
    Done("eos", Usage(1), finish_reasons={0: "eos", 1: None}),
]


@pytest.mark.parametrize("event", EVENTS, ids=lambda event: type(event).__name__)
def test_events_are_immutable_values(event):
    assert pickle.loads(pickle.dumps(event)) == copy.deepcopy(event) == eval(repr(event), vars(sse_fast)) == event
    assert hash(copy.copy(event)) == hash(event)
    assert EVENTS.count(event) == 1
    with pytest.raises(AttributeError):
        setattr(event, event.__match_args__[0], None)
    with pytest.raises(AttributeError, match="immutable"):
        event.__init__(*event.__reduce__()[1])


def test_match():
    seen = []
    for event in iter_chat([text("p") + tool(0, "a", "f", "{}") + END]):
        match event:
            case TextDelta(piece):
                seen.append(piece)
            case ToolCallDelta(index, id, name, arguments):
                seen.append((index, id, name, arguments))
            case Done(StopReason.tool_calls, usage):
                seen.append(usage.raw)
    assert seen == ["p", (0, "a", "f", "{}"), None]


def test_errors_cross_processes():
    with pytest.raises(ProviderError) as caught:
        collect(iter_chat([text("p") + b'error: {"code":503,"message":"m"}\n']))
    again = pickle.loads(pickle.dumps(caught.value))
    assert (str(again), again.retryable, again.partial.text) == ("m (503)", True, "p")


def test_the_accumulator_can_be_read_while_streaming():
    accumulator, snapshots = ChatAccumulator(), []
    assert accumulator.response == ChatResponse()
    for event in iter_chat([tool(0, "a", "f", '{"q": "he') + tool(0, args='llo", "n": [1') + tool(0, args="]}") + END]):
        accumulator.add(event)
        snapshots.append(accumulator.response)
    partials = [response.tool_calls[0].json(partial=True) for response in snapshots]
    assert partials == [{"q": "he"}, *[{"q": "hello", "n": [1]}] * 3]
    assert [response.finish_reason for response in snapshots] == [None, None, None, "tool_calls"]
    with pytest.raises(json.JSONDecodeError):
        snapshots[1].tool_calls[0].json()


def test_empty_and_broken_arguments():
    assert ToolCall(arguments=" ").json() == ToolCall().json(partial=True) == {}
    with pytest.raises(json.JSONDecodeError):
        ToolCall(arguments="nonsense").json(partial=True)


def test_events_without_done_are_no_answer():
    with pytest.raises(TruncatedStreamError) as caught:
        collect([TextDelta("p")])
    assert caught.value.partial.text == "p"
    with pytest.raises(TypeError, match="chat event"):
        collect([ServerSentEvent()])


def test_a_replayed_response_collects_to_itself():
    for rng in map(random.Random, range(60)):
        response = collect(iter_chat([streams.encode(rng, streams.values(rng))]))
        again = collect(replay(pickle.loads(pickle.dumps(response))))
        assert again == response
        assert [list(choice.parts()) for choice in again.choices] == [
            list(choice.parts()) for choice in response.choices
        ]


def test_a_response_made_by_hand():
    response = ChatResponse(choices=[Choice("p", tool_calls=[ToolCall("a", "f")], finish_reason=StopReason.tool_calls)])
    assert collect(replay(response)) == response
    assert response.to_messages()[0]["content"] == "p"
