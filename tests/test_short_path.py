"""The short path from the socket, against the stock clients."""

import asyncio
import contextvars
import copy
import gc
import gzip
import pickle
import socket
import ssl
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import aclosing, nullcontext
from functools import partial

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import raw_server as raw
from support.decoding import cut
from support.frames import DONE, text
from support.raw_server import HEAD, LAST, RawServer, chunked, client_context, server_context
from support.sdks import installed
from support.server import PATIENCE

import sse_fast

httpx = pytest.importorskip("httpx")
httpx2 = pytest.importorskip("httpx2")
h11 = pytest.importorskip("h11")
anyio = pytest.importorskip("anyio")

WORDS = [b"word %d\n" % number for number in range(4)]
START = [HEAD, *chunked(*WORDS)]
CLIENTS = pytest.mark.parametrize("http", [httpx, httpx2], ids=lambda http: http.__name__)
MANNERS = pytest.mark.parametrize("manner", ["sync", "asyncio", "uvloop"])
SOME_OF_EACH = pytest.mark.parametrize(
    ("http", "manner"), [(httpx, "sync"), (httpx, "asyncio"), (httpx2, "sync"), (httpx2, "asyncio"), (httpx2, "uvloop")]
)
LOOPS = pytest.mark.parametrize("manner", ["asyncio", "uvloop"])
TLS = pytest.mark.parametrize("tls", [True, False], ids=["tls", "plain"])


class AnotherLoop(asyncio.SelectorEventLoop):
    """The short path takes none of its liberties with a loop that it does not know."""


def run(manner, coroutine_function):
    if manner == "trio":
        return pytest.importorskip("trio").run(coroutine_function)
    factory = pytest.importorskip("uvloop").new_event_loop if manner == "uvloop" else None
    logged = []
    with asyncio.Runner(loop_factory=AnotherLoop if manner == "another loop" else factory) as runner:
        runner.get_loop().set_exception_handler(lambda loop, context: logged.append(context))
        result = runner.run(asyncio.wait_for(coroutine_function(), PATIENCE))
    assert logged == []
    return result


def serving(script, tls=True, **options):
    return RawServer(script, server_context() if tls else None, **options)


def connect(http, manner, timeout=PATIENCE, **options):
    options = {"verify": client_context(), **options}
    transport = (http.HTTPTransport if manner == "sync" else http.AsyncHTTPTransport)(**options)
    timeouts = http.Timeout(PATIENCE, read=timeout)
    return (http.Client if manner == "sync" else http.AsyncClient)(transport=transport, timeout=timeouts)


async def stream_whole(client, url):
    async with client.stream("GET", url) as response:
        return await read_parts(response)


async def read_parts(response):
    return b"".join([part async for part in response.aiter_bytes()])


def describe(error):
    """Without OpenSSL's line numbers, and with the cause."""
    return error and (type(error), str(error).partition(" (_ssl.c")[0], describe(error.__cause__))


def fetch(server, http, manner, method="bytes", content=None, **options):
    """All that can be seen of one streamed request, and the answer to the next."""
    parts, traced, seen = [], [], {}

    def trace(name, details):
        traced.append(name)

    async def trace_async(name, details):
        traced.append(name)

    def with_client(client):
        with client:
            try:
                with client.stream("POST", server.url, content=content, extensions={"trace": trace}) as seen[
                    "response"
                ]:
                    parts.extend(getattr(seen["response"], f"iter_{method}")())
            except Exception as error:
                seen["error"] = error
            return "response" in seen and client.get(server.url + "/ok", timeout=PATIENCE).text

    async def with_async_client():
        async with connect(http, manner, **options) as client:
            try:
                opening = client.stream("POST", server.url, content=content, extensions={"trace": trace_async})
                async with opening as seen["response"]:
                    async for part in getattr(seen["response"], f"aiter_{method}")():
                        parts.append(part)
            except Exception as error:
                seen["error"] = error
            return "response" in seen and (await client.get(server.url + "/ok", timeout=PATIENCE)).text

    before = len(server.connections)
    after = with_client(connect(http, manner, **options)) if manner == "sync" else run(manner, with_async_client)
    response = seen.get("response")
    return {
        "body": b"".join(parts),
        "error": describe(seen.get("error")),
        "response": response and (type(response), response.num_bytes_downloaded, response.is_closed),
        "traced": traced,
        "next": after,
        "connections": len(server.connections) - before,
    }


