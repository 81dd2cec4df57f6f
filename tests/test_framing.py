import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.decoding import events_of, every_way, until_error

from sse_fast import EventTooLargeError, SSEDecoder, TruncatedStreamError, encode_event
from sse_fast import ServerSentEvent as Event


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (b"data:a\n\ndata:  b\n\n", [Event(data="a"), Event(data=" b")]),
        (b"data\n\ndata\ndata\n\n", [Event(data=""), Event(data="\n")]),
        (b"\xef\xbb\xbfdata: a\n\n\xef\xbb\xbfdata: b\n\n", [Event(data="a")]),
        (b"event: x\n\ndata: a\n\n", [Event(data="a")]),
        (b"event: x\nevent:\ndata: a\n\nevent: y\ndata: b\n\n", [Event(data="a"), Event("y", "b")]),
        (
            b"id: 1\ndata: a\n\ndata: b\n\nid\ndata: c\n\n",
            [Event(data="a", id="1"), Event(data="b", id="1"), Event(data="c")],
        ),
        (b"id: 1\nid: 2\0\ndata: a\n\n", [Event(data="a", id="1")]),
        (
            b"retry: 010\ndata: a\n\nretry: 1x\nretry: -1\nretry\ndata: b\n\n",
            [Event(data="a", retry=10), Event(data="b")],
        ),
        (b"retry: " + b"9" * 5000 + b"\ndata: a\n\n", [Event(data="a")]),
        (b"Data: x\ndata : x\ndatas: x\n data: x\n: data\ndata: a:b\n\n", [Event(data="a:b")]),
        (b"data: a\rdata: b\r\ndata: c\n\r", [Event(data="a\nb\nc")]),
        (b"data: \xe6\x97\ndata: \xa5\0\n\n", [Event(data="\ufffd\n\ufffd\0")]),
        (b"data: a\n\nevent: unfinished", [Event(data="a")]),
    ],
    ids=lambda value: ascii(value)[:40],
)
def test_fields(decoders, body, expected):
    for chunks in every_way(body):
        assert list(events_of(decoders.SSEDecoder(), chunks)) == expected


def test_an_event_does_not_wait_for_the_byte_after_cr(decoders):
    decoder = decoders.SSEDecoder()
    assert list(decoder.feed(b"data: a\r\n\r")) == [Event(data="a")]
    assert list(decoder.feed(b"")) == []
    assert list(decoder.feed(b"\ndata: b\r\n\r\n")) == [Event(data="b")]


def test_feed_decodes_at_once_and_keeps_no_pointer(decoders):
    decoder, buffer = decoders.SSEDecoder(), bytearray(b"id: 4\ndata: a\n\ndata: b")
    events = decoder.feed(memoryview(buffer))
    buffer[:] = b"x" * 10_000
    assert decoder.last_event_id == "4"
    assert [event.data for event in (*events, *decoder.feed(b"\n\n"))] == ["a", "b"]


def test_reconnection_state_leaves_out_a_cut_event(decoders):
    decoder = decoders.SSEDecoder(last_event_id="0")
    seen, error = until_error(events_of(decoder, [b"data: a\n\nretry: 5\nid: 1\n\nid: 2\nevent: x\ndata: b"]))
    assert seen == [Event(data="a", id="0")]
    assert isinstance(error, TruncatedStreamError) and error.pending == Event("x", "b", "2")
    assert (decoder.last_event_id, decoder.retry) == ("1", 5)


def test_str_is_refused_with_a_reason(decoders):
    with pytest.raises(TypeError, match="bytes, not str"):
        decoders.SSEDecoder().feed("data: a\n\n")


def test_events_come_before_the_fault_and_it_stays(decoders):
    decoder = decoders.SSEDecoder(max_event_size=20)
    events = decoder.feed(b"data: a\n\ndata: " + b"x" * 30)
    assert next(events).data == "a"
    for again in (lambda: next(events), lambda: decoder.feed(b"\n\n"), decoder.finish):
        with pytest.raises(EventTooLargeError, match="max_event_size=20"):
            again()


@pytest.mark.parametrize(
    "body", [b"data: 12345\n" * 9, b":" + b"x" * 50, b"event: " + b"x" * 25 + b"\nid: " + b"x" * 25]
)
def test_the_limit_covers_every_kind_of_line(decoders, body):
    for chunks in every_way(body + b"\n\n"):
        assert isinstance(until_error(events_of(decoders.SSEDecoder(max_event_size=40), chunks))[1], EventTooLargeError)


def test_feed_after_finish(decoders):
    decoder = decoders.SSEDecoder()
    assert list(decoder.finish()) == list(decoder.finish()) == []
    with pytest.raises(RuntimeError, match="after finish"):
        decoder.feed(b"")


@pytest.mark.parametrize(
    "data", ['{"a":[1,2.5,"é"]}', "1" * 40, '"\\ud800"', "-Infinity", "[" * 300 + "]" * 300, "1e400"]
)
def test_json_is_what_the_standard_module_gives(decoders, data):
    (event,) = decoders.SSEDecoder().feed(encode_event(data))
    assert repr(event.json()) == repr(json.loads(data))


@pytest.mark.parametrize("data", ["", "[DONE]", '{"a":', "\ufeff1"])
def test_json_raises_where_the_standard_module_does(decoders, data):
    (event,) = decoders.SSEDecoder().feed(encode_event(data))
    with pytest.raises(json.JSONDecodeError):
        event.json()


def test_orjson_is_used_only_when_asked_for(decoders):
    orjson = pytest.importorskip("orjson")
    body = encode_event(str(10**30))
    assert type(next(decoders.SSEDecoder(loads=orjson.loads).feed(body)).json()) is float
    assert next(decoders.SSEDecoder().feed(body)).json() == 10**30


one_line = st.text(st.characters(codec="utf-8", exclude_characters="\r\n\0"), min_size=1)


@given(st.text(st.sampled_from("\r\n :ad\u2028é")), one_line, one_line, st.integers(0, 10**6))
def test_encode_event_reads_back_as_one_event(data, name, id, retry):
    expected = Event(name, data.replace("\r\n", "\n").replace("\r", "\n"), id, retry)
    assert list(SSEDecoder().feed(encode_event(data, name, id, retry))) == [expected]


@pytest.mark.parametrize(
    "fields", [{"event": "a\ndata: b"}, {"id": "a\r"}, {"id": "\0"}, {"retry": "1\ndata: b"}, {"retry": -1}]
)
def test_encode_event_refuses_to_forge(fields):
    with pytest.raises(ValueError, match=next(iter(fields))):
        encode_event("a", **fields)
