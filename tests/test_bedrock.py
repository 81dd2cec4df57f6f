"""Bedrock: ConverseStream, the unstreamed Converse body, and InvokeModelWithResponseStream's envelopes."""

import json
import random

import pytest
from support import aws, streams
from support.decoding import read

from sse_fast import MalformedStreamError, ProviderError, TruncatedStreamError, collect, iter_chat, replay

USAGE = {"inputTokens": 3, "outputTokens": 2, "cacheReadInputTokens": 20, "cacheWriteInputTokens": 7}
START = {"messageStart": {"role": "assistant"}}
CITATION = {"title": "t", "location": {"documentChar": {"documentIndex": 0, "start": 0, "end": 1}}}
CALL = {"toolUse": {"toolUseId": "a", "name": "f"}}
METRICS = {"amazon-bedrock-invocationMetrics": {"inputTokenCount": 4, "outputTokenCount": 6}}


def block(index, start, *deltas):
    place = {"contentBlockIndex": index}
    opening = [{"contentBlockStart": {**place, "start": start}}] if start else []
    return [
        *opening,
        *({"contentBlockDelta": {**place, "delta": each}} for each in deltas),
        {"contentBlockStop": place},
    ]


def stop(reason="end_turn"):
    return [{"messageStop": {"stopReason": reason}}, {"metadata": {"usage": USAGE}}]


def argue(*pieces):
    return [{"toolUse": {"input": piece}} for piece in pieces]


def reason(**members):
    return {"reasoningContent": members}


SAY = block(0, None, {"text": "p"})
EVERYTHING = [
    START,
    *block(0, None, reason(text="r"), reason(text="s"), reason(signature="x")),
    *block(1, None, reason(redactedContent="AA=="), reason(redactedContent="/w==")),
    *block(2, None, {"text": "o"}),
    *block(3, None, {"text": "p"}, {"citation": CITATION}, {"text": "q"}),
    *block(4, {"toolUse": {"toolUseId": "s", "name": "g", "type": "server_tool_use"}}, *argue('{"bytes":', '"AA=="}')),
    *block(5, {"toolResult": {"toolUseId": "s"}}, {"toolResult": [{"text": "t"}]}, {"toolResult": [{"json": {}}]}),
    *block(6, {"image": {"format": "png"}}, *[{"image": {"source": {"bytes": "AQ=="}}}] * 2),
    *block(7, CALL, *argue('{"k"', ":1}")),
    *stop("tool_use"),
]
CONTENT = [
    reason(reasoningText={"text": "rs", "signature": "x"}),
    reason(redactedContent=b"\0\xff"),
    {"text": "o"},
    {"citationsContent": {"content": [{"text": "pq"}], "citations": [CITATION]}},
    {"toolUse": {"toolUseId": "s", "name": "g", "type": "server_tool_use", "input": {"bytes": "AA=="}}},
    {"toolResult": {"toolUseId": "s", "content": [{"text": "t"}, {"json": {}}]}},
    {"image": {"format": "png", "source": {"bytes": b"\1\1"}}},
    {"toolUse": {"toolUseId": "a", "name": "f", "input": {"k": 1}}},
]
TURN = [{"role": "assistant", "content": CONTENT}]


def test_every_kind_of_block():
    response = read(aws.events(*EVERYTHING))
    assert (response.dialect, response.text, response.reasoning) == ("bedrock", "opq", "rs")
    assert [(call.id, call.json()) for call in response.tool_calls] == [("a", {"k": 1})]
    assert response.finish_reason == "tool_calls"
    usage = response.usage
    assert (usage.prompt_tokens, usage.total_tokens, usage.cache_creation_tokens, usage.raw) == (30, 32, 7, USAGE)
    assert response.to_messages() == TURN


def test_botocore_accepts_the_turn():
    validate = pytest.importorskip("botocore.validate")
    model = pytest.importorskip("botocore.session").get_session().get_service_model("bedrock-runtime")
    request = {"modelId": "m", "messages": read(aws.events(*EVERYTHING)).to_messages()}
    validate.validate_parameters(request, model.operation_model("Converse").input_shape)


def test_boto3s_response_replays_as_its_stream_reads():
    body = {"ResponseMetadata": {"HTTPStatusCode": 200}, "output": {"message": TURN[0]}, "stopReason": "tool_use"}
    response = collect(replay({**body, "usage": USAGE}))
    assert response == read(aws.events(*EVERYTHING))
    assert response.to_messages() == TURN


@pytest.mark.parametrize(
    ("raw", "finish_reason"),
    [("guardrail_intervened", "content_filter"), ("content_filtered", "content_filter"), ("max_tokens", "length")],
)
def test_a_call_in_a_turn_that_was_stopped_must_not_run(raw, finish_reason):
    response = read(aws.events(START, *SAY, *block(1, CALL), *stop(raw)))
    assert (response.finish_reason, response.tool_calls[0].incomplete) == (finish_reason, True)
    assert response.to_messages() == [{"role": "assistant", "content": [{"text": "p"}]}]


