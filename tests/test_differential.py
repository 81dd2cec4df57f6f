"""The compiled decoders, with their fast path, against the reference."""

import json
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import aws, streams
from support.decoding import check_agreement, events_of, outcome
from support.frames import DONE, END, SAY, START, STOP, delta, frame, text, tool, typed

import sse_fast

seeds = st.integers(0, 2**32).map(random.Random)
PIECES = [
    *(b"data", b"data: ", b"event: ", b"id: ", b"retry: ", b"error", b":", b" ", b"\n", b"\n\n", b"\r", b"\r\n", b"7"),
    *(b"\0", b"\xef\xbb\xbf", b"\xe6\x97", b"\xa5", b"{", b"}", b"[", b"[DONE]", b"null", text("p"), text("q")[6:-2]),
]


def cuts(rng, body):
    return rng.choices(range(len(body) + 1), k=rng.choice([0, 3, 40]))


@settings(max_examples=500)
@given(
    st.lists(st.sampled_from(PIECES), max_size=30).map(b"".join),
    seeds,
    st.sampled_from([1, 12, 30, 60, 999]),
    st.booleans(),
)
def test_any_lines(body, rng, limit, lenient):
    check_agreement(body, cuts(rng, body), max_event_size=limit, lenient=lenient)


@settings(max_examples=300)
@given(seeds, st.sampled_from([200, 260, 1 << 20]))
def test_healthy_streams(rng, limit):
    body = streams.stream(rng, end=rng.choice([b"", DONE]))
    check_agreement(body, cuts(rng, body), max_event_size=limit)


@settings(max_examples=1500)
@given(seeds, st.integers(1, 3))
def test_one_member_or_value_changed(rng, changes):
    body = streams.stream(rng, changes=changes)
    check_agreement(body, cuts(rng, body))


@settings(max_examples=1000)
@given(
    seeds,
    st.sampled_from([b"", *(bytes([byte]) for byte in b'"\\\n\r\t {}[],:0e-.u\x00\xff\xc3')]),
    st.integers(0, 1),
    st.booleans(),
)
def test_one_byte_changed(rng, new, removed, lenient):
    body = streams.stream(rng)
    at = rng.randrange(len(body))
    body = body[:at] + new + body[at + removed :]
    check_agreement(body, cuts(rng, body), lenient=lenient)


def test_every_byte_of_a_frame_in_a_run():
    def make(n):
        choice = {"delta": {"content": f"w\n{n}"}, "logprobs": {"content": [{"p": -n / 3, "b": [n]}]}}
        return frame({"id": f"i{n}", "t": n, "choices": [choice], "usage": {"prompt_tokens": n * 9}})

    run, last = b"".join(map(make, range(1, 4))), make(4)
    for at in range(len(last)):
        for new in (b"", b'"', b"\\", b"0", b" ", b"\n", b"]", b"\xff"):
            check_agreement(run + last[:at] + new + last[at + 1 :] + DONE)


@pytest.mark.parametrize(
    "shape",
    [
        '{"choices":[{"delta":{"content":"%s","content":"a"}}]}',
        '{"choices":[{"delta":{"content":"%s","con\\u0074ent":"a"}}]}',
        '{"choices":[{"text":"%s","delta":{"content":["a"]}}]}',
        '{"choices":[{"delta":{"reasoning":"%s","reasoning_details":[{"text":"a"}]}}]}',
        '{"choices":[{"delta":{"reasoning_details":[{"text":"%s","summary":"a"}]}}]}',
        '{"choices":[{"delta":{"content":"a"}}],"error":"%s","error":null}',
        '{"id":"%s","id":"","choices":[{"delta":{"content":"a"}}]}',
        '{"type":"response.output_text.done","output_index":0,"text":"a","delta":"%s"}',
        '{"type":"response.output_text.delta","item_id":"%s","delta":"a"}',
    ],
)
def test_values_that_only_look_like_the_fragment(shape):
    check_agreement("".join(f"data: {shape % word}\n\n" for word in ("a", "a", "a", "b", "", "a")).encode() + DONE)


def test_an_error_member_that_fills_in_mid_run():
    frames = [frame({"error": error, "choices": [{"delta": {"content": "a"}}]}) for error in ("", "", "", "m")]
    check_agreement(b"".join(frames) + DONE)


