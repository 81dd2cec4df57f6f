import pytest
from support.decoding import read
from support.frames import DONE, END, delta, finish, frame, text, tool

from sse_fast import ExtraDelta, ToolCallDelta, Usage, iter_chat


def test_a_call_gives_its_id_and_name_once():
    events = list(
        iter_chat([tool(5, "a", "f", "") + tool(5, "a", "f", "{") + tool(5, args="") + tool(5, args="}") + END])
    )
    assert events[:-1] == [ToolCallDelta(0, "a", "f"), ToolCallDelta(0, arguments="{"), ToolCallDelta(0, arguments="}")]


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (
            tool(0, "a", "f", "[") + tool(1, "b", "g", "{") + tool(0, args="]") + tool(1, args="}"),
            [("a", "f", "[]"), ("b", "g", "{}")],
        ),
        (
            tool(None, "a", "f", "[") + tool(None, "b", "g", "{}") + tool(None, "a", args="]"),
            [("a", "f", "[]"), ("b", "g", "{}")],
        ),
        (tool(None, None, "f", '{"k":"}') + tool(None, None, "f", '"}'), [(None, "f", '{"k":"}"}')]),
        (tool(None, None, "f") + tool(None, None, "g", "{}"), [(None, "f", ""), (None, "g", "{}")]),
        (tool(0, "a", "f", "{}") + tool(1, "a", "f", "[]"), [("a", "f", "{}"), (None, "f", "[]")]),
        (tool(0, args="{") + tool(0, "a", "f", "}"), [("a", "f", "{}")]),
        (tool(10**18, "a", "f", "{}") + tool(10**30, "b", "g"), [("a", "f", "{}"), ("b", "g", "")]),
        (
            delta(function_call={"name": "f", "arguments": ""}) + delta(function_call={"arguments": "{}"}),
            [(None, "f", "{}")],
        ),
    ],
    ids=range(8),
)
def test_which_call_a_fragment_belongs_to(body, expected):
    calls = read(body + END).tool_calls
    assert [(call.name, call.arguments) for call in calls] == [call[1:] for call in expected]
    assert all(call.id == id or (id is None and call.id) for call, (id, *_) in zip(calls, expected, strict=True))
    assert len({call.id for call in calls}) == len(calls)


def test_empty_objects_are_whole_arguments():
    assert [call.arguments for call in read(tool(None, None, "f", {}) * 2 + END).tool_calls] == ["{}"] * 2


def test_a_member_of_the_wrong_type_costs_nothing_else():
    choice = {
        "index": "x",
        "finish_reason": 7,
        "delta": {"content": "p", "tool_calls": "x", "reasoning": {}, "refusal": 1},
    }
    response = read(frame({"id": 5, "usage": [], "choices": [None, choice]}) + END)
    assert (response.text, response.id, response.usage) == ("p", None, Usage())


def test_legacy_text_and_repeated_messages():
    assert read(frame({"choices": [{"text": "p"}]}) + END).text == "p"
    assert read(frame({"choices": [{"text": "x", "delta": {"content": "p"}}]}) + END).text == "p"
    assert read(text("p") + frame({"choices": [{"message": {"content": "p"}}]}) + END).text == "p"


def test_a_stop_reason_in_the_place_of_the_finish_reason():
    assert read(frame({"choices": [{"text": "p", "stop_reason": "length"}]})).finish_reason == "length"


def test_usage_and_done():
    raw = {
        "prompt_tokens": 10,
        "completion_tokens": 4,
        "cache_read_input_tokens": 0,
        "prompt_tokens_details": {"cached_tokens": 6, "cache_write_tokens": 1},
        "completion_tokens_details": {"reasoning_tokens": 2},
        "cost": 0.5,
    }
    body = frame({"id": "i", "model": "m", "choices": [], "usage": {"prompt_tokens": 99}}) + finish("length")
    *_, done = iter_chat([body + finish("function_call") + finish("eos", 2) + frame({"usage": raw}) + DONE])
    assert done.usage == Usage(10, 4, 14, 6, 1, 2, 0.5, raw)
    assert (done.id, done.model, done.raw_finish_reason) == ("i", "m", "function_call")
    assert done.finish_reasons == {0: "tool_calls", 2: "eos"}


def test_extras_are_kept_and_repetitions_given_once():
    cited = frame({"citations": ["u"], "choices": [{"delta": {"content": "p", "phase": "answer"}}]})
    sound = delta(audio={"id": "a", "transcript": "ha"})
    response = read(cited * 3 + sound * 2 + delta(images=[{"url": "i"}], annotations=[], graph={"x": None}) + END)
    assert response.extras == [
        ExtraDelta("phase", "answer"),
        ExtraDelta("citations", ["u"]),
        *[ExtraDelta("audio", {"id": "a", "transcript": "ha"})] * 2,
        ExtraDelta("images", [{"url": "i"}]),
    ]
    assert response.to_messages() == [{"role": "assistant", "content": "ppp", "audio": {"id": "a"}}]


def test_messages_keep_thought_signatures_and_reasoning():
    signature = {"google": {"thought_signature": "s"}}
    call = {"id": "a", "function": {"name": "f", "arguments": ""}, "extra_content": signature}
    custom = {"index": 1, "id": "b", "type": "custom", "custom": {"name": "g", "input": "ls"}}
    response = read(delta(reasoning_content="r", extra_content=signature) + delta(tool_calls=[call, custom]) + END)
    assert response.to_messages() == [
        {
            "role": "assistant",
            "content": None,
            "reasoning_content": "r",
            "extra_content": signature,
            "tool_calls": [
                {
                    "id": "a",
                    "type": "function",
                    "function": {"name": "f", "arguments": "{}"},
                    "extra_content": signature,
                },
                {"id": "b", "type": "custom", "custom": {"name": "g", "input": "ls"}},
            ],
        }
    ]


def test_messages_merge_reasoning_details():
    def piece(reasoning=None, type="text", **members):
        return delta(reasoning=reasoning, reasoning_details=[{"type": f"reasoning.{type}", "index": 0, **members}])

    body = piece(text="", signature="") + piece("a", text="a") * 2 + piece(text="b") + piece(signature="s")
    body += piece("c", text="c") + piece("d", "summary", summary="d") + piece("e", "summary", summary="other")
    response = read(body + piece(None, "encrypted", data="x") + piece(None, "encrypted", data="y") + END)
    assert response.reasoning == "aabcde"
    assert response.to_messages()[0]["reasoning_details"] == [
        {"type": "reasoning.text", "index": 0, "text": "aab", "signature": "s"},
        {"type": "reasoning.text", "index": 0, "text": "c"},
        {"type": "reasoning.summary", "index": 0, "summary": "dother"},
        {"type": "reasoning.encrypted", "index": 0, "data": "x"},
        {"type": "reasoning.encrypted", "index": 0, "data": "y"},
    ]


def test_messages_give_thinking_parts_back_as_parts():
    thinking = {"type": "thinking", "thinking": [{"type": "text", "text": "r"}]}
    content = read(delta(content=[thinking]) + text("p") + END).to_messages()[0]["content"]
    assert content == [thinking, {"type": "text", "text": "p"}]
