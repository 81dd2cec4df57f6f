"""Bytes in memory to the bytes of another dialect, beside a loop that forwards only the fragments."""

import json
from functools import partial

import inputs
import msgspec
import peers
import pytest

from sse_fast import aencode_chat, aiter_chat, encode_chat, iter_chat

TARGETS = pytest.mark.parametrize("target", ["openai", "anthropic", "responses"])
encode = msgspec.json.Encoder().encode


def as_openai(text):
    return b"data: " + encode({"choices": [{"index": 0, "delta": {"content": text}}]}) + b"\n\n"


def as_anthropic(text):
    event = {"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": text}}
    return b"event: content_block_delta\ndata: " + encode(event) + b"\n\n"


def as_responses(text):
    event = {"type": "response.output_text.delta", "output_index": 0, "content_index": 0, "delta": text}
    return b"event: response.output_text.delta\ndata: " + encode(event) + b"\n\n"


FRAMES = {"openai": as_openai, "anthropic": as_anthropic, "responses": as_responses}


def by_hand(read, target, chunks):
    """It writes no opening or closing events, ids, usage or errors."""
    return list(map(FRAMES[target], read(chunks)))


def translated(target, chunks):
    return list(encode_chat(iter_chat(chunks), target))


def translated_async(target, chunks):
    async def arriving():
        for chunk in chunks:
            yield chunk

    async def read():
        return [part async for part in aencode_chat(aiter_chat(arriving()), target)]

    try:
        read().send(None)  # Nothing here waits, so no event loop is timed.
    except StopIteration as stop:
        return stop.value


def said_in(parts):
    events = list(iter_chat(parts, lenient=True))
    said = inputs.fragments(events)
    is_wrapped = events[-1].dialect == "anthropic" and said.startswith('{"input":')  # Arguments that are no JSON.
    return json.loads(said)["input"] if is_wrapped else said


@TARGETS
@pytest.mark.parametrize("writer", ["sse-fast", "sse-fast async", "typed msgspec loop"])
def test_writing(request, label, name, source, target, writer):
    if source.dialect not in peers.TYPED:
        pytest.skip("no chat stream")
    streams = [inputs.cut(stream.body, "frame") for stream in source.streams]
    run = {
        "sse-fast": partial(translated, target),
        "sse-fast async": partial(translated_async, target),
        "typed msgspec loop": partial(by_hand, peers.chat_readers(source.dialect)["typed msgspec loop"], target),
    }[writer]
    if not request.config.getoption("streams"):  # A user's own may have refusals and choices that do not carry over.
        for chunks, stream in zip(streams, source.streams, strict=True):
            assert said_in(run(chunks)) == stream.said
    label("writing", f"{name}, as {target}", writer, source.frames)(lambda: [len(run(chunks)) for chunks in streams])
