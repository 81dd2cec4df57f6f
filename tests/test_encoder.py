"""The life of an encoder and of its iterators."""

import asyncio
import inspect

import pytest
from support.frames import END, text
from support.writing import TARGETS, done, frames

import sse_fast
from sse_fast import (
    ChatEncoder,
    ExtraDelta,
    ProviderError,
    TextDelta,
    TransportError,
    aencode_chat,
    aiter_chat,
    collect,
    encode_chat,
    iter_chat,
)

CORRECTION = ExtraDelta("correction", {"field": "text", "start": 0, "end": 1, "text": "q"})


class Events:
    """Sync and async events that count their reads. An exception among them is raised."""

    def __init__(self, *events):
        self.events, self.reads, self.closed = list(events), 0, False

    def __iter__(self):
        return self

    def __aiter__(self):
        return self

    def __next__(self):
        self.reads += 1
        event = self.events.pop(0) if self.events else StopIteration()
        if isinstance(event, Exception):
            raise event
        return event

    async def __anext__(self):
        try:
            return next(self)
        except StopIteration:
            raise StopAsyncIteration from None

    def close(self):
        self.closed = True

    async def aclose(self):
        self.closed = True


@pytest.fixture(params=["sync", "async"])
def parts_of(request):
    async def read(events):
        return [part async for part in aencode_chat(events, "openai")]

    if request.param == "sync":
        return lambda events: list(encode_chat(events, "openai"))
    return lambda events: asyncio.run(read(events))


@pytest.mark.parametrize(
    ("events", "code", "reads"),
    [
        ([done()], None, 3),
        ([done(), TextDelta("late"), TextDelta("later")], None, 3),
        ([done(), TransportError("late")], None, 3),
        ([], "TruncatedStreamError", 2),
        ([TransportError("cut")], "TransportError", 2),
        ([CORRECTION, done()], "UnwritableError", 2),
    ],
)
def test_the_stream_ends_once_and_closes_its_events(parts_of, events, code, reads):
    source = Events(TextDelta("p"), *events)
    parts = parts_of(source)
    assert (len(parts), source.closed, source.reads) == (2, True, reads)
    assert frames(parts[-1])[-1].get("error", {}).get("code") == code


def test_other_exceptions_pass(parts_of):
    for event, kind in ((KeyError(), KeyError), ("no event", TypeError)):
        source = Events(TextDelta("p"), event)
        with pytest.raises(kind):
            parts_of(source)
        assert source.closed


def test_plain_events_serve_both(parts_of):
    copy = collect(iter_chat(parts_of([TextDelta("p"), done()])))
    assert (copy.text, copy.id) == ("p", "id")


@pytest.mark.parametrize("reads", [0, 1])
async def test_leaving_early_closes_the_events(reads):
    first, second = (Events(TextDelta("p"), TextDelta("q")) for _ in range(2))
    with encode_chat(first, "openai") as parts:
        async with aencode_chat(second, "openai") as async_parts:
            for _ in range(reads):
                next(parts), await anext(async_parts)
    assert [(events.closed, events.reads) for events in (first, second)] == [(True, reads)] * 2
    assert list(parts) == [part async for part in async_parts] == []


async def test_reading_on_after_a_cancelled_read_gives_an_error_event():
    async def stalling():
        yield text("p")
        await asyncio.Event().wait()

    parts = aencode_chat(aiter_chat(stalling()), "openai")
    await anext(parts)
    with pytest.raises(TimeoutError):
        await asyncio.wait_for(anext(parts), 0.001)
    assert [frames(part)[0]["error"]["code"] async for part in parts] == ["TruncatedStreamError"]


async def test_a_cancelled_read_closes_the_events_before_it_raises():
    class Stalling(Events):
        async def __anext__(self):
            await asyncio.Event().wait()

        async def aclose(self):
            await asyncio.sleep(0)
            self.closed = True

    source = Stalling()
    parts = aencode_chat(source, "openai")
    reading = asyncio.ensure_future(anext(parts))
    await asyncio.sleep(0)
    with pytest.raises(RuntimeError, match="already being read"):
        await anext(parts)
    reading.cancel()
    with pytest.raises(asyncio.CancelledError):
        await reading
    assert source.closed


