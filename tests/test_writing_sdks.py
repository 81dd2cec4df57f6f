"""What the encoders write, read by the providers' SDKs under strict validation."""

import json
import random

import pytest
from support import turns
from support.frames import delta, text
from support.sdks import make_client
from support.writing import TARGETS, calls_of, healthy_events, read_with_sdk, written

from sse_fast import collect, iter_chat

SDKS = {"openai": "openai", "anthropic": "anthropic", "responses": "openai"}


@pytest.fixture
def sdk(server, target):
    """Serves a body, and gives what the SDK makes of it. A dict is served as an unstreamed answer."""
    reply = server.reply(b"")
    with make_client(SDKS[target], reply.url, _strict_response_validation=True) as client:

        def read(body):
            streamed = isinstance(body, bytes)
            reply.parts = body if streamed else json.dumps(body).encode()
            reply.content_type = "text/event-stream" if streamed else "application/json"
            return read_with_sdk(client, target, streamed)

        yield read


@TARGETS
def test_the_sdk_reads_healthy_events(sdk, target):
    for seed in range(12):
        events = healthy_events(random.Random(seed))
        source = collect(events)
        assert sdk(written(events, target)) == sdk(source.to_body(target)) == (source.text, calls_of(source), 50, 20)


@TARGETS
@pytest.mark.parametrize("origin", turns.TURNS)
def test_the_sdk_reads_every_dialect(sdk, target, origin):
    events = list(iter_chat(turns.TURNS[origin]))
    for body in (written(events, target), written(iter(events), target), collect(events).to_body(target)):
        assert sdk(body) == ("It is sunny.", turns.CALLS, 50007, 9)


@TARGETS
@pytest.mark.parametrize("kept", [0, 0.5, 0.9])
def test_the_sdk_raises_for_a_cut_upstream(sdk, target, kept):
    cut = turns.ANTHROPIC[: int(len(turns.ANTHROPIC) * kept)]
    with pytest.raises(pytest.importorskip(SDKS[target]).APIError, match="failed on the server with Truncated"):
        sdk(written(iter_chat(cut), target))


@pytest.mark.parametrize("target", ["openai"])
def test_the_sdk_ignores_where_reasoning_belongs(sdk):
    thought = delta(content=[{"type": "reasoning", "summary": [{"text": "hm", "signature": "s"}]}])
    body = thought + turns.OPENAI[turns.OPENAI.index(text("It is sunny.")) :]
    assert b'"reasoning_field"' in written(iter_chat(body), "openai")
    for copy in (written(iter_chat(body), "openai"), collect(iter_chat(body)).to_body()):
        assert sdk(copy) == ("It is sunny.", turns.CALLS, 50007, 9)


def test_the_beta_sdk_drops_a_cut_call(server):
    body = turns.message(turns.block(0, turns.CALL, turns.fills('{"k":1,')), reason="max_tokens")
    reply = server.reply(written(iter_chat(written(iter_chat(body), "openai")), "anthropic"))
    with (
        make_client("anthropic", reply.url, _strict_response_validation=True) as client,
        client.beta.messages.stream(model="m", messages=[], max_tokens=1) as stream,
    ):
        message = stream.get_final_message()
    assert (message.content, message.stop_reason) == ([], "max_tokens")