def same_as_stock(server, http, manner, **options):
    stock = fetch(server, http, manner, **options)
    with installed(http.__name__):
        assert fetch(server, http, manner, **options) == stock
    return stock


@pytest.fixture
def parsed_by_h11(monkeypatch):
    """The bytes that h11 is given."""
    given, receive = bytearray(), h11.Connection.receive_data
    monkeypatch.setattr(h11.Connection, "receive_data", lambda self, data: (given.extend(data), receive(self, data)))
    return given


PACKED = gzip.compress(b"".join(WORDS))
WHOLE = {
    "chunks": [*START, LAST],
    "one write": [b"".join([*START, LAST])],
    "cut chunks": [*START[:2], b"7\r\nwor", b"d 1\n\r", b"\n7", b"\r\nword 2\n\r\n" + START[4] + b"0\r\n", b"\r\n"],
    "extensions": [*START[:2], b"7;a=b\r\nword 1\n\r\n", b"7;a b \x01\r\nword 2\n\r\n", b"07 \t\r\nword 3\n\r\n", LAST],
    "trailers": [*START, b"0\r\nx-sum: 1\r\n folded\r\n\r\n"],
    "gzip": [HEAD[:-2] + b"content-encoding: gzip\r\n\r\n", *chunked(PACKED[:9], PACKED[9:20], PACKED[20:]), LAST],
    "a length": [b"HTTP/1.1 200 OK\r\ncontent-length: 28\r\n\r\n", *WORDS],
    "until closed": [b"HTTP/1.1 200 OK\r\n\r\n", *WORDS, raw.hang_up],
}
BROKEN = {
    "bad size": ([*START, b"zz\r\nword\r\n"], "RemoteProtocolError"),
    "21 digits": ([*START, b"0" * 20 + b"1\r\nx\r\n", LAST], "RemoteProtocolError"),
    "bad chunk end": ([*START, b"0\r\nno header\r\n\r\n"], "RemoteProtocolError"),
    "cut": ([*START, b"5", raw.hang_up], "RemoteProtocolError"),
    "closed by TLS": ([*START, raw.close_tls], "RemoteProtocolError"),
    "stall": (START, "ReadTimeout"),
}


@pytest.mark.parametrize(("http", "manner"), [(httpx, "sync"), (httpx2, "asyncio"), (httpx, "uvloop")])
@pytest.mark.parametrize("case", WHOLE)
def test_whole_bodies(http, manner, case):
    with serving(WHOLE[case]) as server:
        seen = same_as_stock(server, http, manner)
    assert (seen["body"], seen["error"], seen["next"]) == (b"".join(WORDS), None, "ok")
    assert seen["connections"] == 1 + (case == "until closed")


@SOME_OF_EACH
@pytest.mark.parametrize("case", BROKEN)
def test_broken_bodies(http, manner, case):
    script, error = BROKEN[case]
    if case == "stall":
        script = [b"".join(script)]
    with serving(script, tls=http is httpx2) as server:
        seen = same_as_stock(server, http, manner, timeout=0.1 if case == "stall" else PATIENCE)
    assert (seen["body"], seen["error"][0].__name__, seen["connections"]) == (b"".join(WORDS), error, 2)