async def test_an_error_event_outlasts_a_cancelled_close():
    class Lingering(Events):
        async def aclose(self):
            await asyncio.Event().wait()

    parts = aencode_chat(Lingering(TransportError("cut")), "openai")
    with pytest.raises(TimeoutError):
        await asyncio.wait_for(anext(parts), 0.001)
    assert [frames(part)[0]["error"]["code"] async for part in parts] == ["TransportError"]


async def test_a_read_that_outlives_aclose_gives_an_error_event():
    arrived = asyncio.Event()

    async def slow():
        await arrived.wait()
        yield b": keep-alive\n\n"

    parts = aencode_chat(aiter_chat(slow()), "openai")
    reading = asyncio.ensure_future(anext(parts))
    await asyncio.sleep(0)
    await parts.aclose()
    arrived.set()
    assert frames(await reading)[0]["error"]["code"] == "TruncatedStreamError"
    assert [part async for part in parts] == []


@pytest.mark.parametrize("reads", [0, 1])
async def test_leaving_early_closes_plain_events_too(reads):
    events = (TextDelta(each) for each in "pq")
    async with aencode_chat(events, "openai") as parts:
        for _ in range(reads):
            await anext(parts)
    assert list(events) == []


async def test_a_failing_describe_closes_the_events():
    source = Events(TransportError("cut"))
    with pytest.raises(ZeroDivisionError):
        await anext(aencode_chat(source, "openai", describe=lambda error: 1 / 0))
    assert source.closed


def test_the_connection_serves_the_next_request(server):
    httpx = pytest.importorskip("httpx")
    reply = server.reply([text("p"), END])
    with httpx.Client() as client:
        for _ in range(2):
            with client.stream("GET", reply.url) as response:
                assert collect(iter_chat(encode_chat(iter_chat(response), "anthropic"))).text == "p"
    assert len(server.connections) == 1


@TARGETS
def test_nothing_follows_the_end(target):
    error = ProviderError("m", 503)
    for end, written in ((lambda it: it.encode(done()), None), (lambda it: it.fail(error), error)):
        encoder = ChatEncoder(target)
        assert not encoder.ended and end(encoder) and encoder.ended and encoder.error is written
        assert encoder.encode(TextDelta("p")) == encoder.fail(error) == encoder.finish() == b""


def test_an_event_that_is_no_json_leaves_no_half_frame_and_no_whole_answer():
    encoder = ChatEncoder("openai")
    with pytest.raises(TypeError, match="bytes is no JSON value") as caught:
        encoder.encode(ExtraDelta("audio", {"data": b"\n"}))
    with pytest.raises(RuntimeError, match="only fail"):
        encoder.encode(done())
    assert frames(encoder.fail(caught.value))[-1]["error"]["code"] == "TypeError"


def test_endless_nesting_is_an_error_event():
    value = []
    value.append(value)
    assert frames(ChatEncoder("openai").encode(ExtraDelta("audio", value)))[-1]["error"]["code"] == "RecursionError"


def test_misuse():
    with pytest.raises(ValueError, match="not 'gemini'"):
        encode_chat([], "gemini")
    with pytest.raises(RuntimeError, match="__init__"):
        ChatEncoder.__new__(ChatEncoder).encode(done())
    encoder = ChatEncoder("openai", describe=lambda error: encoder.encode(done()))
    with pytest.raises(RuntimeError, match="one stream"):
        encoder.__init__("openai")
    with pytest.raises(RuntimeError, match="in use"):
        encoder.finish()
    assert list(sse_fast.EncodedStream.__new__(sse_fast.EncodedStream)) == []


@pytest.mark.parametrize("public", [ChatEncoder, encode_chat, aencode_chat])
def test_signatures(public):
    parameters = inspect.signature(public).parameters
    assert (parameters["describe"].default, parameters["max_held_size"].default) == (None, 64 << 20)
