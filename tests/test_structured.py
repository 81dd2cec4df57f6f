"""`think_tags` and `ChatResponse.json`."""

import json
from itertools import combinations

import pytest
from support.decoding import read, until_error
from support.frames import DONE, END, START, STOP, block, delta, finish, text, tool, typed

from sse_fast import ChatResponse, ReasoningDelta, TextDelta, collect, iter_chat, replay


@pytest.mark.parametrize(
    ("said", "reasoning", "answer"),
    [
        ("<think>r</think>p", "r", "p"),
        ("\n<think>a<b</t</think>\n\np q", "a<b</t", "p q"),
        ("<think></think>p", "", "p"),
        ("<think>r</think> ", "r", ""),
        ("<think>r</thi", "r</thi", ""),
        ("<think>r</think><think>p", "r", "<think>p"),
        ("p<think>r</think>", "", "p<think>r</think>"),
        (" <thinker>", "", " <thinker>"),
        ("<thi", "", "<thi"),
    ],
)
def test_think_tags_at_any_cut(said, reasoning, answer):
    for a, b in [(0, 0), *combinations(range(len(said)), 2)]:
        body = text(said[:a]) + text(said[a:b]) + text(said[b:]) + END
        response = collect(iter_chat(body, think_tags=True))
        assert (response.reasoning, response.text) == (reasoning, answer)
        assert response.to_messages() == [{"role": "assistant", "content": said}]
    response = read(b"".join(map(text, said)) + END, think_tags=True)
    assert (response.reasoning, response.text) == (reasoning, answer)
    assert ChatResponse.from_dict(response.to_dict()).to_messages()[0]["content"] == said


def test_think_tags_are_text_by_default():
    assert read(text("<think>r</think>p") + END).text == "<think>r</think>p"


def test_think_tags_hold_back_only_what_may_be_a_tag(decoders):
    decoder = decoders.ChatDecoder(think_tags=True)
    list(decoder.feed(text("<think>")))
    assert list(decoder.feed(text("r</"))) == [ReasoningDelta("r")]
    assert list(decoder.feed(text("b>"))) == [ReasoningDelta("</b>")]
    seen, error = until_error(iter_chat(text("<thi"), think_tags=True))
    assert seen == [TextDelta("<thi")] and error is not None


def test_think_tags_in_each_choice_and_dialect():
    body = text("<think>a", 0) + text("b", 1) + text("</think>c", 0) + tool(0, "a", "f", "{}") + finish() + DONE
    assert [(c.reasoning, c.text) for c in read(body, think_tags=True).choices] == [("a", "c"), ("", "b")]
    said = "<think>r</think>\np"
    item = {"type": "message", "id": "m", "content": [{"type": "output_text", "text": said}]}
    for body in (
        START + block(0, {"type": "text", "text": said}) + STOP,
        typed("response.completed", response={"output": [item]}),
        typed("response.output_text.delta", output_index=0, delta="<think>r</think>x")
        + typed("response.completed", response={"output": [item]}),
    ):
        assert (read(body, think_tags=True).reasoning, read(body, think_tags=True).text) == ("r", "p")
    body = START + block(0, {"type": "text", "text": said}) + STOP
    assert read(body, think_tags=True).to_messages() == read(body).to_messages()
    whole = {"choices": [{"message": {"content": said}, "finish_reason": "stop"}]}
    assert collect(replay(whole, think_tags=True)).text == "p"


def test_the_text_as_json():
    assert read(text('{"k": ') + text("[1]}") + END).json() == {"k": [1]}
    assert read(text("12") + END).json() == 12
    assert read(text("[1]") + DONE).json() == [1]
    assert read(text("<think>r</think>\n{}") + END, think_tags=True).json() == {}
    with pytest.raises(json.JSONDecodeError):
        read(text("no JSON") + END).json()


@pytest.mark.parametrize(
    ("body", "arrived"),
    [
        (text('{"k": "ab') + finish("length"), {"k": "ab"}),
        (text("12") + finish("length"), 12),
        (text("12") + DONE, 12),
        (text("{}") + finish("content_filter"), {}),
        (text("{}") + finish("schema_enforcement_failed"), {}),
        (delta(refusal="no") + END, {}),
    ],
    ids=range(6),
)
def test_a_cut_answer_is_json_only_on_request(body, arrived):
    with pytest.raises(json.JSONDecodeError, match="not whole"):
        read(body).json()
    assert read(body).json(partial=True) == arrived
