"""`follow` and `afollow`, with each real client."""

import asyncio
import logging
import socket
import ssl
import urllib.request
from contextlib import AsyncExitStack, aclosing, asynccontextmanager
from functools import partial

import pytest
from support.asgi import serving

from sse_fast import MalformedStreamError, ProviderError, TruncatedStreamError, afollow, follow

NO_MORE = {"parts": b"", "status": 204, "chunked": False, "content_type": None}
SYNC = ["httpx", "httpx2", "requests", "urllib3", "urllib"]
ASYNC = ["async httpx", "async httpx2", "async aiohttp"]


@asynccontextmanager
async def connector(name, url, **options):
    module = pytest.importorskip(name.split()[-1])
    async with AsyncExitStack() as stack:
        if name == "urllib":
            yield lambda headers: urllib.request.urlopen(urllib.request.Request(url, headers=headers), **options)
        elif name == "urllib3":
            pool = stack.enter_context(module.PoolManager(retries=False))
            yield lambda headers: pool.request("GET", url, headers=headers, preload_content=False)
        elif name == "requests":
            session = stack.enter_context(module.Session())
            yield lambda headers: session.get(url, headers=headers, stream=True)
        elif name == "async aiohttp":
            session = await stack.enter_async_context(module.ClientSession(**options))
            yield lambda headers: session.get(url, headers=headers)
        else:
            client = module.AsyncClient() if name in ASYNC else module.Client()
            await stack.enter_async_context(client) if name in ASYNC else stack.enter_context(client)
            yield lambda headers: client.stream("GET", url, headers=headers)


async def followed(name, url, **options):
    """The data of each event."""
    async with connector(name, url) as connect:
        if name in ASYNC:
            return [event.data async for event in afollow(connect, **options)]
        return await asyncio.to_thread(lambda: [event.data for event in follow(connect, **options)])


every_client = pytest.mark.parametrize("name", SYNC + ASYNC)


@pytest.fixture
def waits(monkeypatch):
    """The waits of `follow`, which take no time."""
    asked = []
    monkeypatch.setattr("sse_fast._sources.reconnecting.sleep", asked.append)
    return asked


def reconnects(caplog):
    """The reason that was logged for each."""
    return [record.message.split(": ")[1] for record in caplog.records if record.name == "sse_fast.follow"]


def connect_to(reply):
    return lambda headers: urllib.request.urlopen(urllib.request.Request(reply.url, headers=headers))


@every_client
async def test_a_feed_with_every_kind_of_outage(name, caplog):
    EventSourceResponse = pytest.importorskip("sse_starlette").EventSourceResponse
    from starlette.responses import Response

    plan = iter(["end", 503, "crash", "stall", 429, "end", 204])
    resumed_from = []

    async def events(last, ending):
        for number in (last + 1, last + 2):
            yield {"id": f"é{number}", "data": str(number), "retry": 1}
        if ending == "crash":
            await asyncio.sleep(0.02)
            raise RuntimeError
        if ending == "stall":
            await asyncio.Event().wait()

    async def app(scope, receive, send):
        if scope["type"] == "http":
            resumed_from.append(int(dict(scope["headers"]).get(b"last-event-id", b"0").decode().removeprefix("é")))
            step = next(plan)
            if isinstance(step, int):
                await Response(status_code=step)(scope, receive, send)
            else:
                await EventSourceResponse(events(resumed_from[-1], step), ping=0.05)(scope, receive, send)

    caplog.set_level(logging.INFO, "sse_fast.follow")
    async with serving(app) as url:
        data = await followed(name, url, first_event_timeout=30, idle_timeout=0.15, max_delay=0)
    for task in asyncio.all_tasks() - {asyncio.current_task()}:
        if "shutdown" in task.get_coro().__name__:  # sse-starlette watches for one as long as the loop runs.
            task.cancel()
    assert data == list("12345678") and resumed_from == [0, 2, 2, 4, 6, 6, 8]
    ended, busy = "the server ended the response", "ProviderError "
    assert reconnects(caplog) == [ended, busy + "503", "TransportError", "StreamTimeoutError", busy + "429", ended]


@every_client
async def test_a_server_that_is_down_or_hangs_up_is_tried_again(name, caplog):
    async def hang_up(reader, writer):
        await reader.readuntil(b"\r\n\r\n")
        writer.close()

    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        with pytest.raises(Exception, match=r"(?i)refused|connect"):
            await followed(name, url, max_attempts=3, delay=0, max_delay=0)
        assert len(reconnects(caplog)) == 2
    async with await asyncio.start_server(hang_up, "127.0.0.1") as rude:
        url = f"http://127.0.0.1:{rude.sockets[0].getsockname()[1]}"
        with pytest.raises(Exception, match=r"(?i)disconnected|closed"):
            await followed(name, url, max_attempts=2, delay=0, max_delay=0)
        assert len(reconnects(caplog)) == 3


