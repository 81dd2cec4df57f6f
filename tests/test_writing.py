"""What the encoders write, read back by our own decoders."""

import json
import random

import pytest
from support import streams
from support.writing import (
    HOSTILE,
    TARGETS,
    USAGE,
    calls_of,
    check_order,
    done,
    frames,
    healthy_events,
    read_back,
    written,
)

from sse_fast import (
    ChatEncoder,
    Done,
    ExtraDelta,
    ProviderError,
    ReasoningDelta,
    RefusalDelta,
    StreamError,
    TextDelta,
    ToolCallDelta,
    UnwritableError,
    collect,
    encode_chat,
    iter_chat,
    replay,
)

CALL = ToolCallDelta(0, "a", "f")
WITHDRAWN = ExtraDelta("incomplete", {"tool_call": 0})


def arguments(text, index=0):
    return ToolCallDelta(index, arguments=text)


def correction(**value):
    return ExtraDelta("correction", value)


def check_unwritable(events, target, **options):
    parts = encode_chat(events, target, **options)
    with pytest.raises(ProviderError) as caught:
        collect(iter_chat(list(parts)))
    assert (type(parts.error), caught.value.code) == (UnwritableError, "UnwritableError")


def check_same_answer(copy, source):
    assert (copy.text, copy.reasoning, calls_of(copy)) == (source.text, source.reasoning, calls_of(source))
    assert (copy.finish_reason, copy.id, copy.model) == (source.finish_reason, "id", "model")
    assert [getattr(copy.usage, name) for name in USAGE.__match_args__[:6]] == [50, 20, 70, 30, 5, 7]
    ids = [call.id for call in copy.tool_calls]
    assert all(ids) and len(set(ids)) == len(ids)


@TARGETS
@pytest.mark.parametrize("origin", [None, "openai", "responses"])
def test_healthy_events_read_back(target, origin):
    for seed in range(150):
        *events, last = healthy_events(random.Random(seed))
        events.append(done(last.finish_reason, origin))
        body, source = written(events, target), collect(events)
        check_order(body, target)
        check_same_answer(collect(iter_chat(body)), source)
        check_same_answer(collect(replay(source.to_body(target))), source)


@TARGETS
def test_events_that_stop_anywhere_end_in_an_error(target):
    for seed in range(100):
        rng = random.Random(seed)
        events = healthy_events(rng)
        body = written(events[: rng.randrange(len(events))], target)
        assert frames(body)[-1]["error"]["code"] == "TruncatedStreamError"
        assert b"function_call_arguments.done" not in body


@TARGETS
def test_damaged_streams_never_read_back_as_another_whole_answer(target):
    whole = 0
    for seed in range(400):
        rng = random.Random(seed)
        values = streams.values(rng)
        for _ in range(rng.randrange(3)):
            streams.change(rng, values)
        body = streams.encode(rng, values)
        try:
            copy = read_back(iter_chat(body), target)
        except ProviderError:
            continue
        source = collect(iter_chat(body))
        if copy.finish_reason in ("stop", "tool_calls"):
            whole += 1
            assert (copy.text, copy.reasoning) == (source.text, source.reasoning), seed
            assert len(copy.tool_calls) == sum(not call.incomplete for call in source.tool_calls), seed
        assert json.dumps(source.to_body(target))
    assert whole > 200


@TARGETS
def test_text_stays_text(target):
    every_kind = "".join(map(chr, [*range(0x900), 0x2028, 0x2029, 0xD7FF, 0xE000, 0xFFFF, 0x10000, 0x10FFFF])) * 3
    for text in (*HOSTILE, every_kind):
        events = [TextDelta(text), ToolCallDelta(0, text, text, json.dumps({"k": text})), done("tool_calls")]
        body = written(events, target, id=text, model=text)
        assert all(line.startswith(("data: ", "event: ")) or not line for line in body.decode().splitlines())
        copy = collect(iter_chat(body))
        assert (copy.id, copy.model, copy.text, calls_of(copy)) == (text, text, text, [(text, {"k": text})])


def test_ascii_is_written_as_it_is_beside_other_text():
    for letter in map(chr, range(128)):
        plain, mixed = (written([TextDelta(f"a{letter}{end}"), done()], "anthropic") for end in ("e", "é"))
        assert frames(plain)[2]["delta"]["text"] == f"a{letter}e"
        assert plain == mixed.replace("é".encode(), b"e")


@TARGETS
def test_halves_of_a_pair_are_written_as_valid_utf8(target):
    assert read_back([TextDelta("\ud83c"), TextDelta("\udf89"), done()], target).text == "🎉"


