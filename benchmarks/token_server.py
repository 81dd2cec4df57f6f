"""A TLS server on loopback, in a process of its own, that streams tokens so that each is a read of its own.

In step, it sends one token to every open stream, and the next when it is told that all have been taken. So no reader
can gain by holding tokens back. Paced, it sends a stream one token a millisecond.
"""

import asyncio
import json
import multiprocessing
import random
import re
import ssl
from functools import cache
from multiprocessing.connection import Connection
from pathlib import Path

import inputs
import trustme

HEAD = b"HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\ntransfer-encoding: chunked\r\n\r\n"
WRITERS = {"openai": inputs.write_openai, "anthropic": inputs.write_anthropic}
PAUSE = 0.001


def words(count: int) -> list[str]:
    return random.Random(0).choices([word for word in inputs.PROSE if word.strip()], k=count)


@cache
def script(dialect: str, count: int) -> list[bytes]:
    """A write for each token, and one that ends the body."""
    frames = inputs.cut(WRITERS[dialect](random.Random(0), words(count)).encode(), "frame")
    chunks = [b"%x\r\n%s\r\n" % (len(frame), frame) for frame in frames]
    first = len(chunks) - 3 - count  # Both dialects end in three frames without text.
    return [HEAD + b"".join(chunks[: first + 1]), *chunks[first + 1 : -3], b"".join(chunks[-3:]) + b"0\r\n\r\n"]


@cache
def unstreamed(count: int, chunked: bool) -> bytes:
    message = {"role": "assistant", "content": "".join(words(count))}
    body = json.dumps({"id": "c", "object": "chat.completion", "choices": [{"index": 0, "message": message}]}).encode()
    head = b"HTTP/1.1 200 OK\r\ncontent-type: application/json\r\n"
    if chunked:
        return head + b"transfer-encoding: chunked\r\n\r\n%x\r\n%s\r\n0\r\n\r\n" % (len(body), body)
    return head + b"content-length: %d\r\n\r\n%s" % (len(body), body)


async def serve(orders: Connection, certificate: Path) -> None:
    manner, count = "", 0
    in_step: list[tuple[asyncio.StreamWriter, list[bytes]]] = []

    async def answer(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        try:
            while head := await reader.readuntil(b"\r\n\r\n"):
                await reader.readexactly(int(re.search(rb"(?i)content-length: *(\d+)", head)[1]))
                writes = script("anthropic" if b"/messages" in head else "openai", count)
                if manner == "in step":
                    writer.write(writes[0])
                    in_step.append((writer, writes[:0:-1]))
                elif manner == "paced":
                    for data in writes:
                        writer.write(data)
                        await asyncio.sleep(PAUSE)
                else:
                    writer.write(unstreamed(count, manner == "chunked"))
        except (OSError, EOFError):
            writer.close()

    def obey() -> None:
        nonlocal manner, count
        if order := orders.recv():
            manner, count = order
            in_step.clear()
        for writer, writes in in_step:
            writer.write(writes.pop())
        orders.send(None)

    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate)
    server = await asyncio.start_server(answer, "127.0.0.1", 0, backlog=2048, ssl=context)
    asyncio.get_running_loop().add_reader(orders.fileno(), obey)
    orders.send(server.sockets[0].getsockname()[1])
    await server.serve_forever()


def run(orders: Connection, certificate: Path) -> None:
    asyncio.run(serve(orders, certificate))


class TokenServer:
    def __init__(self, folder: Path) -> None:
        authority, self.authority = trustme.CA(), folder / "authority.pem"
        authority.cert_pem.write_to_path(self.authority)
        authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(folder / "server.pem")
        self.orders, far = multiprocessing.Pipe()
        self.process = multiprocessing.get_context("spawn").Process(target=run, args=(far, folder / "server.pem"))
        self.process.start()
        self.url = f"https://127.0.0.1:{self.orders.recv()}"

    def expect(self, manner: str, tokens: int) -> None:
        """`manner` is "in step" or "paced"; or "chunked" or "with a length" for an answer that is not streamed."""
        self.orders.send((manner, tokens))
        self.orders.recv()

    def step(self) -> None:
        self.orders.send(None)
        self.orders.recv()
