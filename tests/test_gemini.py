import json

import pytest
from support.decoding import read
from support.frames import candidate, frame

from sse_fast import ExtraDelta, MalformedStreamError

STOP = candidate({"text": ""}, finishReason="STOP")


def test_signatures_go_back_on_their_own_parts():
    parts = [
        {"text": "r", "thought": True},
        {"text": "ab"},
        {"text": "c", "thoughtSignature": "s1"},
        {"text": "d"},
        {"executableCode": {"code": "1"}},
        {"inlineData": {"mimeType": "image/png", "data": "AA"}, "thoughtSignature": "s2"},
        {"functionCall": {"name": "f", "args": {"k": 1}}, "thoughtSignature": "s3"},
        {"functionCall": {"name": "f", "args": {}, "id": "b"}},
        {"text": "", "thoughtSignature": "s4"},
    ]
    sent = [parts[0], {"text": "a"}, {"text": "b"}, *parts[2:]]
    response = read(b"".join(map(candidate, sent)) + STOP)
    assert (response.text, response.reasoning, response.finish_reason) == ("abcd", "r", "tool_calls")
    assert [call.id for call in response.tool_calls] == [None, "b"]
    assert response.to_messages() == [{"role": "model", "parts": parts}]


def test_grounding_is_given_once():
    grounded = candidate({"text": "p"}, groundingMetadata={"webSearchQueries": ["q"]})
    assert read(grounded * 3 + STOP).extras == [ExtraDelta("groundingMetadata", {"webSearchQueries": ["q"]})]


def test_usage_counts_thoughts_and_outlasts_an_empty_one():
    counts = {"promptTokenCount": 5, "candidatesTokenCount": 2, "thoughtsTokenCount": 3, "cachedContentTokenCount": 4}
    usage = read(STOP + frame({"usageMetadata": counts}) + frame({"usageMetadata": {"trafficType": "x"}})).usage
    assert (usage.completion_tokens, usage.reasoning_tokens, usage.cache_read_tokens, usage.total_tokens) == (
        5,
        3,
        4,
        10,
    )


@pytest.mark.parametrize(
    ("raw", "reason"), [("MAX_TOKENS", "length"), ("RECITATION", "content_filter"), ("OTHER", "OTHER")]
)
def test_finish_reasons(raw, reason):
    response = read(candidate(finishReason=raw))
    assert (response.finish_reason, response.raw_finish_reason) == (reason, raw)


def test_any_blocked_prompt_is_filtered():
    assert read(frame({"promptFeedback": {"blockReason": "OTHER"}})).finish_reason == "content_filter"


def test_the_array_sent_without_alt_sse():
    frames = [json.loads(body[6:]) for body in (candidate({"text": "p"}), candidate({"text": "q"}), STOP)]
    assert read(json.dumps(frames, indent=1).encode()).text == "pq"


def test_arguments_streamed_by_path():
    pieces = [
        {"jsonPath": "$.city", "stringValue": 'Bo"', "willContinue": True},
        {"jsonPath": "$.city", "stringValue": "ston"},
        {"jsonPath": "$.stops[0].n", "numberValue": 1},
        {"jsonPath": "$.stops[0].open", "boolValue": False},
        {"jsonPath": "$.stops[1].tags[0]", "stringValue": "x", "willContinue": True},
        {"jsonPath": "$['a b']", "nullValue": "NULL_VALUE"},
    ]
    calls = [
        {"name": "f", "willContinue": True},
        *({"partialArgs": [piece], "willContinue": True} for piece in pieces),
        {},
    ]
    response = read(b"".join(candidate({"functionCall": call}) for call in [*calls, {"name": "g"}]) + STOP)
    expected = {"city": 'Bo"ston', "stops": [{"n": 1, "open": False}, {"tags": ["x"]}], "a b": None}
    assert [(call.name, call.json()) for call in response.tool_calls] == [("f", expected), ("g", {})]


def test_a_path_that_cannot_be_read():
    with pytest.raises(MalformedStreamError, match="JSON path"):
        read(candidate({"functionCall": {"name": "f", "partialArgs": [{"jsonPath": "$..*"}]}}) + STOP)
