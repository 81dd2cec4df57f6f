"""boto3's streaming responses, with the real client against a loopback server."""

import threading

import pytest
from support.aws import chunk, event

from sse_fast import StreamTimeoutError, TextDelta, aiter_chat, collect, iter_chat

boto3 = pytest.importorskip("boto3")


@pytest.fixture(params=["converse", "invoke"])
def bedrock(request, server, monkeypatch):
    """Makes a streaming call, always with one client, that the server answers with the given parts."""
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    reply = server.reply([], content_type="application/vnd.amazon.eventstream")
    keys = {"aws_access_key_id": "unused", "aws_secret_access_key": "unused"}
    client = boto3.client("bedrock-runtime", region_name="us-east-1", endpoint_url=reply.url, **keys)

    def call(parts, ending="end"):
        reply.parts, reply.ending = parts, ending
        if request.param == "converse":
            return client.converse_stream(modelId="m", messages=[])
        return client.invoke_model_with_response_stream(modelId="m", body=b"{}")

    call.reply = reply
    call.stream_of = lambda response: response["stream" if request.param == "converse" else "body"]
    if request.param == "converse":
        call.say = lambda text: event("contentBlockDelta", {"contentBlockIndex": 0, "delta": {"text": text}})
        call.end = event("messageStop", {"stopReason": "end_turn"}) + event("metadata", {"usage": {}})
    else:
        call.say = lambda text: chunk({"choices": [{"delta": {"content": text}}]})
        call.end = chunk({"choices": [{"delta": {}, "finish_reason": "stop"}]})
    yield call
    client.close()


def test_the_bytes_are_read_live_and_the_connection_is_used_again(server, bedrock, monkeypatch):
    monkeypatch.setattr("sse_fast._sources.http.DRAIN_SECONDS", 10)
    for pick in (dict, bedrock.stream_of, dict):
        seen = threading.Event()
        events = iter_chat(pick(bedrock([bedrock.say("p"), seen, bedrock.say("q") + bedrock.end])), idle_timeout=10)
        assert next(events) == TextDelta("p")
        seen.set()
        assert collect(events).text == "q"
    assert len(server.connections) == 1


def test_a_stall(bedrock):
    with pytest.raises(StreamTimeoutError) as caught:
        collect(iter_chat(bedrock([bedrock.say("p")], "hang"), first_event_timeout=60, idle_timeout=0.04))
    assert caught.value.partial.text == "p" and bedrock.reply.client_left()


def test_a_stream_that_boto3_has_begun_is_refused(bedrock):
    response = bedrock([event("messageStart", {"role": "assistant"}) + chunk({})])
    with pytest.raises(TypeError, match="would block"):
        aiter_chat(response)
    next(iter(bedrock.stream_of(response)))
    with pytest.raises(ValueError, match="pass it unread"):
        iter_chat(response)
    bedrock.stream_of(response).close()
