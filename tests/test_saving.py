"""Responses as JSON and back, and all that earlier releases stored."""

import json
import pickle
import random
from pathlib import Path

import pytest
from support import streams
from support.frames import END, finish, frame, text, tool

from sse_fast import ChatResponse, MalformedStreamError, StopReason, StreamError, collect, iter_chat, replay
from sse_fast.runnable import Message, from_sse

# The release of each format version wrote these. They never change.
VERSION_1 = Path(__file__).with_name("stored") / "version-1"
STORED_DIALECTS = pytest.mark.parametrize("dialect", ["openai", "anthropic", "responses", "gemini"])
SAVED = collect(iter_chat(text("p") + tool(0, "a", "f", "{}") + END)).to_dict()


def unpickled(name):
    return pickle.loads((VERSION_1 / f"{name}.pickle").read_bytes())


def parts(response):
    return [list(choice.parts()) for choice in response.choices]


def test_nothing_is_lost():
    for rng in map(random.Random, range(150)):
        body = streams.encode(rng, streams.values(rng))
        try:
            response = collect(iter_chat([body]))
        except MalformedStreamError as error:  # The generator can repeat a call, and such a response is saved too.
            assert str(error).endswith(" twice")
            response = collect(iter_chat([body], lenient=True))
        saved = json.dumps(response.to_dict(), allow_nan=False)
        assert json.loads(saved) == response.to_dict()
        forms = [json.loads(saved), saved, saved.encode(), saved.encode("utf-8-sig")]
        for again in (ChatResponse.from_dict(json.loads(saved)), *(collect(replay(form)) for form in forms)):
            assert (again, parts(again)) == (response, parts(response))


def test_a_saved_response_is_strict_json_and_shares_nothing():
    scored = frame({"choices": [{"delta": {"content": "p"}, "logprobs": {"content": [float("-inf")]}}]})
    response = collect(iter_chat(scored + finish("length")))
    saved = response.to_dict()
    again = ChatResponse.from_dict(json.loads(json.dumps(saved, allow_nan=False)))
    assert again == response and again.finish_reason is StopReason.length
    saved["choices"][0]["extras"][0]["value"].clear()
    assert again == response


@pytest.mark.parametrize(
    "saved",
    [
        {**SAVED, "format_version": 3},
        {**SAVED, "choices": []},
        {**SAVED, "dialect": "os"},
        {**SAVED, "more": 1},
        {**SAVED, "usage": {}},
        {**SAVED, "non_finite": [{"path": ["nowhere", 0], "value": "inf"}]},
        {**SAVED, "choices": [{**SAVED["choices"][0], "tool_calls": [{"function": {}}]}]},
        {**SAVED, "choices": [{**SAVED["choices"][0], "text": None}]},
        {**SAVED, "choices": [{**SAVED["choices"][0], "order": [["index", 1]]}]},
        {"choices": [{"text": "p", "tool_calls": [{"id": "a"}], "finish_reason": "stop"}]},
        {"answer": "p"},
        {},
    ],
    ids=range(12),
)
def test_what_is_not_understood_is_refused(saved):
    with pytest.raises(ValueError, match="saved"):
        ChatResponse.from_dict(saved)
    with pytest.raises(StreamError):
        list(replay(saved))


def test_a_saved_response_is_not_taken_for_a_stream():
    with pytest.raises(MalformedStreamError, match="use replay"):
        collect(iter_chat(json.dumps(SAVED).encode()))


@STORED_DIALECTS
def test_version_1_pickles(dialect):
    stored = unpickled(dialect)
    response = stored["response"]
    assert (response.text, response.reasoning, response.tool_calls[0].json()) == ("p", "r", {"k": 1})
    assert response.tool_calls[0].namespace is None
    assert collect(stored["events"]) == collect(replay(response)) == response
    assert response.to_messages() == stored["turn"]


def test_version_1_withdrawn_blocks_stay_out_of_the_turn():
    stored = unpickled("withdrawn")
    assert stored["response"].to_messages() == stored["turn"]
    assert stored["turn"][0]["content"] == [{"type": "text", "text": "p"}]


@STORED_DIALECTS
def test_version_1_json(dialect):
    stored, printed = unpickled(dialect), (VERSION_1 / f"{dialect}.json").read_text(encoding="utf-8")
    for again in (ChatResponse.from_dict(json.loads(printed)), collect(replay(printed))):
        assert (again, again.to_messages()) == (stored["response"], stored["turn"])


@STORED_DIALECTS
async def test_version_1_served_streams(dialect):
    *messages, last = [chunk async for chunk in from_sse([(VERSION_1 / f"{dialect}.sse").read_bytes()])]
    stored = unpickled(dialect)
    assert messages == [Message(event) for event in stored["events"]]
    assert (last.value, last.value.to_messages()) == (stored["response"], stored["turn"])