@TARGETS
def test_each_fragment_is_written_as_it_comes(target):
    encoder = ChatEncoder(target)
    for event in (ReasoningDelta("one"), TextDelta("two"), ToolCallDelta(0, "a", "f", '{"three'), arguments("four")):
        assert (getattr(event, "text", None) or event.arguments[-4:]).encode() in encoder.encode(event)


def test_anthropic_holds_a_call_only_until_the_one_before_is_whole():
    encoder = ChatEncoder("anthropic")
    encoder.encode(ToolCallDelta(0, "a", "f", '{"k":"}'))
    assert encoder.encode(ToolCallDelta(1, "b", "g", '{"held"')) == encoder.encode(TextDelta("after")) == b""
    part = encoder.encode(arguments('"}'))
    assert b"held" in part and b"after" not in part
    assert b"after" in encoder.encode(arguments(":1}", 1))


@pytest.mark.parametrize("target", ["anthropic", "responses"])
def test_what_is_held_has_a_limit(target):
    check_unwritable(
        [ToolCallDelta(0, "a", "f", "{"), *[TextDelta("x" * 100)] * 100, done()], target, max_held_size=9999
    )


@pytest.mark.parametrize("target", ["openai", "anthropic"])
def test_what_is_written_at_once_is_not_held(target):
    events = [*[TextDelta("x" * 100)] * 100, ToolCallDelta(0, "a", "f", '{"k":"'), *[arguments("y" * 100)] * 100]
    assert len(read_back([*events, arguments('"}'), done()], target, max_held_size=999).text) == 10000


@TARGETS
def test_a_call_without_arguments_gets_an_empty_object(target):
    assert b'"{}"' in written([CALL, done("tool_calls")], target)


@TARGETS
@pytest.mark.parametrize("origin", [None, "openai"])
def test_a_placeholder_and_a_name_in_pieces_give_a_healthy_answer(target, origin):
    events = [ToolCallDelta(0, "a", "get_"), correction(tool_call=0, name="get_time"), arguments("{}")]
    events += [correction(tool_call=0, arguments=""), arguments('{"k":1}'), done("tool_calls", origin)]
    assert calls_of(read_back(events, target)) == [("get_time", {"k": 1})]


@pytest.mark.parametrize("target", ["openai", "anthropic"])
@pytest.mark.parametrize(
    "events",
    [
        [TextDelta("Pay 1"), correction(field="text", start=4, end=5, text="25")],
        [ToolCallDelta(0, "a", "f", '{"k":1}'), correction(tool_call=0, arguments='{"k":2}')],
        [ToolCallDelta(0, "a", "f", '{"k":1}'), correction(tool_call=0, name="g")],
    ],
    ids=["text", "arguments", "name"],
)
def test_a_correction_of_what_was_sent_is_an_error(target, events):
    check_unwritable([*events, done()], target)


@TARGETS
def test_withdrawn_text_does_not_pass_for_the_answer(target):
    check_unwritable(
        [TextDelta("no"), correction(field="text", start=0, end=2, text=""), done(dialect="gemini")], target
    )


@TARGETS
@pytest.mark.parametrize("sent", ["", '{"k":'])
def test_a_cut_call_does_not_look_finished(target, sent):
    events = [TextDelta("p"), ToolCallDelta(0, "a", "f", sent), WITHDRAWN, done("length")]
    body = written(events, target)
    check_order(body, target)
    assert b'"{}"' not in body
    for copy in (collect(iter_chat(body)), collect(replay(collect(events).to_body(target)))):
        assert (copy.text, copy.finish_reason) == ("p", "length")
        assert all(call.incomplete for call in copy.tool_calls)


@TARGETS
@pytest.mark.parametrize("after", [[], [TextDelta("p")]])
@pytest.mark.parametrize("reason", ["tool_calls", "length", "content_filter"])
def test_a_withdrawn_call_never_runs(target, after, reason):
    try:
        copy = read_back([ToolCallDelta(0, "a", "f", '{"k":1}'), *after, WITHDRAWN, done(reason)], target)
    except ProviderError as error:
        assert (error.code, reason != "content_filter") == ("UnwritableError", True)
    else:
        assert copy.finish_reason not in ("stop", "tool_calls")


def test_anthropic_gets_no_finished_call_from_arguments_that_stop_short():
    body = written([ToolCallDelta(0, "a", "f", '{"k":1,'), done("tool_calls")], "anthropic")
    *_, stop, ending, _ = frames(body)
    assert (stop["incomplete"], ending["delta"]["stop_reason"]) == (True, "schema_enforcement_failed")


