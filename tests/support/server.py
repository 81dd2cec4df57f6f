"""A loopback HTTP/1.1 server that plays scripts."""

import asyncio
import json
import socket
import struct
import threading
import time
import zlib
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

PATIENCE = 30
EMPTY_DEFLATE_BLOCK = b"\0\0\0\xff\xff"


@dataclass
class Reply:
    parts: object  # Bytes to send, and events to wait for. A function gives them from the request's JSON.
    status: int = 200
    content_type: str | None = "text/event-stream"
    chunked: bool = True
    gzip: bool = False
    ending: str = "end"  # or "hang", "reset", "cut"
    extra_headers: dict = field(default_factory=dict)
    then: "Reply | None" = None  # Answers the next request to this URL.
    url: str = ""
    requests: list = field(default_factory=list)
    headers: list = field(default_factory=list)
    left: threading.Event = field(default_factory=threading.Event)  # The client closed the connection first.

    def client_left(self):
        return self.left.wait(PATIENCE)

    async def aclient_left(self):
        return await asyncio.to_thread(self.client_left)


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def setup(self):
        super().setup()
        self.server.connections.append(self.connection)

    def log_message(self, *details):
        pass

    def do_GET(self):
        reply = self.server.replies[int(self.path.split("/")[1])]
        request = json.loads(self.rfile.read(int(self.headers.get("content-length", 0))) or "null")
        reply.requests.append(request)
        reply.headers.append(self.headers)
        for _ in reply.requests[1:]:
            reply = reply.then or reply
        try:
            self.play(reply, reply.parts(request) if callable(reply.parts) else reply.parts)
        except OSError:
            self.close_connection = True
            reply.left.set()

    do_POST = do_GET

    def play(self, reply, parts):
        self.send_response(reply.status)
        if reply.content_type:
            self.send_header("content-type", reply.content_type)
        for header in reply.extra_headers.items():
            self.send_header(*header)
        if reply.gzip:
            self.send_header("content-encoding", "gzip")
        self.send_header(*(("transfer-encoding", "chunked") if reply.chunked else ("connection", "close")))
        self.end_headers()
        packer = zlib.compressobj(wbits=31)

        def pack(data):
            return packer.compress(data) + packer.flush(zlib.Z_SYNC_FLUSH) if data else EMPTY_DEFLATE_BLOCK

        def send(data):
            if data:
                self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data) if reply.chunked else data)

        for part in [parts] if isinstance(parts, bytes) else parts:
            if isinstance(part, threading.Event):
                part.wait(PATIENCE)
            else:
                send(pack(part) if reply.gzip else part)
        self.close_connection |= reply.ending != "end"
        if reply.ending == "end":
            send(packer.flush() if reply.gzip else b"")
            self.wfile.write(b"0\r\n\r\n" if reply.chunked else b"")
        elif reply.ending == "hang":
            if not self.connection.recv(1):
                reply.left.set()
        elif reply.ending == "reset":
            self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            self.rfile.close()
            self.connection.close()


class Server(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.replies = []
        self.connections = []
        self.tls = None  # An SSLContext for the connections that follow.

    def get_request(self):
        connection, address = super().get_request()
        return self.tls.wrap_socket(connection, server_side=True) if self.tls else connection, address

    def server_bind(self):
        self.socket.bind(self.server_address)  # The base class also looks up the host's name.

    def handle_error(self, request, address):
        pass  # Clients hang up all the time here.

    def reply(self, parts, **options):
        reply = Reply(parts, url=f"http://127.0.0.1:{self.socket.getsockname()[1]}/{len(self.replies)}", **options)
        self.replies.append(reply)
        return reply

    def replies_in_turn(self, *scripts):
        """One URL that plays each script, a dict of `Reply`'s fields, for one request. The last one repeats."""
        then = None
        for script in reversed(scripts):
            then = self.reply(**script, then=then)
        return then

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.002,), daemon=True).start()
        return self

    def __exit__(self, *details):
        self.shutdown()
        for connection in self.connections:
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)
        self.server_close()


def dripping(part, pause=0.01, after=()):
    """Sends the parts in `after`, and then `part` again and again, for longer than any test needs."""
    yield from after
    for _ in range(int(PATIENCE / pause)):
        yield part
        time.sleep(pause)