@SOME_OF_EACH
@pytest.mark.parametrize("fault", [raw.reset, raw.garble])
def test_faults_below_http(http, manner, fault):
    def attempt():
        with serving([*START, fault], pause=0.003) as server:
            seen = fetch(server, http, manner)
        return seen["error"], seen["traced"], seen["next"]

    stock = attempt()
    with installed(http.__name__):
        assert attempt() == stock and stock[0] is not None


def check_same_parts(reads):
    """Compares the two paths on a socket that gives exactly these reads."""

    def parts():
        waiting, seen = [HEAD + b"1\r\nx\r\n", *reads], []

        class Scripted(socket.socket):
            def recv(self, size):
                return waiting.pop(0) if waiting else b""

        near, far = socket.socketpair()
        stream = pytest.importorskip("httpcore2._backends.sync").SyncStream(Scripted(fileno=near.detach()))
        transport = httpx2.HTTPTransport(verify=ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT))
        transport._pool._network_backend.connect_tcp = lambda **details: stream
        with far, httpx2.Client(transport=transport) as client, client.stream("GET", "http://127.0.0.1") as response:
            try:
                seen.extend(response.iter_bytes())
            except httpx2.RemoteProtocolError as error:
                seen.append(str(error))
        return seen

    stock = parts()
    with installed("httpx2"):
        assert parts() == stock
    return stock


def test_reads_of_one_chunk():
    sizes = [*range(1, 20), *range(250, 260), *range(4090, 4100), 65520]
    reads = [form % (size, b"y" * size) for size in sizes for form in (b"%x\r\n%s\r\n", b"%X\r\n%s\r\n")]
    assert list(map(len, check_same_parts([*reads, LAST])[1::2])) == sizes
    for size_line in (b"\x11a", b"1\x01", b"1G", b"1b", b"19", b"a", b"01a", b"1a\n"):
        check_same_parts([size_line + b"\r\n" + b"y" * 26 + b"\r\n", LAST])


@settings(max_examples=200)
@given(st.data())
def test_generated_framing_gives_the_stock_parts(data):
    sizes = data.draw(st.lists(st.integers(1, 20), max_size=6))
    body = bytearray(b"".join(chunked(*((b"5\r\n0\r\n\r\n" * 3)[:size] for size in sizes))) + LAST)
    for at in data.draw(st.lists(st.integers(0, len(body)), max_size=2)):
        body[at : at + data.draw(st.integers(0, 1))] = data.draw(
            st.sampled_from([b"", b"\r", b"\n", b"0", b"f", b" ", b";x", b';x="', b"0" * 20, b"f" * 17, b"\0", HEAD])
        )
    reads = [part for part in cut(bytes(body), data.draw(st.lists(st.integers(0, len(body)), max_size=5))) if part]

    check_same_parts(reads)


@pytest.mark.parametrize("manner", ["sync", "asyncio", "uvloop", "another loop"])
@pytest.mark.parametrize(
    ("http", "tls", "method"), [(httpx, True, "bytes"), (httpx2, True, "raw"), (httpx2, False, "bytes")]
)
def test_ordinary_chunks_go_past_h11(parsed_by_h11, http, manner, tls, method):
    def once_reading(connection):
        while WORDS[0] not in parsed_by_h11:
            time.sleep(0.001)

    with serving([*START[:2], once_reading, *START[2:], LAST], tls) as server, installed(http.__name__):
        assert fetch(server, http, manner, method)["body"] == b"".join(WORDS)
    assert not any(word in parsed_by_h11 for word in WORDS[1:])


@SOME_OF_EACH
@TLS
@pytest.mark.parametrize("records", [1, 2])
def test_bytes_after_the_body_never_reach_the_next_request(http, manner, tls, records):
    forged = b"HTTP/1.1 200 OK\r\ncontent-length: 6\r\n\r\nforged"

    def send_together(connection):
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_CORK, 1)
        connection.sendall(LAST)
        connection.sendall(forged)
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_CORK, 0)

    if records == 2 and not hasattr(socket, "TCP_CORK"):
        pytest.skip("two TLS records cannot be put in one packet here")
    with serving([*START, LAST + forged if records == 1 else send_together], tls) as server, installed(http.__name__):
        seen = fetch(server, http, manner)
    assert (seen["body"], seen["next"], seen["connections"]) == (b"".join(WORDS), "ok", 2)


