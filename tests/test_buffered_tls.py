"""The TLS of sync connections that are opened on the short path, against that of a stock `SSLSocket`."""

import os
import select
import signal
import socket
import ssl
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext

import pytest
from support import raw_server as raw
from support.raw_server import HEAD, LAST, RawServer, chunked, client_context, server_context
from support.sdks import installed
from support.server import PATIENCE

import sse_fast

httpx = pytest.importorskip("httpx")
httpx2 = pytest.importorskip("httpx2")
pytestmark = [
    pytest.mark.skipif(sys.platform != "linux", reason="only Linux has it"),
    pytest.mark.parametrize("http", [httpx, httpx2], ids=lambda http: http.__name__),
]

BODY = [HEAD, *chunked(b"a", b"b", b"c"), LAST]
UPGRADE = b"HTTP/1.1 101 Switching Protocols\r\nconnection: upgrade\r\nupgrade: echo\r\n\r\n"
LARGE = bytes(range(256)) * (1 << 16)


def connect(http, **options):
    return http.Client(**{"verify": client_context(), "trust_env": False, "timeout": PATIENCE, **options})


def is_buffered(response):
    return type(response.extensions["network_stream"].get_extra_info("ssl_object")).__name__ == "BufferedTLS"


def outcome(function, *arguments, **options):
    """Its result or its error, without OpenSSL's line numbers."""
    try:
        return function(*arguments, **options)
    except Exception as error:
        return type(error), str(error).partition(" (_ssl.c")[0].rpartition(": ")[2]


def on_both(http, attempt):
    stock = attempt()
    with installed(http.__name__):
        assert attempt() == stock
    return stock


@contextmanager
def streaming(http, script, pause=0.001, **options):
    with (
        RawServer(script, server_context(), pause=pause) as server,
        connect(http, **options) as client,
        client.stream("GET", server.url) as response,
    ):
        yield response


@contextmanager
def upgraded(http, *script):
    """The socket of a connection that has left HTTP, as a WebSocket's has."""
    headers = {"connection": "upgrade", "upgrade": "echo"}
    with streaming(http, [UPGRADE, *script], headers=headers) as response:
        assert is_buffered(response) == hasattr(http.HTTPTransport.handle_request, "__wrapped__")
        yield response.extensions["network_stream"].get_extra_info("socket")


def receive_all(connection, size):
    with connection.makefile("rb") as file:
        return file.read(size)


def together(*records):
    def send(connection):
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_CORK, 1)
        for record in records:
            connection.sendall(record)
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_CORK, 0)

    return send


def test_only_the_connections_of_clients_on_the_short_path_have_it(http):
    with (
        RawServer([*BODY, raw.hang_up], server_context()) as server,
        connect(http, headers={"connection": "close"}) as client,
    ):

        def opens_buffered(client):
            with client.stream("GET", server.url) as response:
                return is_buffered(response)

        with installed(http.__name__):
            assert opens_buffered(client)
            with connect(http, http2=True) as multiplexing:
                assert not opens_buffered(multiplexing)
        assert not opens_buffered(client)
        assert opens_buffered(sse_fast.accelerate(connect(http, transport=client._transport)))
        assert not opens_buffered(client)


@pytest.mark.parametrize("where", ["subclass", "instance", "class", "socket class", "httpcore"])
def test_a_programs_own_check_of_the_certificate_still_runs(http, monkeypatch, where):
    def pinned(stock):
        def check(*arguments, **options):
            made = stock(*arguments, **options)
            secure = getattr(made, "_sock", made) or arguments[0]
            if not secure.server_side:
                with secure:
                    raise ssl.SSLError(f"not the pinned certificate, but {secure.getpeercert()['subjectAltName']}")
            return made

        return check

    context, stock = client_context(), ssl.SSLContext.wrap_socket
    if where == "subclass":
        context.__class__ = type("Pinning", (ssl.SSLContext,), {"wrap_socket": pinned(stock)})
    elif where == "instance":
        context.wrap_socket = pinned(context.wrap_socket)
    elif where == "class":
        monkeypatch.setattr(ssl.SSLContext, "wrap_socket", pinned(stock))
    elif where == "socket class":
        members = {"do_handshake": pinned(ssl.SSLSocket.do_handshake), "__module__": __name__}
        context.sslsocket_class = type("Pinning", (ssl.SSLSocket,), members)
    else:
        core = pytest.importorskip(http.__name__.replace("httpx", "httpcore") + "._backends.sync")
        monkeypatch.setattr(core.SyncStream, "start_tls", pinned(core.SyncStream.start_tls))
    with RawServer(BODY, server_context()) as server, connect(http, verify=context) as client:
        assert "127.0.0.1" in on_both(http, lambda: outcome(client.get, server.url))[1]