@every_client
async def test_what_cannot_pass_is_raised_at_once(server, name, caplog):
    with pytest.raises(ProviderError, match=r"gone \(404\)"):
        await followed(name, server.reply(b"gone", status=404).url, max_attempts=2)
    with pytest.raises(MalformedStreamError, match="text/html"):
        await followed(name, server.reply(b"<html>", content_type="text/html").url, max_attempts=2)
    server.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    pytest.importorskip("trustme").CA().issue_cert("127.0.0.1").configure_cert(server.tls)
    with pytest.raises(Exception, match=r"(?i)certificate"):
        await followed(name, server.reply(b"").url.replace("http", "https"), max_attempts=2)
    assert reconnects(caplog) == []


def test_a_bug_in_connect_is_raised_even_while_an_outage_is_handled():
    try:
        raise ConnectionError
    except ConnectionError:
        with pytest.raises(KeyError):
            next(follow(lambda headers: headers["missing"], max_attempts=2, delay=60))


async def test_a_client_that_raises_for_a_status(server):
    reply = server.replies_in_turn(
        {"parts": b"", "status": 503}, {"parts": b"data: p\n\n"}, {"parts": b"", "status": 404}
    )
    async with connector("async aiohttp", reply.url, raise_for_status=True) as connect:
        events = afollow(connect, delay=0, max_delay=0)
        assert (await anext(events)).data == "p"
        with pytest.raises(pytest.importorskip("aiohttp").ClientResponseError, match="404"):
            await anext(events)


def test_an_event_that_was_cut_is_asked_for_again(server, waits):
    reply = server.replies_in_turn(
        {"parts": b"id: 1\ndata: p\n\nid: 2\ndata: cut\n"},
        {"parts": b"data: q\n\nid: 3\n\n"},
        {"parts": b"id\ndata: r\n\n"},
        NO_MORE,
    )
    events = [(event.id, event.data) for event in follow(connect_to(reply), last_event_id="0")]
    assert events == [("1", "p"), ("1", "q"), ("", "r")]
    assert [headers["last-event-id"] for headers in reply.headers] == ["0", "1", "3", None]


def test_the_waits(server, waits):
    busy = {"parts": b"", "status": 503}
    reply = server.replies_in_turn(
        *[busy] * 4,
        {**busy, "extra_headers": {"retry-after": "100"}},
        {"parts": b"retry: 500\ndata: p\n\n"},
        *[busy] * 2,
        {"parts": b"retry: 9000\n\n"},
        {"parts": b"retry: " + b"9" * 400 + b"\n\n"},
        NO_MORE,
    )
    assert len(list(follow(connect_to(reply), max_delay=5, max_attempts=6))) == 1
    shares = [wait / least for wait, least in zip(waits, [1, 2, 4, 5, 100, 0.5, 0.5, 1, 9, 86400], strict=True)]
    assert all(1 <= share <= 1.25 for share in shares) and len(set(shares)) > 1


def test_empty_responses_are_attempts_and_slow_down_even_with_a_retry_of_0(server, waits):
    reply = server.reply(b"retry: 0\n\n")
    with pytest.raises(TruncatedStreamError, match="ended the response"):
        list(follow(connect_to(reply), max_attempts=4))
    assert len(reply.requests) == 4 and 0 < waits[0] < waits[1] < waits[2]


async def test_leaving_closes_the_connection(server):
    reply = server.reply(b"data: p\n\n", ending="hang")
    for _ in follow(connect_to(reply)):
        break
    assert reply.client_left()
    reply = server.reply(b"data: p\n\n", ending="hang")
    async with connector("async httpx", reply.url) as connect:
        async with aclosing(afollow(connect)) as events:
            await anext(events)
        assert await reply.aclient_left()


def test_on_trio(server):
    reply = server.replies_in_turn({"parts": b"data: p\n\n"}, {"parts": b"data: q\n\n"}, NO_MORE)
    assert pytest.importorskip("trio").run(partial(followed, "async httpx", reply.url, delay=0)) == ["p", "q"]


@pytest.mark.parametrize("wrong", [{"max_attempts": 0}, {"delay": -1}, {"idle_timeout": 0}], ids=str)
def test_a_wrong_option_is_refused_before_any_request(wrong):
    with pytest.raises(ValueError, match=next(iter(wrong))):
        next(follow(pytest.fail, **wrong))
