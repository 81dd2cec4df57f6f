"""`first_event_timeout` and `idle_timeout`."""

import asyncio
import socket
import threading
import time
import urllib.request
from contextlib import suppress

import pytest
from support.frames import END, frame, text
from support.server import PATIENCE, dripping

from sse_fast import (
    ProviderError,
    StreamTimeoutError,
    TextDelta,
    TransportError,
    acollect,
    aiter_chat,
    aiter_sse,
    collect,
    iter_chat,
    iter_sse,
)

SOON = 0.04
STALLS = {
    "silence": lambda after: {"parts": after, "ending": "hang"},
    "silence, unchunked": lambda after: {"parts": after, "ending": "hang", "chunked": False},
    "keep-alives": lambda after: {"parts": dripping(b": hb\n\n" + frame({"choices": []}), after=after)},
    "empty gzip blocks": lambda after: {"parts": dripping(b"", after=[b"\n", *after]), "gzip": True},
}
stalls = pytest.mark.parametrize("stall", STALLS.values(), ids=STALLS)


@stalls
def test_a_stall_ends_and_closes_the_response(server, get, stall):
    reply = server.reply(**stall([]))
    with pytest.raises(StreamTimeoutError, match=r"first_event_timeout=0\.04 "):
        next(iter_chat(get(reply.url), first_event_timeout=SOON, idle_timeout=60))
    assert reply.client_left()
    reply = server.reply(**stall([text("p")]))
    with pytest.raises(StreamTimeoutError, match="idle_timeout") as caught:
        collect(iter_chat(get(reply.url), first_event_timeout=60, idle_timeout=SOON))
    assert caught.value.partial.text == "p" and reply.client_left()


@stalls
async def test_an_async_stall_ends_and_closes_the_response(server, async_client, stall):
    async with async_client() as get:
        reply = server.reply(**stall([]))
        with pytest.raises(StreamTimeoutError, match="first_event_timeout"):
            await anext(aiter_chat(await get(reply.url), first_event_timeout=SOON, idle_timeout=60))
        assert await reply.aclient_left()
        reply = server.reply(**stall([text("p")]))
        with pytest.raises(StreamTimeoutError, match="idle_timeout") as caught:
            await acollect(aiter_chat(await get(reply.url), first_event_timeout=60, idle_timeout=SOON))
        assert caught.value.partial.text == "p" and await reply.aclient_left()
    assert asyncio.current_task().cancelling() == 0


def test_urllib_and_the_idle_timeout_before_the_first_event(server):
    reply = server.reply([], ending="hang")
    with pytest.raises(StreamTimeoutError, match="idle_timeout"):
        next(iter_sse(urllib.request.urlopen(reply.url), idle_timeout=SOON))
    assert reply.client_left()


def test_the_connection_is_used_again_without_the_deadline(server, get, monkeypatch):
    monkeypatch.setattr("sse_fast._sources.http.DRAIN_SECONDS", 10)
    assert collect(iter_chat(get(server.reply(text("p") + END).url), idle_timeout=60)).text == "p"
    monkeypatch.setattr("sse_fast._sources.deadlines.monotonic", lambda: time.monotonic() + 100)
    assert collect(iter_chat(get(server.reply([text("q"), END]).url))).text == "q"
    assert len(server.connections) == 1


@pytest.mark.parametrize("name", ["httpx", "requests"])
def test_the_clients_own_shorter_timeout_still_holds(server, name):
    module, url = pytest.importorskip(name), server.reply([], ending="hang").url
    opened = module.stream("GET", url, timeout=0.3) if name == "httpx" else module.get(url, stream=True, timeout=0.3)
    with opened as response, pytest.raises(TransportError, match="ReadTimeout"):
        next(iter_sse(response, idle_timeout=float("inf")))


async def test_an_error_status_whose_body_stalls(server):
    httpx, url = pytest.importorskip("httpx"), server.reply(b"busy", status=503, ending="hang").url
    with httpx.stream("GET", url) as response, pytest.raises(ProviderError, match="503"):
        next(iter_chat(response, idle_timeout=SOON))
    async with httpx.AsyncClient() as client, client.stream("GET", url) as response:
        with pytest.raises(ProviderError, match="503"):
            await anext(aiter_chat(response, idle_timeout=SOON))


@pytest.fixture
def clock(monkeypatch):
    now = [1.0]
    monkeypatch.setattr("sse_fast._sources.deadlines.monotonic", lambda: now[0])
    return now