@SOME_OF_EACH
def test_large_bodies_both_ways(http, manner):
    large = bytes(range(256)) * 4096
    with serving([HEAD, b"".join(chunked(large, *[large[:999]] * 300, large[:70000])), LAST]) as server:
        assert same_as_stock(server, http, manner, content=large)["body"] == large + large[:999] * 300 + large[:70000]
    assert server.bodies == [large, large]


@CLIENTS
@pytest.mark.parametrize("manner", ["sync", "asyncio"])
class TestConnections:
    @pytest.mark.parametrize("certificate", [{"host": "other.invalid"}, {"issuer": "untrusted"}], ids=str)
    def test_a_bad_certificate(self, http, manner, certificate):
        with RawServer([*START, LAST], server_context(**certificate)) as server:
            kind, message, _ = same_as_stock(server, http, manner)["error"]
        assert kind is http.ConnectError and "CERTIFICATE_VERIFY_FAILED" in message

    def test_a_client_certificate(self, http, manner):
        context = client_context()
        raw.authority("trusted").issue_cert("client").configure_cert(context)
        with RawServer([*START, LAST], server_context(wants_certificate=True)) as server:
            assert same_as_stock(server, http, manner, verify=context)["body"] == b"".join(WORDS)

    def test_truststore(self, http, manner):
        context = pytest.importorskip("truststore").SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        with serving([*START, LAST]) as server:
            assert same_as_stock(server, http, manner, verify=context)["error"][0] is http.ConnectError
            raw.authority("trusted").configure_trust(context)
            assert same_as_stock(server, http, manner, verify=context)["body"] == b"".join(WORDS)

    def test_a_connect_proxy(self, http, manner):
        with serving([*START, LAST]) as server:
            assert same_as_stock(server, http, manner, proxy=f"http://{server.address}")["body"] == b"".join(WORDS)
        assert server.tunnels == 2

    @pytest.mark.skipif(not hasattr(socket, "AF_UNIX"), reason="no Unix sockets")
    def test_a_unix_socket(self, http, manner, tmp_path, monkeypatch):
        monkeypatch.chdir(tmp_path)
        with serving([*START, LAST], path="socket") as server:
            assert same_as_stock(server, http, manner, uds="socket")["body"] == b"".join(WORDS)

    def test_http2(self, http, manner):
        h2 = pytest.importorskip("h2.connection")

        class Http2Server(RawServer):
            def _serve(self, number):
                state = h2.H2Connection(h2.H2Configuration(client_side=False))
                state.initiate_connection()
                with self.connections[number] as connection:
                    while data := connection.recv(65536):
                        for event in state.receive_data(data):
                            if type(event).__name__ == "StreamEnded":
                                state.send_headers(event.stream_id, [(":status", "200")])
                                for word in WORDS:
                                    state.send_data(event.stream_id, word, end_stream=word is WORDS[-1])
                        connection.sendall(state.data_to_send())

        with Http2Server([]) as server:
            seen = same_as_stock(server, http, manner, http1=False, http2=True)
        assert seen["body"] == b"".join(WORDS) and "http2.response_closed.complete" in seen["traced"]


@CLIENTS
def test_trio_takes_the_stock_path(http):
    with serving([*START, LAST]) as server:
        assert same_as_stock(server, http, "trio")["body"] == b"".join(WORDS)


