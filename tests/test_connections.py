"""How connections end: drains, cancellations, closes from elsewhere and short bodies."""

import asyncio
import gc
import http.client
import ssl
import threading
import time
import urllib.request
import warnings
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import pytest
from support.frames import END, frame, text
from support.server import dripping

from sse_fast import (
    MalformedStreamError,
    ProviderError,
    TextDelta,
    TransportError,
    TruncatedStreamError,
    acollect,
    aiter_chat,
    aiter_sse,
    collect,
    iter_chat,
    iter_sse,
)

TOLD = {"x-request-id": "req_1", "retry-after": "7", "x-should-retry": "false"}
FAILURES = [
    {"parts": b"busy", "status": 503},
    {"parts": text("p") + frame({"error": {"code": 503, "message": "busy"}})},
]


def told(error):
    return error.message, error.request_id, error.retry_after, error.retryable


@pytest.mark.parametrize("failure", FAILURES, ids=["status", "mid-stream"])
def test_an_error_has_what_the_headers_say(server, get, failure):
    if hasattr(get, "is_sdk") and "status" in failure:
        pytest.skip("the SDK raises before there is a response")
    with pytest.raises(ProviderError) as caught:
        collect(iter_chat(get(server.reply(**failure, extra_headers=TOLD).url)))
    assert told(caught.value) == ("busy", "req_1", 7, False)


@pytest.mark.parametrize("failure", FAILURES, ids=["status", "mid-stream"])
async def test_an_async_error_has_what_the_headers_say(server, async_client, failure):
    if async_client.is_sdk and "status" in failure:
        pytest.skip("the SDK raises before there is a response")
    async with async_client() as get:
        with pytest.raises(ProviderError) as caught:
            await acollect(aiter_chat(await get(server.reply(**failure, extra_headers=TOLD).url)))
    assert told(caught.value) == ("busy", "req_1", 7, False)


def test_empty_gzip_blocks_do_not_stretch_the_drain(server, get):
    reply = server.reply(dripping(b"", after=[text("p") + END]), gzip=True)
    assert collect(iter_chat(get(reply.url))).text == "p"
    assert reply.client_left()


def close_during_a_read(events):
    with ThreadPoolExecutor(1) as pool:
        assert next(events).data == "p"
        reading = pool.submit(list, events)
        while not reading.running():
            time.sleep(0.001)
        time.sleep(0.05)
        events.close()
        with pytest.raises(TruncatedStreamError, match="closed while"):
            reading.result(10)


@pytest.mark.parametrize("chunked", [False, True])
def test_a_close_from_another_thread_ends_a_stalled_read(server, get, chunked):
    reply = server.reply(b"data: p\n\n", chunked=chunked, ending="hang")
    close_during_a_read(iter_sse(get(reply.url)))
    assert reply.client_left()


@pytest.mark.parametrize("name", ["httpx", "urllib"])
def test_a_close_from_another_thread_over_tls(server, name):
    authority = pytest.importorskip("trustme").CA()
    serving, trusting = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    authority.issue_cert("127.0.0.1").configure_cert(serving)
    authority.configure_trust(trusting)
    reply = server.reply(b"data: p\n\n", ending="hang")
    server.tls, url = serving, reply.url.replace("http", "https")
    if name == "httpx":
        opened = pytest.importorskip("httpx").stream("GET", url, verify=trusting, timeout=60)
    else:
        opened = urllib.request.urlopen(url, context=trusting)
    with opened as response:
        close_during_a_read(iter_sse(response))
        assert reply.client_left()


@pytest.mark.parametrize("chunked", [False, True])
async def test_a_close_from_another_task_ends_a_stalled_read(server, async_client, chunked):
    reply = server.reply(b"data: p\n\n", chunked=chunked, ending="hang")
    async with async_client() as get:
        events = aiter_sse(await get(reply.url))
        await anext(events)
        reading = asyncio.ensure_future(anext(events))
        await asyncio.sleep(0.01)
        await events.aclose()
        with pytest.raises(TruncatedStreamError, match="closed while"):
            await reading
        assert await reply.aclient_left()


