"""What holds in every dialect: line tolerance, endings and errors."""

import json

import pytest
from support.decoding import read
from support.frames import DONE, END, PART, SAY, START, STOP, USAGE, WRITE, candidate, finish, frame, text, typed

import sse_fast
from sse_fast import Done, MalformedStreamError, ProviderError, TextDelta, TruncatedStreamError

CLEAN = text("p") + text("q") + END


@pytest.mark.parametrize(
    "body",
    [
        b"\xef\xbb\xbf" + CLEAN,
        CLEAN.replace(b"\n", b"\r\n"),
        CLEAN.replace(b"\n", b"\r"),
        CLEAN.replace(b"data: ", b"data:"),
        CLEAN.replace(b"data: ", b"  data:  "),
        CLEAN.replace(b"\n\n", b" \t\n"),
        CLEAN.replace(b"\n\n", b"\n\n\n: hb\n\ndata: ping\n\n"),
        CLEAN.replace(b"\n\n", b"\ndata: ping\n"),
        b"HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\n\r\n" + CLEAN,
        CLEAN.replace(b"data: ", b"").removesuffix(b"[DONE]\n\n"),
        b'data: {"choices":[\ndata: {"delta":{"content":"p"}}\ndata: ]}\n\n' + text("q") + END,
    ],
    ids=range(11),
)
def test_streams_as_they_are_sent_and_saved(body):
    assert read(body) == read(CLEAN)


def test_a_whole_line_and_the_end_marker_count_at_once(decoders):
    decoder = decoders.ChatDecoder()
    assert list(decoder.feed(text("p")[:-1])) == [TextDelta("p")]
    assert [type(event) for event in decoder.feed(b"data: [DONE]")] == [Done]
    assert [*decoder.feed(b"\n\ndata: {broken\n\n"), *decoder.finish()] == []


@pytest.mark.parametrize(
    ("dialect", "body"),
    [
        ("openai", text("p") + END),
        ("anthropic", START + SAY + STOP),
        ("responses", WRITE + typed("response.completed")),
        ("gemini", PART + candidate(finishReason="STOP") + DONE),
    ],
)
def test_dialects_are_detected_or_named(dialect, body):
    stripped = b"".join(line for line in body.splitlines(True) if not line.startswith(b"event:"))
    assert read(stripped) == read(body, dialect=dialect)
    assert (read(body).dialect, read(body).text) == (dialect, "p")
    other = "gemini" if dialect == "openai" else "openai"
    with pytest.raises(MalformedStreamError, match=f"the {other} dialect"):
        read(body, dialect=other)


def test_a_wrong_dialect_name(decoders):
    with pytest.raises(ValueError, match="openai, anthropic, responses, gemini"):
        decoders.ChatDecoder("opanai")


def test_every_proper_prefix_fails_until_the_finish_reason_is_whole():
    body = text("p") + text("q") + finish()[:-2]
    for size in range(len(body)):
        with pytest.raises(TruncatedStreamError):
            read(body[:size])


def test_one_unfinished_choice_is_a_truncation():
    with pytest.raises(TruncatedStreamError) as caught:
        read(text("a") + text("b", 1) + finish() + frame({"usage": USAGE}))
    partial = caught.value.partial
    assert [(choice.text, choice.finish_reason) for choice in partial.choices] == [("a", "stop"), ("b", None)]
    assert partial.usage.total_tokens == 5


def test_lenient():
    broken = b'data: {"choices":[\n'
    assert read(text("p") + broken + b"\n" + text("q"), lenient=True).text == "pq"
    assert read(text("p")[:-1] + broken + text("q")[:-1] + DONE, lenient=True).text == "pq"
    with pytest.raises(TruncatedStreamError):
        read(text("p") + broken, lenient=True)
    with pytest.raises(MalformedStreamError):
        read(b"<html>\n", lenient=True)