@CLIENTS
@LOOPS
def test_a_connection_that_the_server_closed_while_idle_is_not_used(http, manner):
    idle = threading.Event()

    async def two_requests():
        async with connect(http, manner) as client:
            await stream_whole(client, server.url)
            idle.set()
            assert await asyncio.to_thread(server.left.acquire, timeout=PATIENCE)
            return (await client.get(server.url + "/ok")).text

    with serving([*START, LAST, idle, raw.hang_up]) as server, installed(http.__name__):
        assert run(manner, two_requests) == "ok"


@LOOPS
def test_the_timeout_is_for_each_read_and_not_for_the_readers_own_time(manner):
    async def read():
        async with connect(httpx2, manner, timeout=0.2) as client, client.stream("GET", server.url) as response:
            async for part in response.aiter_bytes():
                if part == b"pause":
                    await asyncio.sleep(0.25)
                    back.set()
            return response.num_bytes_downloaded

    back = threading.Event()
    script = [HEAD, *chunked(*[b"x"] * 24, b"pause"), back, *chunked(b"x"), LAST]
    with serving(script, pause=0.01) as server, installed("httpx2"):
        assert run(manner, read) == 30


def test_the_timeout_is_looked_up_when_reading_begins():
    with serving(START) as server, installed("httpx2"), connect(httpx2, "sync") as client:
        with client.stream("GET", server.url) as response, pytest.raises(httpx2.ReadTimeout):
            response.request.extensions["timeout"]["read"] = 0.05
            list(response.iter_bytes())
        assert response.elapsed.total_seconds() < PATIENCE


@LOOPS
@TLS
def test_a_slow_reader_holds_the_server_back(manner, tls):
    block, held_back, sent = chunked(b"x" * 16000)[0], threading.Event(), 0

    def flood(connection):
        nonlocal sent
        connection.settimeout(0.1)
        try:
            while sent < 200_000_000:
                connection.sendall(block)
                sent += len(block)
        finally:
            held_back.set()

    async def read():
        async with connect(httpx2, manner) as client, client.stream("GET", server.url) as response:
            parts = response.aiter_bytes()
            for _ in WORDS:
                await anext(parts)
            await asyncio.to_thread(held_back.wait, PATIENCE)

    with serving([*START, flood], tls) as server, installed("httpx2"):
        run(manner, read)
    assert 0 < sent < 50_000_000


@CLIENTS
@pytest.mark.parametrize("manner", ["asyncio", "uvloop", "another loop"])
@pytest.mark.parametrize("how", ["task", "scope", "close"])
def test_a_read_that_is_stopped_leaks_nothing(http, manner, how):
    async def attempt():
        async def read():
            with scope:
                async for _ in response.aiter_bytes():
                    if response.num_bytes_downloaded == len(b"".join(WORDS)):
                        waiting.set()

        async with connect(http, manner) as client:
            response = await client.send(client.build_request("GET", server.url), stream=True)
            waiting, scope = asyncio.Event(), anyio.CancelScope()
            task = asyncio.create_task(read())
            await waiting.wait()
            await response.aclose() if how == "close" else task.cancel("why") if how == "task" else scope.cancel()
            await asyncio.wait([task])
            assert await asyncio.to_thread(server.left.acquire, timeout=PATIENCE)
            outcome = task.cancelled() or describe(task.exception())
            return outcome, scope.cancelled_caught, client._transport._pool.connections

    with serving(START) as server:
        stock = run(manner, attempt)
        with installed(http.__name__):
            assert run(manner, attempt) == stock and stock[2] == []


@LOOPS
def test_cancelling_at_any_turn_of_the_loop(manner):
    async def cancel_ever_later():
        async with connect(httpx2, manner) as client:
            for turns in range(12):
                response = await client.send(client.build_request("GET", server.url), stream=True)
                task = asyncio.create_task(read_parts(response))
                for _ in range(turns):
                    await asyncio.sleep(0.0004 * (turns % 2))
                task.cancel()
                await asyncio.wait([task])
                await response.aclose()
                assert task.cancelled() or task.result() == b"".join(WORDS)
                del task, response
                assert (await client.get(server.url + "/ok")).text == "ok"
        gc.collect()
        return [thing for thing in gc.get_objects() if type(thing).__name__ in ("AsyncioReader", "Poller")]

    with serving([*START, LAST], tls=False) as server, installed("httpx2"):
        assert run(manner, cancel_ever_later) == []


