"""Async sources, with each real client against a loopback server."""

import asyncio
import threading

import pytest
from support.frames import END, text
from support.server import dripping

from sse_fast import (
    Done,
    MalformedStreamError,
    ProviderError,
    TextDelta,
    TransportError,
    acollect,
    aiter_chat,
    aiter_sse,
    iter_chat,
)


@pytest.mark.parametrize("gzip", [False, True])
@pytest.mark.parametrize("chunked", [False, True])
async def test_each_event_comes_as_it_is_sent(server, async_client, chunked, gzip):
    seen = threading.Event()
    async with async_client() as get:
        events = aiter_chat(await get(server.reply([text("p"), seen, text("q") + END], chunked=chunked, gzip=gzip).url))
        assert await asyncio.wait_for(anext(events), 10) == TextDelta("p")
        seen.set()
        assert (await acollect(events)).text == "q"


@pytest.mark.parametrize("stop_at_done", [False, True])
async def test_the_connection_is_used_again(server, async_client, stop_at_done, monkeypatch):
    monkeypatch.setattr("sse_fast._sources.http.DRAIN_SECONDS", 10)
    async with async_client() as get:
        for _ in range(3):
            done = threading.Event()
            async with aiter_chat(await get(server.reply([text("p") + END, done, b": bye\n\n"]).url)) as events:
                async for event in events:
                    if isinstance(event, Done):
                        done.set()
                        if stop_at_done:
                            break
    assert len(server.connections) == 1


@pytest.mark.parametrize("after", [lambda: (), lambda: dripping(b": hb\n\n")], ids=["silent", "keep-alives"])
async def test_done_does_not_wait_for_the_server(server, async_client, after):
    reply = server.reply(lambda _: (part for parts in ([text("p") + END], after()) for part in parts), ending="hang")
    async with async_client() as get:
        assert (await acollect(aiter_chat(await get(reply.url)))).text == "p"
        assert await reply.aclient_left()


@pytest.mark.parametrize("ending", ["reset", "cut"])
async def test_a_broken_connection(server, async_client, ending):
    seen = threading.Event()
    async with async_client() as get:
        events = aiter_chat(await get(server.reply([text("p"), seen], ending=ending).url))
        assert await anext(events) == TextDelta("p")
        seen.set()
        with pytest.raises(TransportError) as caught:
            await anext(events)
    assert caught.value.__cause__ is not None


async def test_a_slow_reader_gets_what_came_before_a_break(server, async_client):
    async with async_client() as get:
        response = await get(server.reply([text("p"), text("q")], ending="cut").url)
        await asyncio.sleep(0.1)
        with pytest.raises(TransportError) as caught:
            await acollect(aiter_chat(response))
    assert caught.value.partial.text == "pq"


async def test_statuses_and_content_types(server, async_client):
    async with async_client() as get:
        with pytest.raises(MalformedStreamError, match="text/html"):
            await anext(aiter_sse(await get(server.reply(b"<html>", content_type="text/html").url)))
        if not async_client.is_sdk:
            with pytest.raises(ProviderError, match=r"slow down \(429\)"):
                await anext(aiter_chat(await get(server.reply(b"slow down", status=429).url)))


@pytest.mark.parametrize("how", ["break", "aclose", "unread", "fault", "cancel"])
async def test_leaving_closes_the_response(server, async_client, how):
    reply = server.reply(text("p") + b"data: {broken\n\n" * (how == "fault"), ending="hang")
    async with async_client() as get:
        response = await get(reply.url)
        events = aiter_chat(response)
        if how != "unread":
            await anext(events)
        if how == "break":
            del events
        elif how == "fault":
            with pytest.raises(MalformedStreamError):
                await anext(events)
        elif how == "cancel":
            task = asyncio.create_task(acollect(events))
            await asyncio.sleep(0.01)
            task.cancel()
            with pytest.raises(asyncio.CancelledError):
                await task
            with pytest.raises(TransportError, match="interrupted"):
                await anext(events)
        else:
            await events.aclose()
            assert [event async for event in events] == []
        assert await reply.aclient_left()


async def test_responses_that_were_read_already(server):
    url = server.reply(text("p") + END).url
    async with pytest.importorskip("httpx").AsyncClient() as http:
        assert (await acollect(aiter_chat(await http.get(url)))).text == "p"
    async with pytest.importorskip("aiohttp").ClientSession() as session:
        response = await session.get(url)
        await response.read()
        assert (await acollect(aiter_chat(response))).text == "p"


async def test_the_wrong_kind_of_iterator_says_which_to_use(server):
    httpx = pytest.importorskip("httpx")
    url = server.reply(END).url
    async with httpx.AsyncClient() as http, http.stream("GET", url) as response:
        with pytest.raises(TypeError, match="aiter_chat"):
            iter_chat(response)
    with httpx.stream("GET", url) as response, pytest.raises(TypeError, match="use iter_sse or iter_chat"):
        aiter_chat(response)


async def test_a_stream_reader_with_a_long_line():
    reader = asyncio.StreamReader()
    reader.feed_data(text("x" * 200_000) + END)
    assert len((await acollect(aiter_chat(reader))).text) == 200_000


async def test_iterables_are_pulled_only_when_asked_and_then_closed():
    log = []

    async def source():
        try:
            for chunk in (text("p") * 2, END, text("never")):
                log.append("read")
                await asyncio.sleep(0)
                yield chunk
        finally:
            log.append("closed")

    events = aiter_chat(source())
    assert await anext(events) == await asyncio.ensure_future(anext(events)) and log == ["read"]
    assert len([event async for event in events]) == 1 and log == ["read", "read", "closed"]
    assert (await acollect(aiter_chat([text("p"), END]))).text == "p"


async def test_a_source_whose_anext_gives_a_future():
    class Source:
        def __aiter__(self):
            return self

        def __anext__(self):
            return asyncio.get_running_loop().run_in_executor(None, lambda: text("p") + END)

    assert (await acollect(aiter_chat(Source()))).text == "p"


async def test_two_readers_at_once():
    events = aiter_sse(reader := asyncio.StreamReader())
    first = asyncio.ensure_future(anext(events))
    await asyncio.sleep(0)
    with pytest.raises(RuntimeError, match="already being read"):
        await anext(events)
    reader.feed_data(b"data: p\n\n")
    assert (await first).data == "p"
    await events.aclose()


async def test_a_transport_error_does_not_show_the_requests_headers(server):
    async def source(session):
        await session.get(server.reply(b"", status=500).url, headers={"x-api-key": "secret"}, raise_for_status=True)
        yield b""

    async with pytest.importorskip("aiohttp").ClientSession() as session:
        with pytest.raises(TransportError, match="ClientResponseError: 500") as caught:
            await anext(aiter_chat(source(session)))
    assert "secret" not in str(caught.value)
