"""Misuse raises, and never crashes."""

import importlib
import inspect
import json
import pkgutil
import random
import subprocess
import sys
import sysconfig
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext, suppress
from importlib.machinery import EXTENSION_SUFFIXES
from pathlib import Path

import pytest
from support import streams
from support.decoding import outcome, until_error
from support.frames import END, text, tool

import sse_fast
from sse_fast import ChatDecoder, MalformedStreamError, SSEDecoder, collect, iter_chat, reference

IMMUTABLE_TYPE = 1 << 8  # A flag that compiled classes have.
BOTH = pytest.mark.parametrize("make", [SSEDecoder, ChatDecoder])


@BOTH
def test_wrong_buffers_leave_the_decoder_usable(make):
    decoder = make()
    for wrong in (memoryview(text("p") * 2)[::2], None, 7, [1]):
        with pytest.raises((TypeError, BufferError)):
            decoder.feed(wrong)
    assert len(list(decoder.feed(text("p")))) == 1


@BOTH
def test_init_skipped_or_repeated(make):
    with pytest.raises(RuntimeError, match="__init__"):
        make.__new__(make).feed(b"data: x\n\n")
    with pytest.raises(RuntimeError, match="__init__"):
        make().__init__()
    with pytest.raises(ValueError, match="max_event_size"):
        make(max_event_size=0)


COMPILED = [kind for kind in vars(sse_fast).values() if isinstance(kind, type) and kind.__flags__ & IMMUTABLE_TYPE]


@pytest.mark.parametrize("kind", COMPILED)
def test_no_method_of_a_bare_instance_crashes(kind):
    """Each use gives a value or raises an ordinary exception. A `SystemError` would be a fault of the compiled code."""
    public = [name for name in dir(kind) if name[0] != "_"]
    special = [name for name in ("__repr__", "__hash__", "__next__", "__anext__", "__reduce__") if hasattr(kind, name)]
    outcomes = {}
    for name in public + special:
        for arguments in ((), (b"data: x\n\n",), (sse_fast.TextDelta("p"),)):
            try:
                value = getattr(kind.__new__(kind), name)
                value = value(*arguments) if callable(value) else value
                if inspect.isawaitable(value):
                    value.send(None)
                outcomes[name, arguments] = None
            except Exception as error:
                outcomes[name, arguments] = type(error)
    with pytest.raises((TypeError, sse_fast.TruncatedStreamError)) if kind is not sse_fast.Done else nullcontext():
        collect([kind.__new__(kind)])
    assert public and SystemError not in outcomes.values()
    if hasattr(kind, "feed"):
        assert outcomes["feed", (b"data: x\n\n",)] is outcomes["finish", ()] is RuntimeError


def test_every_compiled_class_is_tried():
    assert {ChatDecoder, SSEDecoder, sse_fast.Usage, sse_fast.EventIterator, sse_fast.ChatEncoder} <= set(COMPILED)


def test_loads_that_raises():
    def loads(raw):
        if b"boom" in raw:
            raise KeyError("boom")
        return json.loads(raw)

    decoder = ChatDecoder(loads=loads)
    events = decoder.feed(text("p") + tool(0, "boom"))
    assert next(events).text == "p"
    for again in (lambda: next(events), lambda: decoder.feed(END)):
        with pytest.raises(KeyError, match="boom"):
            again()


def test_loads_that_gives_no_dict():
    with pytest.raises(TypeError, match="loads must give a dict"):
        ChatDecoder(loads=lambda raw: object()).feed(text("p"))


def test_loads_that_calls_feed():
    decoder = ChatDecoder(loads=lambda raw: decoder.feed(b"x" * 100_000))
    decoder.feed(text("p")[:9])
    with pytest.raises(RuntimeError, match="in use"):
        decoder.feed(text("p")[9:])


def test_loads_that_changes_the_buffer():
    buffer = bytearray(text("p") * 3)

    def loads(raw):
        with pytest.raises(BufferError):
            buffer.clear()
        buffer[:] = b"\\" * len(buffer)
        return json.loads(raw)

    assert list(ChatDecoder(loads=loads).feed(buffer)) == [sse_fast.TextDelta("p")]


