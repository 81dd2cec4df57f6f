"""examples/gateway.py, between the real SDKs and a loopback upstream."""

import asyncio
import runpy
from contextlib import asynccontextmanager
from pathlib import Path

import pytest
from support import turns
from support.asgi import serving
from support.frames import typed
from support.sdks import make_client
from support.writing import TARGETS, read_with_sdk, written

from sse_fast import iter_chat

httpx = pytest.importorskip("httpx")
pytest.importorskip("starlette")
EXAMPLE = runpy.run_path(str(Path(__file__).parents[1] / "examples/gateway.py"))
ANSWER = ("It is sunny.", turns.CALLS, 50007, 9)
OPENING = turns.ANTHROPIC[: turns.ANTHROPIC.index(b"event: content_block_stop")]
OVERLOADED = typed("error", error={"type": "overloaded_error", "message": "key sk-secret"})


@asynccontextmanager
async def gateway(*replies, dialect="anthropic", **options):
    """Gives the gateway's URL, and its records."""
    records = []
    upstreams = [EXAMPLE["Upstream"](reply.url, dialect, {"x-api-key": "k"}, **options) for reply in replies]
    async with serving(EXAMPLE["gateway"](upstreams, records.append)) as url:
        yield url, records


async def ask(url, target, streamed=True):
    name, url = ("anthropic", url) if target == "anthropic" else ("openai", f"{url}/v1")
    with make_client(name, url) as client:
        return await asyncio.to_thread(read_with_sdk, client, target, streamed)


def summary(records):
    return [(record.model, record.usage.prompt_tokens, record.whole) for record in records]


@pytest.mark.parametrize("origin", turns.TURNS)
async def test_every_client_gets_the_answer_streamed_or_not(server, origin):
    reply, targets = server.reply(written(iter_chat(turns.ANTHROPIC), origin)), list(turns.TURNS)
    async with gateway(reply, dialect=origin, adapt=lambda request, dialect: {"from": dialect}) as (url, records):
        for target in targets:
            assert await ask(url, target) == await ask(url, target, streamed=False) == ANSWER
    assert summary(records) == [("m", 50007, True)] * 6
    assert [(request["from"], request["stream"]) for request in reply.requests[::2]] == [(one, True) for one in targets]
    assert (reply.headers[0]["x-api-key"], reply.headers[0]["authorization"]) == ("k", None)


async def test_its_own_dialect_passes_through(server):
    body = b": note\r\n\r\n" + turns.ANTHROPIC
    async with gateway(server.reply([body[:9], body[9:]], gzip=True)) as (url, records), httpx.AsyncClient() as client:
        assert (await client.post(f"{url}/v1/messages", json={"stream": True})).content == body
    assert summary(records) == [("m", 50007, True)]


async def test_an_openai_client_gets_no_usage_chunk_unasked(server):
    reply = server.reply(turns.OPENAI)
    async with (
        gateway(reply, dialect="openai") as (url, records),
        make_client("openai", f"{url}/v1", "Async") as client,
    ):
        stream = await client.chat.completions.create(model="m", messages=[], stream=True)
        assert "".join([chunk.choices[0].delta.content or "" async for chunk in stream]) == ANSWER[0]
    assert (reply.requests[0]["stream_options"], summary(records)) == ({"include_usage": True}, [("m", 50007, True)])


async def test_it_fails_over_before_the_first_event(server):
    failing = [
        server.reply(b'{"error":"busy"}', status=503),
        server.reply(OPENING[: OPENING.index(b"event: content_block_start")] + OVERLOADED),
        server.reply(b"", ending="reset"),
    ]
    async with gateway(*failing, server.reply(turns.ANTHROPIC)) as (url, records):
        assert await ask(url, "openai") == ANSWER
    assert summary(records) == [(None, 0, False), ("m", 50007, False), (None, 0, False), ("m", 50007, True)]


async def test_a_refused_request_is_not_tried_again(server):
    second = server.reply(turns.ANTHROPIC)
    async with gateway(server.reply(b'{"error":"key sk-secret"}', status=401), second) as (url, _):
        with pytest.raises(pytest.importorskip("openai").AuthenticationError) as caught:
            await ask(url, "openai")
        async with httpx.AsyncClient() as client:
            assert (await client.post(f"{url}/v1/messages", content=b"{}")).status_code == 400
    assert "sk-secret" not in caught.value.response.text and not second.requests


@TARGETS
async def test_a_cut_upstream_is_an_error_and_is_recorded(server, target):
    second = server.reply(turns.ANTHROPIC)
    opening = OPENING.replace(b'"model":"m"', b'"model":"m","content":[]')
    async with gateway(server.reply(opening), second) as (url, records):
        with pytest.raises(Exception, match="failed on the server with TruncatedStreamError"):
            await ask(url, target)
    assert (summary(records), second.requests) == ([("m", 50007, False)], [])


@pytest.mark.parametrize("path", ["messages", "chat/completions"])
async def test_a_client_that_leaves_is_recorded(server, path):
    reply = server.reply(OPENING, ending="hang")
    async with gateway(reply) as (url, records), httpx.AsyncClient() as client:
        async with client.stream("POST", f"{url}/v1/{path}", json={"stream": True}) as response:
            await anext(response.aiter_bytes())
        assert await reply.aclient_left()
    assert summary(records) == [("m", 50007, False)]
