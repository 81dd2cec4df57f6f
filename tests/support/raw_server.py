"""A loopback server that writes exactly the bytes it is given, over TCP, TLS, a tunnel or a Unix socket."""

import re
import socket
import ssl
import struct
import threading
import time
from contextlib import suppress
from functools import cache

import pytest

from support.server import PATIENCE

HEAD = b"HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\ntransfer-encoding: chunked\r\n\r\n"
LAST = b"0\r\n\r\n"


def chunked(*parts):
    return [b"%x\r\n%s\r\n" % (len(part), part) for part in parts]


@cache
def authority(name):
    return pytest.importorskip("trustme").CA()


@cache
def server_context(host="127.0.0.1", issuer="trusted", wants_certificate=False):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority(issuer).issue_cert(host).configure_cert(context)
    if wants_certificate:
        authority("trusted").configure_trust(context)
        context.verify_mode = ssl.CERT_REQUIRED
    return context


def client_context():
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    authority("trusted").configure_trust(context)
    return context


def hang_up(connection):
    connection.close()


def reset(connection):
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    connection.close()


def close_tls(connection):
    if isinstance(connection, ssl.SSLSocket):
        connection.unwrap()
    connection.close()


def garble(connection):
    """Sends a TLS record that cannot be decrypted."""
    socket.socket.sendall(connection, b"\x17\x03\x03\x00\x20" + b"x" * 32)


class RawServer:
    """Answers `/ok` with two bytes, and all else with `script`: bytes, events to wait for, functions of the socket."""

    def __init__(self, script, context=None, path=None, pause=0.001):
        self.script, self.context, self.pause = script, context, pause
        self.connections, self.bodies, self.tunnels = [], [], 0
        self.left = threading.Semaphore(0)  # Released when a connection has ended.
        self.listener = socket.create_server(
            path or ("127.0.0.1", 0), family=socket.AF_UNIX if path else socket.AF_INET
        )
        self.address = "127.0.0.1" if path else f"127.0.0.1:{self.listener.getsockname()[1]}"
        self.url = f"http{'s' * bool(context)}://{self.address}"

    def __enter__(self):
        threading.Thread(target=self._accept, daemon=True).start()
        return self

    def __exit__(self, *details):
        for connection in (self.listener, *self.connections):
            with suppress(OSError):
                socket.socket.shutdown(connection, socket.SHUT_RDWR)
        self.listener.close()

    def _accept(self):
        with suppress(OSError):
            while True:
                self.connections.append(self.listener.accept()[0])
                threading.Thread(target=self._serve, args=(len(self.connections) - 1,), daemon=True).start()

    def _serve(self, number):
        connection = self.connections[number]
        with suppress(OSError):
            if connection.family == socket.AF_INET:
                connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            if connection.recv(7, socket.MSG_PEEK) == b"CONNECT":  # It is its own proxy.
                self._read_request(connection)
                self.tunnels += 1
                connection.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
            if self.context:
                connection = self.connections[number] = self.context.wrap_socket(connection, server_side=True)
            while head := self._read_request(connection):
                self._play(connection, [HEAD, *chunked(b"o", b"k"), LAST] if b" /ok " in head else self.script)
        connection.close()
        self.left.release()

    def _read_request(self, connection):
        with connection.makefile("rb") as file:
            head = b""
            while not head.endswith(b"\r\n\r\n"):
                if not (line := file.readline()):
                    return None
                head += line
            if length := re.search(rb"(?i)content-length: (\d+)", head):
                self.bodies.append(file.read(int(length[1])))
        return head

    def _play(self, connection, script):
        for step in script:
            time.sleep(self.pause)  # So that most writes are a read of their own.
            if isinstance(step, bytes):
                connection.sendall(step)
            elif isinstance(step, threading.Event):
                step.wait(PATIENCE)
            else:
                step(connection)