@pytest.mark.parametrize("version", [ssl.TLSVersion.TLSv1_2, ssl.TLSVersion.TLSv1_3], ids=lambda version: version.name)
def test_the_socket_tells_of_its_tls_as_before(http, version):
    context = client_context()
    context.maximum_version = version

    def attempt():
        with connect(http, verify=context) as client, client.stream("GET", server.url) as response:
            secure, tls = map(response.extensions["network_stream"].get_extra_info, ("socket", "ssl_object"))
            facts = [(each.getpeercert(), each.version(), each.cipher(), each.context) for each in (secure, tls)]
            return type(secure), facts, list(response.iter_bytes())

    with RawServer(BODY, server_context()) as server:
        assert on_both(http, attempt)[0] is ssl.SSLSocket


def test_a_certificate_that_the_server_asks_for_in_the_middle_of_a_body(http):
    def ask(connection):
        connection.verify_client_post_handshake()
        together(*chunked(b"d"))(connection)
        connection.settimeout(0.05)
        until = time.monotonic() + PATIENCE
        while not isinstance(outcome(connection.getpeercert), dict) and time.monotonic() < until:
            outcome(connection.recv, 1)
        connection.settimeout(None)

    asking, context = server_context.__wrapped__(wants_certificate=True), client_context()
    raw.authority("trusted").issue_cert("client").configure_cert(context)
    asking.post_handshake_auth = context.post_handshake_auth = True
    with (
        RawServer([*BODY[:-1], ask, LAST], asking) as server,
        connect(http, verify=context, timeout=PATIENCE / 2) as client,
    ):
        assert on_both(http, lambda: client.get(server.url, headers={"connection": "close"}).content) == b"abcd"


def drip_a_record(connection):
    socket.socket.sendall(connection, b"\x17\x03\x03\x40\x00")
    for _ in range(int(PATIENCE * 50)):
        socket.socket.sendall(connection, b"x")
        time.sleep(0.02)


def test_a_record_that_drips_in_does_not_put_the_timeout_off(http):
    def attempt():
        started = time.monotonic()
        with connect(http, timeout=http.Timeout(PATIENCE, read=0.2)) as client:
            return outcome(client.get, server.url), time.monotonic() - started < PATIENCE / 2

    with RawServer([*BODY[:2], drip_a_record], server_context()) as server:
        assert on_both(http, attempt) == ((http.ReadTimeout, "The read operation timed out"), True)


@pytest.mark.parametrize("answer", ["silence", "no TLS", "the end", "a reset"])
def test_a_handshake_that_fails(http, answer):
    def serve():
        with listener.accept()[0] as connection:
            connection.recv(4096)
            if answer == "a reset":
                raw.reset(connection)
            elif answer != "the end":
                connection.sendall(HEAD * (answer == "no TLS"))
                outcome(connection.recv, 4096)

    def attempt():
        with ThreadPoolExecutor() as pool, connect(http, timeout=0.2 if answer == "silence" else PATIENCE) as client:
            pool.submit(serve)
            return outcome(client.get, f"https://127.0.0.1:{listener.getsockname()[1]}")

    with socket.create_server(("127.0.0.1", 0)) as listener:
        assert on_both(http, attempt)[0] is (http.ConnectTimeout if answer == "silence" else http.ConnectError)


@pytest.mark.parametrize("ending", [raw.hang_up, raw.close_tls, raw.reset, raw.garble])
@pytest.mark.parametrize("start", [[], [b"HTTP/1.1 200 OK\r\n\r\n", b"a"]], ids=["no head", "until closed"])
def test_each_way_for_a_connection_to_end(http, start, ending):
    def attempt():
        with RawServer([*start, ending], server_context(), pause=0.02) as server, connect(http) as client:
            return outcome(lambda: client.get(server.url).content)

    assert on_both(http, attempt)


def test_a_record_after_a_body_with_a_length_never_reaches_the_next_request(http):
    response = b"HTTP/1.1 200 OK\r\ncontent-length: 4\r\n\r\n"

    def attempt():
        script = [together(response + b"true", response + b"fake")]
        with RawServer(script, server_context()) as server, connect(http) as client:
            return client.get(server.url).text, client.get(server.url + "/ok").text

    assert on_both(http, attempt) == ("true", "ok")