@pytest.mark.parametrize(
    "body", [b"data: hello\n\n" + DONE, b'{"hello": 1}', b"\xff\xfe" + "data: {}".encode("utf-16-le"), b"{\nhello\n"]
)
def test_other_bodies_are_shown(body):
    with pytest.raises(MalformedStreamError, match=r"hello|\\xff\\xfe"):
        read(body)


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (b"event: error\ndata: plain\ndata: text\n\n", ("plain\ntext", None, None, False)),
        (b"event: error\ndata: plain", ("plain", None, None, False)),
        (b'data: {"message":"m"}\nevent: error\n\n', ("m", None, None, False)),
        (frame({"object": "error", "message": "m", "code": 500}), ("m", 500, None, True)),
        (frame({"error": {"message": "m", "code": "429"}}), ("m", 429, None, True)),
        (
            frame({"error": {"message": "m", "code": "insufficient_quota", "status": 429}}),
            ("m", 429, "insufficient_quota", False),
        ),
        (typed("error", error={"type": "overloaded_error", "message": "m"}), ("m", None, "overloaded_error", True)),
        (
            b'[{\n"error": {"code": 400, "message": "m", "status": "INVALID_ARGUMENT"}}\n]',
            ("m", 400, "INVALID_ARGUMENT", False),
        ),
        (
            frame({"choices": [{"finish_reason": "error", "error": {"code": 502, "message": "m"}}]}),
            ("m", 502, None, True),
        ),
        (frame({"choices": [], "x_groq": {"error": "m"}}), ("m", None, None, False)),
    ],
    ids=range(10),
)
def test_provider_errors(body, expected):
    with pytest.raises(ProviderError) as caught:
        read(text("p") + body)
    error = caught.value
    assert (error.message, error.status, error.code, error.retryable) == expected
    assert error.partial.text == "p" and error.body


@pytest.mark.parametrize("error", [None, "", {}, {"message": None, "code": 0}, False, 0])
def test_an_empty_error_is_none(error):
    assert read(frame({"error": error, "choices": [{"delta": {"content": "p"}}]}) + END).text == "p"


def test_an_error_without_a_message_shows_what_it_has():
    with pytest.raises(ProviderError, match="overloaded"):
        read(frame({"error": {"reason": "overloaded"}}))


def test_surrogates_pair_up_only_within_a_channel():
    response = read(text("a\ud83c") + text("\udf89", 1) + text("\udf89b\udf89") + text("\ud83c") + DONE)
    assert [choice.text for choice in response.choices] == ["a🎉b\ufffd\ufffd", "\ufffd"]


BODIES = {
    "openai": {
        "id": "i",
        "choices": [
            {
                "message": {
                    "content": "p",
                    "tool_calls": [{"id": "c", "function": {"name": "f", "arguments": '{"k":1}'}}],
                },
                "delta": {"content": ""},
                "finish_reason": "stop",
            }
        ],
        "usage": USAGE,
    },
    "anthropic": {
        "id": "i",
        "type": "message",
        "content": [{"type": "text", "text": "p"}, {"type": "tool_use", "id": "c", "name": "f", "input": {"k": 1}}],
        "stop_reason": "tool_use",
        "usage": {"input_tokens": 3, "output_tokens": 2},
    },
    "responses": {
        "id": "i",
        "object": "response",
        "status": "completed",
        "output": [
            {"type": "message", "content": [{"type": "output_text", "text": "p"}]},
            {"type": "function_call", "call_id": "c", "name": "f", "arguments": '{"k":1}'},
        ],
        "usage": {"input_tokens": 3, "output_tokens": 2},
    },
    "gemini": {
        "responseId": "i",
        "candidates": [
            {
                "content": {"parts": [{"text": "p"}, {"functionCall": {"id": "c", "name": "f", "args": {"k": 1}}}]},
                "finishReason": "STOP",
            }
        ],
        "usageMetadata": {"promptTokenCount": 3, "candidatesTokenCount": 2},
    },
}


@pytest.mark.parametrize("dialect", BODIES)
def test_unstreamed_bodies(dialect):
    body = BODIES[dialect]
    response = read(json.dumps(body, indent=2).encode())
    assert (response.id, response.text, response.finish_reason, response.dialect) == ("i", "p", "tool_calls", dialect)
    assert [(call.id, call.name, call.json()) for call in response.tool_calls] == [("c", "f", {"k": 1})]
    assert response.usage.total_tokens == 5
    for form in (body, json.dumps(body), json.dumps(body).encode(), response):
        again = sse_fast.collect(sse_fast.replay(form))
        assert (again, again.to_messages()) == (response, response.to_messages())
