"""The client's CPU time for each frame, with 1,000 streams open over loopback. Opening them is not timed."""

import asyncio
import gc
import resource
import subprocess
import sys
import time

import aiohttp
import httpx2
import openai
import pytest
import token_server

import sse_fast

STREAMS = 1000


@pytest.fixture(scope="module")
def server():
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, 4 * STREAMS), hard))
    with subprocess.Popen(
        [sys.executable, token_server.__file__], stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0
    ) as process:
        yield process, f"http://127.0.0.1:{int(process.stdout.readline())}"


async def only_bytes(response):
    chunks = response.content.iter_any() if hasattr(response, "release") else response.aiter_bytes()
    return sum([len(chunk) async for chunk in chunks]) == sum(map(len, token_server.FRAMES))


async def ours(response):
    events = sse_fast.aiter_chat(response)
    return [event.text async for event in events if type(event) is sse_fast.TextDelta] == token_server.WORDS


async def sdk(stream):
    return [
        text async for chunk in stream if chunk.choices and (text := chunk.choices[0].delta.content)
    ] == token_server.WORDS


READERS = {
    "sse-fast on aiohttp": ours,
    "aiohttp alone": only_bytes,
    "sse-fast on httpx2": ours,
    "httpx2 alone": only_bytes,
    "sse-fast under the SDK": sdk,
    "openai SDK": sdk,
}


@pytest.mark.benchmark(timer=time.process_time)
@pytest.mark.parametrize("column", READERS)
@pytest.mark.parametrize("manner", ["burst", "paced"])
def test_concurrent_streams(label, server, manner, column):
    process, url = server

    async def connect():
        if "aiohttp" in column:
            session = aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0))
            return session.close, lambda: session.get(url)
        http = httpx2.AsyncClient(limits=httpx2.Limits(max_connections=None), timeout=120)
        if "SDK" not in column:
            return http.aclose, lambda: http.send(http.build_request("GET", url), stream=True)
        client = openai.AsyncOpenAI(api_key="unused", base_url=url, http_client=http)
        return http.aclose, lambda: client.chat.completions.create(model="m", messages=[], stream=True)

    async def open_all():
        gc.collect()
        gc.freeze()  # Collections in the timed part look at the streams' objects, and not at all of pytest's.
        return [await request() for _ in range(STREAMS)]

    async def read_all(streams):
        process.stdin.write(f"{manner}\n".encode())
        assert all(await asyncio.gather(*map(READERS[column], streams)))

    if column == "sse-fast under the SDK":
        sse_fast.install("openai")
    with asyncio.Runner() as runner:
        close, request = runner.run(connect())
        try:
            timed = label("sockets", manner, column, STREAMS * len(token_server.FRAMES))
            rounds = 3 if manner == "burst" else 1
            timed.pedantic(
                lambda streams: runner.run(read_all(streams)),
                setup=lambda: ((runner.run(open_all()),), {}),
                rounds=rounds,
            )
        finally:
            gc.unfreeze()
            sse_fast.uninstall()
            runner.run(close())