@pytest.mark.parametrize("ending", ["end", "hang"])
@pytest.mark.parametrize("name", ["httpx", "httpx2"])
async def test_no_cancellation_of_the_drain_loses_a_connection(server, name, ending, monkeypatch):
    monkeypatch.setattr("sse_fast._sources.http.DRAIN_SECONDS", 0 if ending == "hang" else 10)
    httpx = pytest.importorskip(name)
    url = server.reply(text("p") + END, ending=ending).url
    async with httpx.AsyncClient(limits=httpx.Limits(max_connections=1), timeout=httpx.Timeout(60, pool=1)) as client:
        for turns in count():  # The cancellation lands on each turn of the event loop that the drain takes.
            events = aiter_chat(await client.send(client.build_request("GET", url), stream=True))
            assert await anext(events) == TextDelta("p") and await anext(events)
            draining = asyncio.ensure_future(anext(events, None))
            for _ in range(turns + 1):
                await asyncio.sleep(0)
            if not draining.cancel():
                break
            await asyncio.wait([draining])
            assert draining.cancelled()
        assert draining.result() is None


def test_a_urllib_body_that_is_short_of_its_length(server):
    def events(length):
        reply = server.reply(b"data: p\n\n", chunked=False, extra_headers={"content-length": length})
        return iter_sse(urllib.request.urlopen(reply.url))

    assert [event.data for event in events(9)] == ["p"]
    short = events(20)
    assert next(short).data == "p"
    with pytest.raises(TruncatedStreamError, match="11 bytes short"):
        next(short)


def test_urllib_does_not_undo_gzip(server):
    with pytest.raises(MalformedStreamError, match="gzip"):
        list(iter_sse(urllib.request.urlopen(server.reply(b"data: p\n\n", gzip=True).url)))


def test_an_http_client_connection_is_used_again_with_its_own_timeout(server, monkeypatch):
    monkeypatch.setattr("sse_fast._sources.http.DRAIN_SECONDS", 10)
    server.reply([text("p"), END])
    connection = http.client.HTTPConnection(*server.socket.getsockname(), timeout=77)
    for _ in range(2):
        connection.request("GET", "/0")
        assert collect(iter_chat(connection.getresponse(), idle_timeout=60)).text == "p"
    assert (len(server.connections), connection.sock.gettimeout()) == (1, 77)
    connection.close()


async def test_an_aiohttp_body_that_was_read_and_released(server):
    async with pytest.importorskip("aiohttp").ClientSession() as session:
        async with session.get(server.reply(text("p") + END).url) as response:
            await response.read()
        assert (await acollect(aiter_chat(response))).text == "p"


async def test_an_aiohttp_body_that_was_partly_read_before_a_break(server):
    seen = threading.Event()
    async with pytest.importorskip("aiohttp").ClientSession() as session:
        response = await session.get(server.reply([text("p") + text("q"), seen], ending="cut").url)
        await response.content.readexactly(len(text("p")))
        seen.set()
        while response.content.exception() is None:
            await asyncio.sleep(0.001)
        for unread in ("q", ""):
            with pytest.raises(TransportError) as caught:
                await acollect(aiter_chat(response))
            assert caught.value.partial.text == unread


@pytest.mark.parametrize("rest", [b"", END, b"data: {broken\n\n"], ids=["break", "done", "fault"])
@pytest.mark.parametrize("name", ["httpx", "httpx2"])
def test_an_early_exit_on_trio_leaves_no_generator_open(server, name, rest):
    trio, httpx = pytest.importorskip("trio"), pytest.importorskip(name)
    reply = server.reply(text("p") + rest, ending="hang")

    async def read():
        async with (
            httpx.AsyncClient() as client,
            client.stream("GET", reply.url) as response,
            aiter_chat(response) as events,
        ):
            assert await anext(events) == TextDelta("p")
            if rest == END:
                await acollect(events)
            elif rest:
                with pytest.raises(MalformedStreamError):
                    await anext(events)

    async def main():
        await read()
        gc.collect(1)

    gc.collect(1)
    with warnings.catch_warnings(record=True) as abandoned:
        warnings.simplefilter("always")
        trio.run(main)
    assert [str(warning.message) for warning in abandoned if "generator" in str(warning.message)] == []
    assert reply.client_left()
