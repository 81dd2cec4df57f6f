"""Chunks over SSE."""

import asyncio
import json
import random

import pytest
from support import streams
from support.asgi import serving
from support.frames import END, text
from support.modes import MODES, drain

from sse_fast import (
    ExtraDelta,
    MalformedStreamError,
    ProviderError,
    StopReason,
    TextDelta,
    TruncatedStreamError,
    collect,
    iter_chat,
    iter_sse,
)
from sse_fast.runnable import ChatModel, Message, Update, Value, from_sse, to_sse


async def given(*chunks, error=None):
    for chunk in chunks:
        yield chunk
    if error:
        raise error


async def wire(chunks, **options):
    return b"".join([part async for part in to_sse(chunks, **options)])


@MODES
async def test_every_mode_comes_back(mode):
    pipeline = str | ChatModel(lambda _: text("p") + END)
    assert await drain(from_sse(to_sse(pipeline.stream(1, mode)))) == await drain(pipeline.stream(1, mode))
    names = [event.event for event in iter_sse(await wire(pipeline.stream(1, mode)))]
    assert names[0] == mode and names[-1] == "end"


async def test_our_own_types_come_back_as_themselves():
    for rng in map(random.Random, range(40)):
        events = list(iter_chat(streams.encode(rng, streams.values(rng))))
        sent = [*map(Message, events), Update("n", {"all": [collect(events)]})]
        got, error = await drain(from_sse(await wire(given(*sent))))
        assert (got, error) == (sent, None)
        assert type(got[-1].value["all"][0].finish_reason) is type(got[-2].delta.finish_reason) is StopReason
        assert got[-1].value["all"][0].choices[0].order == sent[-1].value["all"][0].choices[0].order


@pytest.mark.parametrize(
    "value",
    [
        "\n\nevent: end\ndata: {}\n\n\ud800",
        {"$type": "TextDelta", "text": "p"},
        {1: "a", "1": "b"},
        ExtraDelta("k", [float("-inf")]),
        10**30,
        None,
    ],
    ids=range(6),
)
async def test_values_stay_what_they_are_in_strict_json(value):
    body = await wire(given(Value(value)))
    assert await drain(from_sse(body)) == ([Value(value)], None)
    json.loads(next(iter_sse(body)).data, parse_constant=pytest.fail)


async def test_the_format():
    assert await wire(given(Message(TextDelta("p"), "m"))) == (
        b'event: messages\ndata: {"type":"Message","delta":{"$type":"TextDelta","text":"p","choice":0},"node":"m"}\n\n'
        b"event: end\ndata: {}\n\n"
    )


async def test_a_value_with_no_json_form():
    with pytest.raises(ProviderError, match="type set has no JSON form"):
        await anext(from_sse(await wire(given(Value({"a": {1}})))))


async def test_a_failure_is_logged_and_only_its_class_is_sent(caplog):
    body = await wire(given(Value(1), error=KeyError("secret")))
    assert await drain(from_sse(body)) == ([Value(1)], ProviderError)
    assert b"KeyError" in body and b"secret" not in body and b"Traceback" not in body and "secret" in caplog.text
    with pytest.raises(ProviderError) as caught:
        await anext(from_sse(await wire(given(error=ProviderError("busy", 429)), describe=lambda error: error.message)))
    assert (caught.value.message, caught.value.retryable) == ("busy", True)


async def test_a_cut_stream(server):
    body = await wire(given(Value(1)))
    for size in range(len(body)):
        assert (await drain(from_sse(body[:size])))[1] is TruncatedStreamError
    async with (
        pytest.importorskip("httpx").AsyncClient() as client,
        client.stream("GET", server.reply(body[:-21], ending="cut").url) as response,
    ):
        assert await drain(from_sse(response)) == ([Value(1)], TruncatedStreamError)


@pytest.mark.parametrize(
    "data",
    [b"[", b"1", b'{"type":"os.system"}', b'{"type":"Value","value":{"$type":"eval"}}', b"[" * 100_000],
    ids=range(5),
)
async def test_an_event_that_is_no_chunk(data):
    assert await drain(from_sse(b"event: values\ndata: %s\n\n" % data)) == ([], MalformedStreamError)


async def test_the_connection_is_used_again(server, monkeypatch):
    monkeypatch.setattr("sse_fast._sources.http.DRAIN_SECONDS", 10)
    reply = server.reply(await wire(given(Value(1))))
    async with pytest.importorskip("httpx").AsyncClient() as client:
        for _ in range(2):
            async with client.stream("GET", reply.url) as response:
                assert await drain(from_sse(response)) == ([Value(1)], None)
    assert len(server.connections) == 1


@MODES
async def test_a_client_that_disconnects_closes_the_models_connection(server, mode):
    httpx, responses = pytest.importorskip("httpx"), pytest.importorskip("starlette.responses")
    reply = server.reply(text("p"), ending="hang")
    async with httpx.AsyncClient(timeout=60) as client:
        pipeline = str | ChatModel(lambda url: client.stream("GET", url))

        async def app(scope, receive, send):
            if scope["type"] == "http":
                await responses.StreamingResponse(to_sse(pipeline.stream(reply.url, mode)))(scope, receive, send)

        async with serving(app) as url:
            async with client.stream("GET", url):
                while not reply.requests:
                    await asyncio.sleep(0.01)
            assert await reply.aclient_left()