RUNS = {
    "padding": lambda n: frame({"choices": [{"delta": {"content": f"w{n}"}}], "created": n, "p": "z" * (n % 9)}),
    "ids": lambda n: frame({"id": f"c{n}", "choices": [{"delta": {"content": "w", "token_id": n or None}}]}),
    "usage": lambda n: frame({"choices": [{"delta": {"content": "w"}}], "usage": {"completion_tokens": n}}),
    "escapes": lambda n: text(f'"\n{n}\\🎉é'),
    "choices": lambda n: text(f"w{n}", n % 3),
    "calls": lambda n: tool(n % 2, args=f"{n},"),
    "mirrors": lambda n: delta(reasoning=f"w{n}", reasoning_details=[{"type": "reasoning.text", "text": f"w{n}"}]),
    "logprobs": lambda n: frame(
        {"choices": [{"delta": {"content": "w"}, "logprobs": {"content": [[n]] * (1 + n % 3)}}]}
    ),
    "spaces": lambda n: SAY.split(b"\n\n")[1][:-1] + b" " * (n % 7) + b"}\n\n",
    "sequence": lambda n: typed("response.output_text.delta", output_index=0, delta="w", sequence_number=n),
    "gemini": lambda n: frame(
        {"candidates": [{"content": {"parts": [{"text": f"w{n}"}]}}], "usageMetadata": {"totalTokenCount": n}}
    ),
    "ollama": lambda n: b'{"model":"m","created_at":"%d","message":{"content":"w%d"},"done":false}\n' % (n, n),
    "cohere": lambda n: typed("content-delta", index=0, delta={"message": {"content": {"text": f"w{n}"}}}),
    "interactions": lambda n: frame(
        {"event_type": "step.delta", "event_id": f"e{n}", "index": 0, "delta": {"type": "text", "text": f"w{n}"}}
    ),
}


@pytest.mark.parametrize("name", RUNS)
def test_the_fast_path_takes_what_real_streams_vary(name):
    body = b"".join(map(RUNS[name], range(200)))
    decoder = sse_fast.ChatDecoder()
    assert list(decoder.feed(body))
    assert decoder._repeated_lines >= 190
    check_agreement(body, range(0, len(body), 1400), lenient=True)

    parsed = []
    sse_fast.ChatDecoder(loads=lambda raw: parsed.append(raw) or json.loads(raw)).feed(body)
    assert sum(b"delta" in raw or b"candidates" in raw for raw in parsed) <= 10


@pytest.mark.parametrize("wrap", [aws.events, aws.chunk])
def test_the_fast_path_takes_aws_messages(wrap):
    deltas = [{"contentBlockIndex": n, "delta": {"text": f"w{n}"}, "p": "z" * (n % 9)} for n in range(200)]
    body = b"".join(wrap({"contentBlockDelta": each}) for each in deltas)
    parsed = []
    decoder = sse_fast.ChatDecoder(loads=lambda raw: parsed.append(raw) or json.loads(raw))
    assert [event.text for event in decoder.feed(body)] == [f"w{n}" for n in range(200)]
    assert len(parsed) <= 10


def test_a_stream_that_starts_repeating_late_is_still_learned():
    decoder = sse_fast.ChatDecoder()
    decoder.feed(b"".join(frame({f"k{n}": 1, "choices": [{"delta": {"content": "w"}}]}) for n in range(1000)))
    assert decoder._repeated_lines == 0
    decoder.feed(text("w") * 1000)
    assert decoder._repeated_lines > 800


def test_streams_do_not_learn_from_each_other():
    sse_fast.ChatDecoder().feed(text("w") * 9)
    decoder = sse_fast.ChatDecoder()
    decoder.feed(text("w"))
    assert decoder._repeated_lines == 0


@pytest.mark.parametrize("parser", ["json", "orjson"])
def test_other_parsers_give_the_same(parser):
    loads = pytest.importorskip(parser).loads
    for rng in map(random.Random, range(40)):
        body = streams.stream(rng)
        assert outcome(sse_fast.iter_chat([body], loads=loads)) == outcome(sse_fast.iter_chat([body]))


def test_a_parser_gets_whole_every_frame_that_is_no_repetition():
    parsed = []
    frames = [frame({f"k{n}": 1, "choices": [{"delta": {"content": "w"}}]}) for n in range(20)]
    decoder = sse_fast.ChatDecoder(loads=lambda raw: parsed.append(raw) or json.loads(raw))
    decoder.feed(b"".join(frames))
    assert parsed == [each[6:-2] for each in frames]


def test_a_parser_that_changes_text_sees_frames_only_until_it_leaves_one_unchanged():
    def redacted(*words):
        decoder = sse_fast.ChatDecoder(loads=lambda raw: json.loads(raw.replace(b"secret", b"*")))
        return sse_fast.collect(events_of(decoder, [*map(text, words), END])).text

    assert redacted("secret", "secret", "secret", "secret") == "****"
    assert redacted("a", "a", "a", "secret") == "aaasecret"  # As the manual says, `loads` is no filter.


def test_a_held_block_counts_fast_fragments_against_the_limit():
    start = typed("content_block_start", index=0, content_block={"type": "server_tool_use"})
    fragment = typed("content_block_delta", index=0, delta={"type": "input_json_delta", "partial_json": "x" * 50})
    body = START + start + fragment * 40 + STOP
    check_agreement(body, max_event_size=1000)
    with pytest.raises(sse_fast.EventTooLargeError):
        list(sse_fast.iter_chat([body], max_event_size=1000))
