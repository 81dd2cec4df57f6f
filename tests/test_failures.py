"""A broken answer never passes for a whole one, and a healthy look-alike still does."""

import json

import pytest
from support.decoding import read
from support.frames import DONE, END, PART, SAY, START, STOP, WRITE, candidate, finish, frame, text, typed

from sse_fast import MalformedStreamError, ProviderError, StreamError, TextDelta, TruncatedStreamError, iter_chat


def fault(body, kind=StreamError, **options):
    with pytest.raises(kind) as caught:
        read(body, **options)
    return caught.value


@pytest.mark.parametrize("body", [START + SAY, WRITE, PART, b"", b": hb\n\n"], ids=range(5))
def test_the_end_marker_closes_only_openai_chat(body):
    assert fault(body + DONE, TruncatedStreamError).partial.text == ("p" if b'"p"' in body else "")
    assert read(body + DONE, lenient=True).finish_reason is None


@pytest.mark.parametrize(
    ("report", "expected"),
    [
        ({"code": 429}, {"status": 429}),
        ({"statusCode": 503, "body": "m"}, {"status": 503}),
        ({"code": "Throttling", "message": "m"}, {"code": "Throttling", "message": "m"}),
        ({"choices": None, "base_resp": {"status_code": 1002, "status_msg": "m"}}, {"message": "m"}),
        ({"choices": [], "usage": {"prompt_tokens": 1}, "header": {"code": 10013, "message": "m"}}, {"message": "m"}),
        ({"choices": [{"delta": {}}], "error_type": "bad_request", "error_message": "m"}, {"message": "m"}),
        ({"errors": [{"message": "m"}], "success": False}, {}),
        ({"status": "failed", "message": "m"}, {"message": "m"}),
        ({"detail": "m"}, {"message": "m"}),
        ({"object": "error", "choices": [], "message": "m"}, {"message": "m"}),
    ],
    ids=range(10),
)
def test_errors_under_any_name(report, expected):
    error = fault(text("p") * 3 + frame(report) + END, ProviderError)
    assert {name: getattr(error, name) for name in expected} == expected
    assert (error.partial.text, error.body) == ("ppp", report)


@pytest.mark.parametrize(
    "other",
    [
        {"choices": [], "base_resp": {"status_code": 0, "status_msg": "success"}},
        {"choices": [], "code": 20000, "message": "ok"},
        {"choices": [], "status": 2},
        {"message": "working"},
        {"type": "run", "code": "print(1)", "exit_code": 1},
        {"choices": [], "error_message": "", "errors": []},
    ],
    ids=range(6),
)
def test_what_only_looks_like_an_error(other):
    assert read(text("p") + frame(other) + END).text == "p"


def test_an_error_code_that_turns_bad_in_a_run_of_empty_frames():
    frames = [frame({"choices": [{"delta": {}}], "base_resp": {"status_code": code}}) for code in (0, 0, 0, 0, 1002)]
    fault(b"".join(frames) + END, ProviderError)


@pytest.mark.parametrize(
    ("body", "code"),
    [
        *((finish(reason), reason) for reason in ("abort", "error", "network_error", "insufficient_system_resource")),
        (frame({"choices": [{"finish_reason": "stop", "native_finish_reason": "NETWORK_ERROR"}]}), "NETWORK_ERROR"),
        (candidate(finishReason="MALFORMED_FUNCTION_CALL"), "MALFORMED_FUNCTION_CALL"),
        (candidate(finishReason=9), "MALFORMED_FUNCTION_CALL"),
        (candidate(finishReason="UNEXPECTED_TOOL_CALL"), "UNEXPECTED_TOOL_CALL"),
        (START + typed("message_delta", delta={"stop_reason": "error"}), "error"),
        (WRITE + typed("response.completed", response={"status": "cancelled"}), "cancelled"),
    ],
    ids=range(10),
)
def test_a_finish_reason_that_means_failure(body, code):
    assert fault(body + DONE, ProviderError).code == code