@CLIENTS
@LOOPS
def test_a_response_that_is_left_to_the_loop_is_closed_quietly(http, manner):
    kept = []

    async def abandon():
        client = connect(http, manner)
        response = await client.send(client.build_request("GET", server.url), stream=True)
        kept.append(parts := response.aiter_bytes())
        for _ in WORDS:
            await anext(parts)

    with serving(START) as server, installed(http.__name__):
        run(manner, abandon)
        assert server.left.acquire(timeout=PATIENCE)


@CLIENTS
@LOOPS
def test_the_raw_stream_goes_on_where_the_bytes_paused(http, manner):
    """openai's SDK drains a body in this way."""

    async def read():
        async with connect(http, manner) as client:
            async with client.stream("GET", server.url) as response, aclosing(response.aiter_bytes()) as parts:
                seen = [await anext(parts), await anext(parts)] + [part async for part in response.stream]
            return seen, (await client.get(server.url + "/ok")).text

    with serving([*START[:2], b"".join(START[2:4]), START[4], LAST]) as server, installed(http.__name__):
        assert run(manner, read) == (WORDS, "ok")
    assert len(server.connections) == 1


@LOOPS
def test_each_task_keeps_its_context(manner):
    name = contextvars.ContextVar("name")

    async def read(client, number):
        name.set(number)
        async with client.stream("GET", server.url) as response:
            return {(name.get(), asyncio.current_task().get_name()) async for _ in response.aiter_bytes()}

    async def read_all():
        async with connect(httpx2, manner) as client:
            return await asyncio.gather(*(asyncio.create_task(read(client, n), name=str(n)) for n in range(8)))

    with serving([*START, LAST], tls=False) as server, installed("httpx2"):
        assert run(manner, read_all) == [{(number, str(number))} for number in range(8)]


@CLIENTS
def test_threads(http):
    async def in_a_loop_of_its_own():
        async with connect(http, "asyncio") as client:
            return await stream_whole(client, server.url)

    def read(number):
        if number % 3 == 0:
            return run("asyncio", in_a_loop_of_its_own)
        with shared.stream("GET", server.url) as response:
            return b"".join(response.iter_bytes())

    shared = connect(http, "sync")
    with serving([*START, LAST]) as server, installed(http.__name__), shared, ThreadPoolExecutor(6) as pool:
        assert set(pool.map(read, range(36))) == {b"".join(WORDS)}


@pytest.mark.parametrize("where", ["class", "instance", "stream"])
def test_whatever_watches_the_body_sees_all_of_it(monkeypatch, where):
    seen = []

    def watched(iterate, *arguments):
        for part in iterate(*arguments):
            seen.append(part)
            yield part

    class Watching(httpx.SyncByteStream):
        def __init__(self, stream):
            self._stream, self.close = stream, stream.close

        def __iter__(self):
            return watched(iter, self._stream)

    client = connect(httpx, "sync")
    with serving([*START, LAST]) as server, installed("httpx"), client, client.stream("GET", server.url) as response:
        if where == "class":
            stock = httpx.Response.iter_raw
            monkeypatch.setattr(httpx.Response, "iter_raw", lambda self: watched(stock, self))
        elif where == "instance":
            response.iter_raw = partial(watched, response.iter_raw)
        else:
            response.stream = Watching(response.stream)
        assert b"".join(response.iter_bytes()) == b"".join(seen) == b"".join(WORDS)