def test_a_source_that_reads_or_closes_its_own_iterator():
    def source(action):
        yield text("p")
        action()
        yield END

    events = iter_chat(source(lambda: next(events)))
    assert isinstance(until_error(events)[1].__cause__, RuntimeError)
    events = iter_chat(source(lambda: events.close()))
    assert collect(events).text == "p"


@pytest.mark.parametrize("depth", [900, 100_000])
def test_deep_nesting(decoders, depth):
    nested = b"[" * depth + b"]" * depth
    body = text(
        "p"
    ) * 2 + b'data: {"citations":%s,"choices":[{"delta":{"tool_calls":[{"function":{"arguments":%s}}]}}]}\n\n' % (
        nested,
        nested,
    )
    seen, error = until_error(decoders.ChatDecoder().feed(body + body + END))
    assert seen[:2] == [sse_fast.TextDelta("p")] * 2
    assert isinstance(error, MalformedStreamError) or isinstance(seen[-1], sse_fast.Done)


def test_one_decoder_on_two_threads():
    inside, leave = threading.Event(), threading.Event()

    def loads(raw):
        inside.set()
        leave.wait(30)
        return json.loads(raw)

    decoder = ChatDecoder(loads=loads)
    with ThreadPoolExecutor() as pool:
        first = pool.submit(decoder.feed, text("p"))
        inside.wait(30)
        with pytest.raises(RuntimeError, match="another thread"):
            decoder.feed(text("q"))
        leave.set()
    assert list(first.result()) == [sse_fast.TextDelta("p")]


@BOTH
def test_threads_racing_on_one_decoder_lose_nothing(make):
    decoder = make()
    events = iter_chat([text("w") * 20_000 + END])

    def hammer(_):
        fed = got = 0
        for _ in range(5000):
            with suppress(RuntimeError):
                got += len(list(decoder.feed(text("w\n"))))
                fed += 1
            with suppress(RuntimeError):
                assert next(events).text == "w"
        return fed - got

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(hammer, range(4))) == [0] * 4


def test_decoders_on_different_threads_are_independent():
    bodies = [streams.encode(rng, streams.values(rng)) for rng in map(random.Random, range(100))]

    def decode_all(_):
        return [outcome(iter_chat([body])) for body in bodies]

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(decode_all, range(8))) == [decode_all(0)] * 8


def test_the_extensions_are_what_is_loaded():
    names = ["_framing.lines", "_framing.sse", "_chat.decoder", "_chat.reader", "_chat.dialect", "_sources.iterators"]
    names += [
        f"_chat.dialects.{module.name}.reading" for module in pkgutil.iter_modules(sse_fast._chat.dialects.__path__)
    ]
    for name in names:
        assert importlib.import_module(f"sse_fast.{name}").__file__.endswith(tuple(EXTENSION_SUFFIXES))


def test_importing_loads_no_client_and_leaves_the_gil_alone():
    script = (
        "import sys, sse_fast; print(*sys.modules); import sse_fast.compat._sdks, sse_fast.runnable; "
        "print(getattr(sys, '_is_gil_enabled', lambda: True)())"
    )
    *modules, gil = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    unwanted = {
        "httpx",
        "httpx2",
        "aiohttp",
        "requests",
        "openai",
        "anthropic",
        "orjson",
        "asyncio",
        "sse_fast.runnable",
    }
    assert not unwanted & set(modules)
    assert gil == str(not sysconfig.get_config_var("Py_GIL_DISABLED"))


def test_the_reference_runs_the_dialects_source():
    files = set()
    sys.setprofile(lambda frame, event, argument: files.add(Path(frame.f_code.co_filename).parts[-2:]))
    try:
        reference.ChatDecoder().feed(text("p") + END)
    finally:
        sys.setprofile(None)
    assert {("openai", "reading.py"), ("_chat", "state.py"), ("_framing", "line_framer.py")} <= files
