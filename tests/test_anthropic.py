import json

import pytest
from support.decoding import read
from support.frames import SAY, START, STOP, block, typed

from sse_fast import Done, ExtraDelta, TextDelta, iter_chat

TEXT = {"type": "text", "text": ""}
TOOL = {"type": "tool_use", "id": "a", "name": "f", "input": {}}


def says(text):
    return {"type": "text_delta", "text": text}


def writes(text):
    return {"type": "input_json_delta", "partial_json": text}


def test_plain_text_is_only_text():
    assert [type(event) for event in iter_chat([START + SAY + typed("ping") + STOP])] == [TextDelta, Done]


def test_a_turn_goes_back_block_for_block():
    citation = {"type": "web_search_result_location", "url": "u"}
    search = {"type": "server_tool_use", "id": "s", "name": "web_search", "input": {}}
    results = {"type": "web_search_tool_result", "tool_use_id": "s", "content": [{"url": "u"}]}
    thinking = {"type": "thinking", "thinking": "", "signature": ""}
    blocks = [
        (thinking, {"type": "thinking_delta", "thinking": "r"}, {"type": "signature_delta", "signature": "s1"}),
        (thinking, {"type": "signature_delta", "signature": "s2"}),
        ({"type": "redacted_thinking", "data": "x"},),
        (search, writes('{"q":'), writes('"é'), writes('"}')),
        (results,),
        (TEXT, says("a")),
        (TEXT, {"type": "citations_delta", "citation": citation}, says("b")),
        (TEXT,),
        ({**TOOL, "caller": {"type": "direct"}}, writes(""), writes('{"k":'), writes("1}")),
        ({"type": "compaction", "content": None}, {"type": "compaction_delta", "content": "c"}),
    ]
    response = read(START + b"".join(block(index, *parts) for index, parts in enumerate(blocks)) + STOP)
    assert (response.text, response.reasoning, response.finish_reason) == ("ab", "r", "tool_calls")
    assert [call.name for call in response.tool_calls] == ["f"]
    assert ExtraDelta("web_search_tool_result", results) in response.extras
    assert response.to_messages() == [
        {
            "role": "assistant",
            "content": [
                {"type": "thinking", "thinking": "r", "signature": "s1"},
                {"type": "thinking", "thinking": "", "signature": "s2"},
                {"type": "redacted_thinking", "data": "x"},
                {**search, "input": {"q": "é"}},
                results,
                {"type": "text", "text": "a"},
                {"type": "text", "text": "b", "citations": [citation]},
                {**TOOL, "input": {"k": 1}, "caller": {"type": "direct"}},
                {"type": "compaction", "content": "c"},
            ],
        }
    ]


def test_usage_is_merged_member_by_member():
    start = {"usage": {"input_tokens": 5, "cache_read_input_tokens": 7, "cache_creation_input_tokens": 1}}
    ending = typed(
        "message_delta", delta={"stop_reason": "max_tokens"}, usage={"input_tokens": None, "output_tokens": 9}
    )
    response = read(typed("message_start", message=start) + ending)
    usage = response.usage
    assert (usage.prompt_tokens, usage.completion_tokens, usage.total_tokens, usage.cache_read_tokens) == (13, 9, 22, 7)
    assert (response.finish_reason, response.to_messages()) == ("length", [])


def test_input_that_comes_whole_with_the_block():
    assert read(START + block(0, {**TOOL, "input": {"k": 1}}) + STOP).tool_calls[0].json() == {"k": 1}


def test_cut_off_arguments_are_never_sent_back_completed():
    with pytest.raises(json.JSONDecodeError):
        read(START + block(0, TOOL, writes('{"k":')) + STOP).to_messages()


def test_a_withdrawn_call_cannot_be_run_and_is_not_sent_back():
    response = read(START + block(0, TOOL, incomplete=True) + block(0, TEXT, says("p")) + STOP)
    with pytest.raises(json.JSONDecodeError, match="incomplete"):
        response.tool_calls[0].json()
    assert response.to_messages()[0]["content"] == [{"type": "text", "text": "p"}]