@CLIENTS
def test_a_response_is_still_an_ordinary_one(http):
    with serving([*START, LAST]) as server, installed(http.__name__), connect(http, "sync") as client:
        whole = client.get(server.url)
        assert (type(whole), type(whole.stream._stream).__name__) == (http.Response, "ResponseStream")
        assert whole.content == b"".join(WORDS)
        with client.stream("GET", server.url) as response:
            assert list(response.iter_bytes(chunk_size=14)) == [b"".join(WORDS[:2]), b"".join(WORDS[2:])]
            with pytest.raises(http.StreamConsumed):
                next(response.iter_bytes())
        for duplicate in (copy.copy, lambda response: pickle.loads(pickle.dumps(response))):
            with client.stream("GET", server.url) as response:
                assert type(duplicate(response)) is http.Response


@CLIENTS
@pytest.mark.parametrize("manner", ["sync", "asyncio"])
def test_accelerate_changes_one_client(http, manner):
    async def stream_class(client):
        opening = client.stream("GET", server.url)
        with opening if manner == "sync" else nullcontext() as response:
            async with nullcontext(response) if manner == "sync" else opening as response:
                body = b"".join(response.iter_bytes()) if manner == "sync" else await read_parts(response)
                assert body == b"".join(WORDS)
                return type(response.stream._stream).__name__

    async def both():
        other = connect(http, manner)
        client = type(other)(mounts={"all://": other._transport}, trust_env=False)
        assert sse_fast.accelerate(sse_fast.accelerate(client)) is client
        with client if manner == "sync" else nullcontext():
            async with nullcontext() if manner == "sync" else client:
                return await stream_class(client), await stream_class(other)

    with serving([*START, LAST]) as server:
        assert [name.startswith("Short") for name in run("asyncio", both)] == [True, False]


@CLIENTS
class TestIterators:
    """What the iterators do to a connection takes effect on the short path."""

    TOKENS = (HEAD, *chunked(text("a"), text("b"), text("c")))

    @pytest.fixture(autouse=True)
    def short_path(self, http):
        with installed(http.__name__):
            yield

    def read(self, server, http, manner, **options):
        """The events of two requests, or the type of an error."""

        async def read_twice():
            async with connect(http, manner, timeout=None) as client:
                for _ in range(2):
                    async with client.stream("GET", server.url) as response:
                        events.extend([event async for event in sse_fast.aiter_chat(response, **options)])

        events = []
        if manner != "sync":
            run(manner, read_twice)
            return events
        with connect(http, manner, timeout=None) as client:
            for _ in range(2):
                with client.stream("GET", server.url) as response:
                    events.extend(sse_fast.iter_chat(response, **options))
        return events

    @MANNERS
    def test_a_deadline(self, http, manner):
        script = [*self.TOKENS, *chunked(b": alive\n\n") * 10000]
        with serving(script) as server, pytest.raises(sse_fast.StreamTimeoutError):
            self.read(server, http, manner, first_event_timeout=PATIENCE, idle_timeout=0.05)

    @MANNERS
    @pytest.mark.parametrize(("ending", "connections"), [([LAST], 1), ([], 2)], ids=["ends", "stalls"])
    def test_the_drain(self, http, manner, ending, connections, monkeypatch):
        monkeypatch.setattr("sse_fast._sources.http.DRAIN_SECONDS", 5 if ending else 0.01)
        with serving([*self.TOKENS, *chunked(DONE), *ending]) as server:
            assert len(self.read(server, http, manner)) == 8
        assert len(server.connections) == connections

    def test_closing_from_another_thread(self, http):
        with serving(self.TOKENS) as server, connect(http, "sync", timeout=None) as client:
            events = sse_fast.iter_chat(client.send(client.build_request("GET", server.url), stream=True))
            assert [next(events).text for _ in "abc"] == list("abc")
            threading.Timer(0.1, events.close).start()
            with pytest.raises(sse_fast.TruncatedStreamError):
                next(events)