def test_a_connection_is_readable_once_the_server_has_hung_up_or_it_is_closed(http):
    def attempt():
        idle = threading.Event()
        with streaming(http, [*BODY, idle, raw.hang_up]) as response:
            response.read()
            network = response.extensions["network_stream"]
            states = [network.get_extra_info("is_readable")]
            idle.set()
            assert select.select([network.get_extra_info("socket")], [], [], PATIENCE)[0]
            states.append(network.get_extra_info("is_readable"))
            network.close()
            return [*states, network.get_extra_info("is_readable")]

    assert on_both(http, attempt) == [False, True, True]


def test_one_thread_reads_while_another_writes(http):
    def echo(connection):
        while data := connection.recv(65536):
            connection.sendall(data)

    with installed(http.__name__), upgraded(http, echo) as secure, ThreadPoolExecutor() as pool:
        sending = pool.submit(secure.sendall, LARGE)
        assert receive_all(secure, len(LARGE)) == LARGE and sending.result() is None


@pytest.mark.parametrize("timeout", [0, 0.1])
def test_a_write_that_did_not_finish_can_be_repeated(http, timeout):
    def attempt():
        full, received, sent = threading.Event(), [], 0
        with upgraded(http, full, lambda far: received.append(receive_all(far, len(LARGE))), b"!") as secure:
            secure.settimeout(timeout)
            no_input = outcome(secure.recv, 1)
            while type(step := outcome(secure.send, LARGE[sent : sent + 16384])) is int:
                sent += step
            full.set()
            secure.settimeout(PATIENCE)
            secure.sendall(LARGE[sent:])
            return no_input, step, secure.recv(1), received == [LARGE]

    assert on_both(http, attempt)[2:] == (b"!", True)


def test_a_large_write_is_encrypted_a_little_at_a_time(http):
    with installed(http.__name__), upgraded(http, threading.Event()) as secure:
        assert 0 < secure.send(LARGE) <= 1 << 16


def test_small_reads_and_what_is_pending(http):
    def attempt():
        with upgraded(http, lambda far: far.recv(1), together(b"abc", b"def"), lambda far: far.unwrap()) as secure:
            secure.send(b"!")
            seen = [secure.recv(0), secure.recv(2), secure.pending() > 0, secure.recv(9), secure.recv(3)]
            return seen, secure.recv(9), secure.recv(9), secure.unwrap() is secure

    assert on_both(http, attempt) == ([b"", b"ab", True, b"c", b"def"], b"", b"", True)


@pytest.mark.parametrize("raises", [False, True])
def test_a_signal_during_a_wait(http, raises):
    handled = threading.Event()

    def handle(number, frame):
        handled.set()
        if raises:
            raise KeyboardInterrupt

    before = signal.signal(signal.SIGUSR1, handle)
    main = threading.get_ident()
    script = [*BODY[:3], lambda _: signal.pthread_kill(main, signal.SIGUSR1), handled, *BODY[3:]]
    try:
        with (
            installed(http.__name__),
            streaming(http, script, pause=0.02, timeout=None) as response,
            pytest.raises(KeyboardInterrupt) if raises else nullcontext(),
        ):
            assert b"".join(response.iter_bytes()) == b"abc"
    finally:
        signal.signal(signal.SIGUSR1, before)
    assert handled.is_set()


def test_a_response_that_is_closed_reads_nothing_from_the_next_owner_of_its_descriptor(http):
    with installed(http.__name__), streaming(http, BODY[:3]) as response:
        parts = response.iter_bytes()
        assert [next(parts), next(parts)] == [b"a", b"b"]
        secure = response.extensions["network_stream"].get_extra_info("socket")
        descriptor = secure.fileno()
        near, far = socket.socketpair()
        response.close()
        with near, far, socket.socket(fileno=os.dup2(near.fileno(), descriptor)):
            far.send(b"mine")
            with pytest.raises(http.ReadError, match="Bad file descriptor"):
                next(parts)
            assert near.recv(4) == b"mine"


def test_tls_inside_tls(http):
    def tunnel(near):
        with socket.create_connection(server.listener.getsockname()) as far:
            near.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
            for each in (near, far):
                each.settimeout(0.005)
            while True:
                for source, sink in ((near, far), (far, near)):
                    if (data := outcome(source.recv, 65536)) == b"":
                        return
                    if type(data) is bytes:
                        sink.sendall(data)

    def attempt():
        with connect(http, proxy=http.Proxy(proxy.url, ssl_context=client_context())) as client:
            return client.get(server.url).content

    with RawServer(BODY, server_context()) as server, RawServer([tunnel], server_context()) as proxy:
        assert on_both(http, attempt) == b"abc"
