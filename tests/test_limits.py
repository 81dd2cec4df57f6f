"""Time and memory. Nothing is timed: at these sizes, quadratic work would not end."""

import gc
import sys
import tracemalloc
from contextlib import contextmanager, suppress
from itertools import chain, repeat
from types import SimpleNamespace

import pytest
from support.frames import DONE, END, SAY, START, STOP, frame, text, tool, typed

import sse_fast
from sse_fast import (
    ChatDecoder,
    EventTooLargeError,
    MalformedStreamError,
    SSEDecoder,
    StreamError,
    collect,
    iter_chat,
    iter_sse,
)

BOTH = pytest.mark.parametrize("make", [SSEDecoder, ChatDecoder])


@contextmanager
def memory():
    used = SimpleNamespace()
    tracemalloc.start()
    try:
        yield used
        used.now, used.peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()


def test_one_huge_line_in_small_reads():
    head, tail = text("|").split(b"|")
    chunks = [text("w") * 3, head, *[b"x" * 1024] * 32768, tail]
    assert len(collect(iter_chat([*chunks, END])).text) == 3 + (32 << 20)
    assert len(list(iter_sse(chunks))[-1].data) > 32 << 20


@pytest.mark.parametrize("newline", [b"\n", b"\r", b"\r\n"])
def test_a_million_events_in_one_read(newline):
    assert sum(1 for _ in SSEDecoder().feed((b"data: x" + newline * 2) * 1_000_000)) == 1_000_000
    assert sum(1 for _ in iter_chat([text("x").replace(b"\n", newline) * 1_000_000 + DONE])) == 1_000_001


def test_a_call_with_very_many_fragments():
    body = tool(0, "a", "f", "[") + tool(0, args="1,") * 300_000 + tool(0, args="1]") + END
    assert len(collect(iter_chat([body])).tool_calls[0].json()) == 300_001


def test_one_frame_over_very_many_lines():
    body = b'data: {"choices":[{"delta":{"content":"p"}}\n' + b"data: ,{}\n" * 300_000 + b"data: ]}\n\n"
    assert collect(iter_chat([body + END])).text == "p"


@BOTH
@pytest.mark.parametrize("chunk", [b"x" * 1000, b"data: x\n" * 100, b"data:\n" * 100], ids=["line", "data", "empty"])
def test_endless_input_is_refused_at_the_limit(make, chunk):
    decoder = make(max_event_size=100_000)
    with memory() as used, pytest.raises(EventTooLargeError):
        for _ in range(10_000):
            list(decoder.feed(chunk))
    assert used.peak < 400_000


@pytest.mark.parametrize("iterate", [iter_sse, iter_chat])
@pytest.mark.parametrize(
    "chunk", [b": hb\n", b"data: null\n\n", b"event: ping\nid: 1\n", text("w"), tool(0, args="w")], ids=range(5)
)
def test_memory_is_flat(iterate, chunk):
    with memory() as used:
        for _ in iterate(chain(repeat(chunk, 1_000_000 if chunk == text("w") else 50_000), [END]), max_event_size=1000):
            pass
    assert used.peak < 30_000


@BOTH
def test_a_decoder_is_small_and_gives_large_buffers_back(make):
    with memory() as used:
        decoders = [make() for _ in range(100)]
    assert used.now < 2048 * 100
    large = text("é\n" * 2_000_000)
    with memory() as used:
        for part in (text("w"), large[:100], large[100:], large[:-1], b"data: \n\n"):
            list(decoders[0].feed(part))
    assert used.now < 100_000


@pytest.mark.parametrize(
    ("make", "limit"),
    [
        (lambda n: text("w", n), "1024 choices"),
        (lambda n: text("w", 10**18), "1024 choices"),
        (lambda n: tool(n, f"c{n}", "f"), "16384 tool calls"),
        (lambda n: typed("content_block_start", index=n, content_block={"type": "x"}), "16384 tool calls"),
        (lambda n: typed("response.output_text.delta", output_index=n), "16384 tool calls"),
    ],
)
def test_endless_choices_and_calls_are_refused(make, limit):
    with pytest.raises(MalformedStreamError, match=limit):
        collect(iter_chat(map(make, range(20_000))))