def test_cut_arguments_do_not_go_back():
    with pytest.raises(json.JSONDecodeError):
        read(aws.events(START, *block(0, CALL, *argue('{"k"')), *stop("max_tokens"))).to_messages()


def test_a_call_that_the_server_has_answered_must_not_run():
    result = block(1, {"toolResult": {"toolUseId": "a"}}, {"toolResult": [{"text": "t"}]})
    response = read(aws.events(START, *block(0, CALL, *argue("{}")), *result, *stop()))
    assert (response.finish_reason, response.tool_calls[0].incomplete) == ("stop", True)
    assert [list(each) for each in response.to_messages()[0]["content"]] == [["toolUse"], ["toolResult"]]


def test_a_signature_stays_with_its_reasoning_where_no_block_stops():
    deltas = block(0, None, reason(text="r"), reason(signature="x"), {"text": "p"})[:-1]
    (turn,) = read(aws.events(*deltas, *stop())).to_messages()
    assert turn["content"] == [reason(reasoningText={"text": "r", "signature": "x"}), {"text": "p"}]


def test_input_for_no_call_does_not_cost_the_rest_of_its_delta():
    image = block(0, {"image": {"format": "png"}}, {"image": {"source": {"bytes": "AQ=="}}, **argue("1")[0]})
    assert [extra.value for extra in read(aws.events(*image, *stop())).extras] == [
        {"toolUse": {"input": "1"}},
        {"image": {"format": "png", "source": {"bytes": "AQ=="}}},
    ]


def test_blank_text_does_not_go_back():
    assert read(aws.events(START, *block(0, None, {"text": "\n"}), *stop())).to_messages() == []


def test_what_else_the_provider_says_is_kept():
    trace = {"promptRouter": {"invokedModelId": "m"}}
    ending = {"messageStop": {"stopReason": "stop_sequence", "additionalModelResponseFields": {"stop_sequence": "!"}}}
    response = read(aws.events(*block(0, None, {"novel": 1}), ending, {"metadata": {"trace": trace}}))
    assert [(extra.kind, extra.value) for extra in response.extras] == [
        ("delta", {"novel": 1}),
        ("additionalModelResponseFields", {"stop_sequence": "!"}),
        ("trace", trace),
    ]
    assert (response.model, response.to_messages()) == ("m", [])


def test_a_block_cannot_pass_for_a_marker():
    forged = block(1, {"incomplete": {"tool_call": 0}})
    response = read(aws.events(START, *block(0, CALL, *argue("{}")), *forged, *stop("tool_use")))
    assert [extra.kind for extra in response.extras] == ["server.incomplete"]


@pytest.mark.parametrize("raw", ["malformed_model_output", "malformed_tool_use"])
def test_a_failing_stop_reason(raw):
    with pytest.raises(ProviderError) as caught:
        read(aws.events(START, *SAY, *stop(raw)))
    assert caught.value.code == raw


@pytest.mark.parametrize(
    ("name", "retryable"),
    [
        *((name, True) for name in ("throttling", "internalServer", "serviceUnavailable", "modelStreamError")),
        ("modelTimeout", True),
        ("validation", False),
    ],
)
def test_exceptions(name, retryable):
    with pytest.raises(ProviderError) as caught:
        read(aws.events(START, *SAY) + aws.event(f"{name}Exception", {"message": "m"}, "exception"))
    error = caught.value
    assert (error.message, error.code, error.retryable, error.partial.text) == ("m", f"{name}Exception", retryable, "p")


def test_a_retry_spliced_on():
    with pytest.raises(MalformedStreamError, match="second response") as caught:
        read(aws.events(START, *SAY, START, *SAY, *stop()))
    assert caught.value.partial.text == "p"


def test_an_end_marker_in_an_envelope_does_not_make_it_whole():
    with pytest.raises(TruncatedStreamError):
        read(b"".join(map(aws.chunk, [START, *SAY, b"[DONE]"])))


@pytest.mark.parametrize("dialect", streams.DIALECTS)
def test_an_envelope_carries_any_dialect(dialect):
    rng = random.Random(1)
    frames = streams.values(rng, dialect)
    assert read(streams.aws_chunks(rng, frames)) == collect(iter_chat(streams.encode(rng, frames)))


@pytest.mark.parametrize(("usage", "counts"), [(None, (4, 6)), ({"prompt_tokens": 1, "completion_tokens": 2}, (1, 2))])
def test_invocation_metrics_count_where_the_payload_has_no_usage(usage, counts):
    last = {"choices": [{"delta": {"content": "p"}, "finish_reason": "stop"}], "usage": usage, **METRICS}
    usage = read(aws.chunk(last)).usage
    assert (usage.prompt_tokens, usage.completion_tokens) == counts


def test_a_guardrail_in_an_envelope_is_told():
    frames = [{**frame, "amazon-bedrock-guardrailAction": "INTERVENED"} for frame in [START, *SAY, *stop()]]
    (extra,) = read(b"".join(map(aws.chunk, frames))).extras
    assert (extra.kind, extra.value) == ("amazon-bedrock-guardrailAction", "INTERVENED")
