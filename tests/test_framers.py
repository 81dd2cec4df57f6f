"""The framings other than SSE: AWS's event-stream, JSON lines and a JSON array."""

import json
import random
import struct

import pytest
from support import aws, streams
from support.decoding import check_agreement, cut, events_of, outcome, read, until_error
from support.frames import DONE

import sse_fast
from sse_fast import EventTooLargeError, MalformedStreamError, ProviderError, TruncatedStreamError

SAY = aws.events({"contentBlockDelta": {"delta": {"text": "p"}}})
STOP = aws.events({"messageStop": {"stopReason": "end_turn"}})
NAMED = aws.header(":event-type", "contentBlockDelta")
FRAMINGS = pytest.mark.parametrize("dialect", streams.OWN_FRAMINGS)


def sample(dialect, seed=2):
    rng = random.Random(seed)
    frames = streams.values(rng, dialect)
    return streams.OWN_FRAMINGS[dialect](rng, frames), streams.encode(rng, frames)


@FRAMINGS
def test_any_cut_gives_what_sse_does(dialect):
    body, as_sse = sample(dialect)
    expected = outcome(sse_fast.iter_chat([as_sse]))
    assert all(outcome(sse_fast.iter_chat(cut(body, [at]))) == expected for at in range(len(body)))
    check_agreement(body, range(len(body)))


@FRAMINGS
def test_input_that_ends_early_is_truncated(dialect):
    body = SAY + STOP if dialect == "bedrock" else sample(dialect)[0].rstrip(b"\r\n")
    for size in range(2, len(body)):
        assert type(until_error(sse_fast.iter_chat([body[:size]]))[1]) is TruncatedStreamError, size


@pytest.mark.parametrize("dialect", ["ollama", "cohere", "bedrock", "interactions"])
def test_an_end_marker_does_not_make_a_cut_stream_whole(dialect):
    rng = random.Random(3)
    frames = streams.values(rng, dialect)
    for count in range(1, len(frames) - (dialect == "bedrock")):  # There only usage follows the stop.
        with pytest.raises(TruncatedStreamError):
            list(sse_fast.iter_chat(streams.encode(rng, frames[:count], DONE)))


@pytest.mark.parametrize("head", [b'[{"k":"', b'{"k":"', b'{\n"k":"', aws.sealed(struct.pack(">II", 5000, 0))[:12]])
def test_the_limit_holds_before_a_frame_ends(decoders, head):
    decoder = decoders.ChatDecoder(max_event_size=1000)
    with pytest.raises(EventTooLargeError):
        list(decoder.feed(head + b"x" * 1001 * (head[0] > 0)))


def test_the_limit_is_for_one_message():
    assert read(SAY * 50 + STOP, max_event_size=len(SAY)).text == "p" * 50
    with pytest.raises(EventTooLargeError):
        read(SAY + STOP, max_event_size=len(SAY) - 1)


def test_the_deltas_of_a_held_block_count_against_the_limit():
    delta = aws.events({"contentBlockDelta": {"delta": {"reasoningContent": {"redactedContent": "AAAA"}}}})
    with pytest.raises(EventTooLargeError):
        read(delta * 50 + STOP, max_event_size=1000)


def test_every_changed_bit_is_noticed():
    for at in range(len(SAY) * 8):
        damaged = (int.from_bytes(SAY) ^ 1 << at).to_bytes(len(SAY))
        events, error = until_error(sse_fast.iter_chat([SAY + damaged + STOP]))
        assert (len(events), type(error), "checksum" in str(error)) == (1, MalformedStreamError, True)


@pytest.mark.parametrize(
    ("message", "problem"),
    [
        (aws.sealed(struct.pack(">II", 0, 0)), "too small"),
        (aws.sealed(struct.pack(">II", 15, 0)), "too small"),
        (aws.sealed(struct.pack(">II", 20, 5), b"1234"), "too small"),
        (aws.sealed(struct.pack(">II", 20, 2**32 - 1), b"1234"), "too small"),
        (aws.sealed(struct.pack(">II", 1 << 20, 1 << 19)), "longer headers"),
        *((aws.message(NAMED[:size], {}), "cannot be read") for size in (1, 12, 13, 14, 15, len(NAMED) - 1)),
        (aws.message(b"\1a\x0a", {}), "cannot be read"),
        (aws.message(NAMED + NAMED, {}), "twice"),
        (aws.message(NAMED, b'{"delta":'), "not valid JSON"),
        (aws.event("chunk", {}), "no base64"),
        (aws.event("chunk", []), "no base64"),
        (aws.event("chunk", {"bytes": "é"}), "no base64"),
        (aws.event("chunk", {"bytes": 1}), "no base64"),
        (aws.chunk(b'{"k"'), "not valid JSON"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_message_is_named(message, problem):
    with pytest.raises(MalformedStreamError, match=problem) as caught:
        read(SAY + message + STOP)
    assert caught.value.partial.text == "p"


def test_an_error_message():
    fields = {":message-type": "error", ":error-code": "InternalError", ":error-message": "m"}
    with pytest.raises(ProviderError) as caught:
        read(SAY + aws.message(b"".join(aws.header(*field) for field in fields.items()), b""))
    assert (caught.value.message, caught.value.code) == ("m", "InternalError")


def test_unknown_events_are_skipped():
    others = aws.event("initial-response", {}) + aws.event('"', b"") + aws.message(b"", b"")
    assert read(others + SAY + others + STOP).text == "p"


def test_headers_of_every_type_are_read_as_botocore_reads_them():
    eventstream = pytest.importorskip("botocore.eventstream")
    values = [b"", b"", bytes(1), bytes(2), bytes(4), bytes(8), b"\0\2ab", b"\0\0", bytes(8), bytes(16)]
    headers = [bytes([1, ord("a") + kind, kind]) + value for kind, value in enumerate(values)]
    rng = random.Random(0)
    messages = eventstream.EventStreamBuffer()
    body = b""
    for word in streams.WORDS:
        chosen = [*rng.sample(headers, rng.randint(0, len(headers))), NAMED]
        body += aws.message(b"".join(rng.sample(chosen, len(chosen))), {"delta": {"text": word}})
    messages.add_data(body)
    assert [event.text for event in sse_fast.ChatDecoder().feed(body)] == [
        json.loads(message.payload)["delta"]["text"] for message in messages
    ]


@pytest.mark.parametrize("junk", [b"<html>{}", b'{"k":}', b'"a"}'])
def test_what_is_no_json_in_an_array(decoders, junk):
    part = b'{"candidates":[{"content":{"parts":[{"text":"p"}]},"finishReason":"STOP"}]}'
    events, error = until_error(events_of(decoders.ChatDecoder(), [b"[%b,%b]" % (part, junk)]))
    assert (len(events), type(error)) == (1, MalformedStreamError)