def test_only_the_wait_for_each_event_counts(clock):
    def source():
        for seconds, chunk in [(4, b":\n"), (4, text("p")), (1, b":\n"), (0.5, text("q")), (1, b":\n"), (1, b":\n")]:
            clock[0] += seconds
            yield chunk
        yield END

    events = iter_chat(source(), first_event_timeout=9, idle_timeout=2)
    for expected in "pq":
        clock[0] += 100
        assert next(events) == TextDelta(expected)
    with pytest.raises(StreamTimeoutError, match="idle_timeout=2 "):
        next(events)


async def test_a_slow_caller_is_not_timed_out_and_one_timer_serves_many_events(monkeypatch):
    async def source():
        for _ in range(200):
            future = loop.create_future()
            loop.call_soon(future.set_result, text("p"))
            yield await future
        yield END

    loop = asyncio.get_running_loop()
    events = aiter_chat(source(), idle_timeout=SOON)
    await anext(events)
    await asyncio.sleep(2 * SOON)
    assert await anext(events) == TextDelta("p")
    await events.aclose()

    timers, call_later = [], loop.call_later
    monkeypatch.setattr(loop, "call_later", lambda *details: timers.append(call_later(*details)) or timers[-1])
    assert len((await acollect(aiter_chat(source(), idle_timeout=60))).text) == 200
    assert [timer.cancelled() for timer in timers] == [True]


async def test_any_async_source_is_timed_out_in_silence():
    async def swallowing():
        with suppress(asyncio.CancelledError):
            await asyncio.Event().wait()
        return
        yield

    for source in (asyncio.StreamReader(), swallowing()):
        with pytest.raises(StreamTimeoutError):
            await anext(aiter_sse(source, first_event_timeout=SOON))
    assert asyncio.current_task().cancelling() == 0


async def test_a_cancellation_that_comes_with_the_deadline_is_not_lost():
    async def source():
        try:
            yield await asyncio.Event().wait()
        finally:
            reader.cancel()
            await asyncio.sleep(0)

    reader = asyncio.create_task(acollect(aiter_chat(source(), idle_timeout=SOON)))
    await asyncio.wait([reader])
    assert reader.cancelled()


def test_on_trio(server):
    trio, httpx = pytest.importorskip("trio"), pytest.importorskip("httpx")
    reply = server.reply([text("p")], ending="hang")

    async def read():
        async with httpx.AsyncClient() as client, client.stream("GET", reply.url) as response:
            with pytest.raises(StreamTimeoutError) as caught:
                await acollect(aiter_chat(response, first_event_timeout=60, idle_timeout=SOON))
            assert caught.value.partial.text == "p" and reply.client_left()

    trio.run(read)


def serve_http2(listener, go_on):
    """Answers two requests on one connection. The first stalls for good, and the second until `go_on`."""
    from h2 import config, connection, events

    protocol, streams = connection.H2Connection(config.H2Configuration(client_side=False)), []
    protocol.initiate_connection()
    with listener.accept()[0] as peer:
        while len(streams) < 2:
            for event in protocol.receive_data(peer.recv(65536)):
                if isinstance(event, events.RequestReceived):
                    streams.append(event.stream_id)
                    protocol.send_headers(event.stream_id, [(":status", "200")])
            peer.sendall(protocol.data_to_send())
        go_on.wait(PATIENCE)
        protocol.send_data(streams[1], text("p") + END, end_stream=True)
        peer.sendall(protocol.data_to_send())
        while peer.recv(65536):
            pass


def test_on_http2_the_other_streams_go_on():
    httpx, _ = pytest.importorskip("httpx"), pytest.importorskip("h2")
    go_on = threading.Event()
    with socket.create_server(("127.0.0.1", 0)) as listener, httpx.Client(http1=False, http2=True) as client:
        threading.Thread(target=serve_http2, args=(listener, go_on), daemon=True).start()
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        with client.stream("GET", url) as stalled, client.stream("GET", url) as healthy:
            with pytest.raises(StreamTimeoutError):
                next(iter_chat(stalled, idle_timeout=SOON))
            go_on.set()
            assert stalled.is_closed and collect(iter_chat(healthy, idle_timeout=60)).text == "p"


@pytest.mark.parametrize("seconds", [0, -1, float("nan")])
def test_a_timeout_must_be_positive(seconds):
    with pytest.raises(ValueError, match="idle_timeout"):
        iter_sse([], idle_timeout=seconds)
    with pytest.raises(ValueError, match="first_event_timeout"):
        aiter_chat([], first_event_timeout=seconds)
