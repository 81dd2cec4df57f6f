"""A loopback server that holds every request until a line on standard input says how to answer.

`burst` sends each stream at once. `paced` sends a frame to each stream, then waits so that each is a read of its own.
"""

import asyncio
import random
import sys

import inputs

TOKENS = 40
WORDS = random.Random(0).choices(inputs.PROSE, k=TOKENS)
FRAMES = inputs.cut(inputs.write_openai(random.Random(0), WORDS).encode(), "frame")
PAUSE = 0.15


async def main() -> None:
    waiting: list[asyncio.StreamWriter] = []
    parts = [b"%x\r\n%s\r\n" % (len(frame), frame) for frame in FRAMES]
    parts[-1] += b"0\r\n\r\n"

    async def accept(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        await reader.readuntil(b"\r\n\r\n")
        waiting.append(writer)
        writer.write(
            b"HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\n"
            b"transfer-encoding: chunked\r\nconnection: close\r\n\r\n"
        )

    async with await asyncio.start_server(accept, "127.0.0.1", 0, backlog=2048) as server:
        print(server.sockets[0].getsockname()[1], flush=True)
        while manner := (await asyncio.to_thread(sys.stdin.readline)).strip():
            writers, waiting[:] = waiting[:], []
            for part in parts if manner == "paced" else [b"".join(parts)]:
                for writer in writers:
                    writer.write(part)
                await asyncio.sleep(PAUSE)
            for writer in writers:
                writer.close()


if __name__ == "__main__":
    asyncio.run(main())