def test_a_million_decoders_leak_nothing():
    scored = frame({"choices": [{"delta": {"content": "é\n"}, "logprobs": {"content": [1]}}], "usage": {"a": 1}})
    bodies = [
        scored * 2 + DONE,
        text("w") + b"data: {",
        b'error: {"code":1}\n',
        b"data: " + b"x" * 300,
        START + SAY + STOP,
    ]

    def churn(rounds):
        for _ in range(rounds):
            for body in bodies:
                for iterate in (iter_sse, iter_chat):
                    with suppress(StreamError):
                        list(iterate([body], max_event_size=200))
        for _ in range(rounds // 20):
            for body in bodies:
                with suppress(StreamError):
                    collect(iter_chat(iter([bytearray(body)])))
                with suppress(StreamError):
                    list(ChatDecoder().feed(body))
                with suppress(StreamError):
                    next(iter_sse([body]), None)
                with suppress(StopIteration, StreamError, TypeError):
                    anext(sse_fast.aiter_chat([body, "text"])).send(None)
        gc.collect()
        return sys.getallocatedblocks(), *map(sys.getrefcount, (*bodies, sse_fast.TextDelta, StreamError, None))

    churn(100)
    before, after = churn(100), churn(100_000)
    assert max(abs(a - b) for a, b in zip(after, before, strict=True)) < 500


LARGE = "x" * 900_000


def start(index, **block):
    return typed("content_block_start", index=index, content_block=block)


def path(choice, steps):
    call = {"name": "f", "willContinue": True, "partialArgs": [{"jsonPath": "$" + steps, "numberValue": 1}]}
    return frame({"candidates": [{"index": choice, "content": {"parts": [{"functionCall": call}]}}]})


TINY = typed("content_block_delta", index=0, delta={"type": "input_json_delta", "partial_json": "é"})
HOARDS = {
    "extras": lambda n: frame({"choices": [{"delta": {f"k{n}": [[]] * 200_000 + [1]}}]}) if n < 3 else b"",
    "large extras": lambda n: frame({"choices": [{"delta": {f"k{n}": [LARGE]}}]}),
    "call ids": lambda n: tool(n, f"{n}{LARGE}", "f"),
    "finish reasons": lambda n: frame({"choices": [{"index": n, "finish_reason": LARGE}]}),
    "second objects": lambda n: tool(0, "a", "f", '{"k":1}{') if n == 0 else tool(0, args=LARGE),
    "usage members": lambda n: typed("message_delta", usage={f"k{n}": LARGE}),
    "open blocks": lambda n: start(n, type="x", data=LARGE),
    "tiny fragments": lambda n: start(0, type="server_tool_use") if n == 0 else TINY * 12_000,
    "item ids": lambda n: typed("response.output_item.added", output_index=n, item={"id": f"{n}{LARGE}"}),
    "text": lambda n: typed("response.output_text.delta", output_index=n, delta=LARGE),
    "a deep path": lambda n: path(0, ".a" * 400_000),
    "long paths": lambda n: path(n, "." + LARGE),
}


@pytest.mark.parametrize("name", HOARDS)
def test_all_that_is_kept_is_bounded(name):
    decoder = ChatDecoder(max_event_size=1 << 20)
    with memory() as used, suppress(EventTooLargeError, MalformedStreamError):
        for number in range(40):
            decoder.feed(HOARDS[name](number))
    assert used.now < 16 << 20


def test_turns_with_very_many_citations():
    cite = typed("content_block_delta", index=0, delta={"type": "citations_delta", "citation": {"n": 1}})
    say = typed("content_block_delta", index=0, delta={"type": "text_delta", "text": "x" * 500})
    (message,) = collect(iter_chat([START + SAY + (cite + say) * 60_000 + STOP])).to_messages()
    assert len(message["content"][0]["citations"]) == 60_000
    note = typed("response.output_text.annotation.added", output_index=0, annotation={"n": 1})
    write = typed("response.output_text.delta", output_index=0, delta="x" * 500)
    (item,) = collect(iter_chat([(write + note) * 60_000 + typed("response.completed")])).to_messages()
    assert len(item["content"][0]["annotations"]) == 60_000


def test_call_indexes_that_collide_as_integers():
    indexes = [number * sys.hash_info.modulus for number in range(16_000)]
    body = b"".join(tool(index, f"c{index}", "f") for index in indexes)
    body += (tool(indexes[-1], args=" ") + tool(indexes[-2], "other", args=" ")) * 60_000
    assert len(collect(iter_chat([body + END])).tool_calls) == 16_000