def test_anthropic_gets_free_text_input_as_an_object():
    events = [CALL, arguments(" "), arguments('print("'), arguments('é")\n'), done("tool_calls")]
    expected = [("f", {"input": ' print("é")\n'})]
    assert calls_of(read_back(events, "anthropic")) == calls_of(collect(replay(collect(events).to_body("anthropic"))))
    assert calls_of(read_back(events, "anthropic")) == expected


def test_a_refusal():
    events = [RefusalDelta("I can"), RefusalDelta("not."), done()]
    assert read_back(events, "openai").refusal == read_back(events, "responses").refusal == "I cannot."
    for ending in (frames(written(events, "anthropic"))[-2]["delta"], collect(events).to_body("anthropic")):
        assert (ending["stop_reason"], ending["stop_details"]["explanation"]) == ("refusal", "I cannot.")


@TARGETS
@pytest.mark.parametrize(("reason", "nearest"), [(None, "stop"), ("eos", "stop"), ("server_timeout", "length")])
def test_the_nearest_finish_reason(target, reason, nearest):
    assert read_back([TextDelta("p"), Done(reason)], target).finish_reason == nearest


def test_only_openai_has_room_for_further_choices():
    events = [TextDelta("b", 1), TextDelta("a"), Done("stop", finish_reasons={0: "stop", 1: "length"})]
    choices = read_back(events, "openai").choices
    assert [(choice.text, choice.finish_reason) for choice in choices] == [("a", "stop"), ("b", "length")]
    for target in ("anthropic", "responses"):
        assert read_back(events, target).text == "a"
        check_unwritable([TextDelta("b", 1), Done("stop", finish_reasons={1: "stop"})], target)


def test_the_usage_chunk_can_be_left_out():
    assert [len(frame["choices"]) for frame in frames(written([done()], "openai"))] == [1, 1, 0]
    assert [len(frame["choices"]) for frame in frames(written([done()], "openai", include_usage=False))] == [1, 1]


def test_numbers_are_written_as_json():
    scores = {"content": [{"logprob": float("-inf"), "n": [0, -3, 10**30, 2**63 - 1, 0.5, float("nan"), True, None]}]}
    body = written([ExtraDelta("logprobs", scores), done(dialect="openai")], "openai")
    assert b'-1.7976931348623157e+308,"n":[0,-3,1' + b"0" * 30 + b",9223372036854775807,0.5,null,true,null]" in body


@TARGETS
def test_an_error_keeps_its_status_and_code_but_not_its_text(target, caplog):
    def failing():
        yield TextDelta("p")
        raise ProviderError("key sk-secret is over its limit", 429, "rate_limit_exceeded")

    body = written(failing(), target)
    assert b"sk-secret" not in body and "sk-secret" in caplog.text
    assert "error" in frames(body)[-1] and b"[DONE]" not in body
    with pytest.raises(ProviderError) as caught:
        collect(iter_chat(body))
    assert (caught.value.status, caught.value.code, caught.value.retryable) == (429, "rate_limit_exceeded", True)
    with pytest.raises(StreamError, match=r"^429\n\ndata: x"):
        read_back(failing(), target, describe=lambda error: f"{error.status}\n\ndata: x")


def test_a_signature_of_any_dialect_reaches_an_anthropic_client():
    events = [ReasoningDelta("hm"), *[ExtraDelta("signature", each) for each in "ab"], done(dialect="bedrock")]
    for answer in (read_back(events, "anthropic"), collect(replay(collect(events).to_body("anthropic")))):
        blocks = answer.to_messages()[0]["content"]
        assert [(block["thinking"], block["signature"]) for block in blocks] == [("hm", "a"), ("", "b")]


def test_no_long_value_is_repeated_with_every_token():
    long = "x" * 50_000
    detail = ExtraDelta("reasoning_details", {"type": "reasoning.text", "text": "", "signature": long})
    events = [detail, *[ReasoningDelta("r")] * 100, Done("stop", id=long, model=long, dialect="openai")]
    assert len(written(events, "openai")) < 3 * len(long)
    assert read_back(events, "openai").reasoning == "r" * 100
    item = {"type": "message", "id": long, "content": [{"type": "output_text", "text": "p"}] * 100}
    check_unwritable([ExtraDelta("message", item), done(dialect="responses")], "responses", max_held_size=1 << 20)
