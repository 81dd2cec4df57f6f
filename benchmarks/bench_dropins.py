"""Whole libraries, stock and with the one changed line. The transport is in memory, and the request is not timed."""

import asyncio

import anthropic
import httpx
import httpx2
import httpx_sse
import inputs
import openai
import pytest
import sseclient

import sse_fast
from sse_fast.compat import httpx_sse as our_httpx_sse
from sse_fast.compat import sseclient as our_sseclient

COLUMNS = pytest.mark.parametrize("column", ["sse-fast", "stock"])
KINDS = pytest.mark.parametrize("kind", ["sync", "async"])
CALLS = {
    "openai": (
        openai.OpenAI,
        openai.AsyncOpenAI,
        lambda c: c.chat.completions.create(model="m", messages=[], stream=True),
    ),
    "responses": (openai.OpenAI, openai.AsyncOpenAI, lambda c: c.responses.create(model="m", input="", stream=True)),
    "anthropic": (
        anthropic.Anthropic,
        anthropic.AsyncAnthropic,
        lambda c: c.messages.create(model="m", messages=[], max_tokens=1, stream=True),
    ),
}


@pytest.fixture(autouse=True)
def restore():
    yield
    sse_fast.uninstall()


@pytest.fixture
def runner():
    with asyncio.Runner() as running:
        yield running


def response(http, kind, body):
    async def arriving(chunks):
        for chunk in chunks:
            yield chunk

    chunks = inputs.cut(body, "frame")
    content = iter(chunks) if kind == "sync" else arriving(chunks)
    return http.Response(
        200, headers={"content-type": "text/event-stream"}, content=content, request=http.Request("GET", "/")
    )


def compare(timed, runner, kind, open_all, view, speed_up):
    """Checks that the streams give what the stock ones give, then times reading them."""

    async def read_async(streams, see):
        return [[see(item) async for item in stream][-1 if see is id else 0 :] for stream in streams]

    def read(streams, see=id):
        if kind == "async":
            return runner.run(read_async(streams, see))
        return [[see(item) for item in stream][-1 if see is id else 0 :] for stream in streams]

    expected = read(open_all(), view)
    speed_up()
    assert read(open_all(), view) == expected
    timed.pedantic(read, setup=lambda: ((open_all(),), {}), rounds=7)


@COLUMNS
@KINDS
def test_sdks(label, runner, name, source, kind, column):
    if source.dialect not in CALLS or name in ("CJK and emoji", "CRLF", "escapes"):
        pytest.skip("no SDK for it, or it adds nothing here")
    sync_client, async_client, create = CALLS[source.dialect]
    waiting = []
    transport = httpx2.MockTransport(lambda request: response(httpx2, kind, waiting.pop(0).body))
    http = (httpx2.Client if kind == "sync" else httpx2.AsyncClient)(transport=transport)
    client = (sync_client if kind == "sync" else async_client)(
        api_key="unused", base_url="http://127.0.0.1", http_client=http
    )

    def open_all():
        waiting.extend(source.streams)
        return [create(client) if kind == "sync" else runner.run(create(client)) for _ in source.streams]

    timed = label("install()", f"{name}, {kind}", column, source.frames)
    compare(timed, runner, kind, open_all, repr, sse_fast.install if column == "sse-fast" else list)


@COLUMNS
@pytest.mark.parametrize(
    ("library", "kind"),
    [("httpx-sse", "sync"), ("httpx-sse", "async"), ("httpx2", "sync"), ("httpx2", "async"), ("sseclient-py", "sync")],
)
def test_sse_libraries(label, runner, library, kind, column):
    source = inputs.GENERATORS["long"]()
    modules = {"httpx-sse": httpx_sse, "sseclient-py": sseclient}

    def open_one(body):
        if library == "sseclient-py":
            return modules[library].SSEClient(inputs.cut(body, "frame")).events()
        if library == "httpx2":
            return httpx2.EventSource(response(httpx2, kind, body))
        events = modules[library].EventSource(response(httpx, kind, body))
        return events.iter_sse() if kind == "sync" else events.aiter_sse()

    def speed_up():
        if column == "sse-fast":
            modules.update({"httpx-sse": our_httpx_sse, "sseclient-py": our_sseclient})
            sse_fast.install("httpx2")

    timed = label("SSE libraries", f"{library}, {kind}", column, source.frames)
    compare(timed, runner, kind, lambda: [open_one(stream.body) for stream in source.streams], str, speed_up)