def test_gemini_says_why():
    assert fault(candidate(finishReason="MALFORMED_FUNCTION_CALL", finishMessage="m")).message == "m"


@pytest.mark.parametrize(
    ("raw", "reason"), [(1, "stop"), (2, "length"), (3, "content_filter"), (5, "OTHER"), (77, "77")]
)
def test_numbered_finish_reasons(raw, reason):
    assert read(candidate({"text": "p"}, finishReason=raw)).finish_reason == reason


@pytest.mark.parametrize(
    "body",
    [
        START + SAY + typed("message_start", message={"id": "n"}) + SAY + STOP,
        START + SAY + START + SAY + STOP,
        WRITE + typed("response.created", response={"id": "s"}) + typed("response.completed"),
        b"".join(frame({"responseId": id, **json.loads(PART[6:])}) for id in "ab") + candidate(finishReason="STOP"),
    ],
    ids=range(4),
)
def test_a_retry_is_not_spliced_on(body):
    assert fault(body, MalformedStreamError).partial.text == "p"


def test_what_only_looks_like_a_retry():
    assert read(START + START + SAY + STOP).text == "p"
    assert read(b"".join(frame({"id": id, "choices": [{"delta": {"content": id}}]}) for id in "ab") + END).text == "ab"


@pytest.mark.parametrize("first", [{"choices": []}, {"id": "x", "choices": [{"delta": {"role": "assistant"}}]}])
def test_a_frame_that_gives_nothing_does_not_settle_the_dialect(first):
    response = read(frame(first) + START + SAY + STOP + DONE)
    assert (response.dialect, response.id, response.text) == ("anthropic", "m", "p")


@pytest.mark.parametrize("noise", [b"100  512    0 --:--:-- ", b"\r  0     0\r100 5"])
def test_noise_in_front_of_a_frame(noise):
    assert "in front of a frame" in str(fault(text("p") + noise + text("q") + END, MalformedStreamError))


@pytest.mark.parametrize("skipped", [b"data: upstream is gone\n\n", b"upstream is gone\n", frame({"upstream": 1})])
@pytest.mark.parametrize("end", [DONE, b""])
def test_what_stood_in_the_place_of_the_finish_is_shown(skipped, end):
    assert "upstream" in str(fault(text("p") + skipped + end))
    assert read(text("p") + skipped + END).text == "p"


@pytest.mark.parametrize("alive", [b"data: ping\n\n", b"data: keep-alive\n\n", typed("ping"), frame({}), b": x\n"])
def test_keep_alives_are_not_missed(alive):
    assert read(b"HTTP/1.1 200 OK\r\n\r\n" + text("p") + alive + DONE).text == "p"


@pytest.mark.parametrize("line", [b"d", b"data", b"data: [DO", b"event: usa", b"data: {"])
def test_an_end_inside_a_line_after_the_finish(line):
    fault(text("p") + finish() + line, TruncatedStreamError)


@pytest.mark.parametrize("between", [b"", b"\n", b"\nevent: error\n"])
def test_an_error_after_a_cut_line(between):
    body = text("p") + text("q")[:-9] + between + frame({"error": {"message": "m"}})
    assert fault(body, ProviderError).message == "m"


def test_an_array_streams_element_by_element(decoders):
    decoder = decoders.ChatDecoder()
    assert list(decoder.feed(b"[" + PART[6:-2])) == [TextDelta("p")]
    assert list(decoder.feed(b"," + PART[6:-2])) == [TextDelta("p")]
    with pytest.raises(TruncatedStreamError):
        list(decoder.finish())


def test_what_has_been_reported_outlasts_a_fault():
    events = iter_chat(START + SAY)
    with pytest.raises(TruncatedStreamError):
        list(events)
    assert (events.id, events.dialect, events.usage.prompt_tokens) == ("m", "anthropic", 5)
