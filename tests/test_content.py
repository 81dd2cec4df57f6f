"""No content is lost or doubled, turns can be sent back, and counts are whole."""

import pytest
from support.decoding import read
from support.frames import END, SAY, START, STOP, USAGE, block, candidate, delta, frame, text, tool, typed

from sse_fast import ExtraDelta, TextDelta, collect, iter_chat, replay

TEXT = {"type": "text", "text": ""}
THINKING = {"type": "thinking", "thinking": "", "signature": ""}


def on(name, index=0, **members):
    return typed(f"response.{name}", output_index=index, **members)


def write(value, index=0, part=0):
    return on("output_text.delta", index, content_index=part, delta=value)


def written(value, part=0):
    return on("output_text.done", content_index=part, text=value)


def message(*values, id="m"):
    return {"type": "message", "id": id, "content": [{"type": "output_text", "text": value} for value in values]}


def completed(*output, **members):
    return typed("response.completed", response={"output": list(output), **members})


def says(value):
    return {"type": "text_delta", "text": value}


def thinks(value, *signatures):
    signed = [{"type": "signature_delta", "signature": each} for each in signatures]
    return {"type": "thinking_delta", "thinking": value}, *signed


def ending(usage=None, **members):
    return typed("message_delta", delta={"stop_reason": "end_turn", **members}, usage=usage)


FINAL_TEXTS = {
    "a tail in the done event": (write("p") + written("pq") + completed(), ["pq"]),
    "a tail in the part": (
        write("p") + on("content_part.done", content_index=0, part=message("pq")["content"][0]) + completed(),
        ["pq"],
    ),
    "a tail in the response": (
        write("p") + on("output_item.done", item=message("p")) + completed(message("pq")),
        ["pq"],
    ),
    "a tail of an earlier item": (
        write("a")
        + on("output_item.done", item=message("a"))
        + write("c", 1)
        + on("output_item.done", 1, item=message("c", id="n"))
        + completed(message("ab"), message("c", id="n")),
        ["ab", "c"],
    ),
    "a second part": (write("p") + written("p") + written("q", 1) + completed(message("p", "q")), ["p", "q"]),
    "a second item": (write("p") + completed(message("p"), message("q", id="n")), ["p", "q"]),
    "a prefix": (write("p \n") + written("p") + completed(message("p")), ["p \n"]),
    "other text": (write("p") + write("x") + written("pq") + completed(message("pq")), ["pq"]),
    "other text in a second part": (
        write("p") + write("x", part=1) + written("q", 1) + completed(message("p", "q")),
        ["p", "q"],
    ),
    "parts that were not numbered": (write("p") + write("q") + completed(message("p", "q")), ["p", "q"]),
    "another index": (write("p", 5) + completed(message("p")), ["p"]),
}


@pytest.mark.parametrize("name", FINAL_TEXTS)
def test_final_text(name):
    body, parts = FINAL_TEXTS[name]
    response = read(body)
    assert response.text == "".join(parts)
    assert [part["text"] for item in response.to_messages() for part in item["content"]] == parts
    assert collect(replay(response)) == response


def test_a_tail_is_one_more_delta():
    assert list(iter_chat(write("p") + written("pq") + completed()))[:-1] == [TextDelta("p"), TextDelta("q")]


def test_a_summary_counts_unless_it_repeats_the_reasoning():
    def reasoning(*summary):
        body = b"".join(on("reasoning_text.delta", delta=piece) for piece in "ab")
        return read(body + b"".join(on("reasoning_summary_text.delta", delta=x) for x in summary) + completed())

    assert (reasoning("a", "b").reasoning, reasoning("a", "x").reasoning) == ("ab", "abax")


def test_a_rewritten_summary_goes_back_as_rewritten():
    item = {"type": "reasoning", "id": "r", "summary": [{"type": "summary_text", "text": "new"}]}
    response = read(on("reasoning_summary_text.delta", delta="old") + completed(item))
    assert (response.reasoning, response.to_messages()) == ("old", [item])


def test_an_item_with_a_new_id_goes_back_once():
    first, last = ({"type": "reasoning", "id": id, "summary": [], "encrypted_content": id} for id in "ab")
    assert read(on("output_item.done", item=first) + completed(last)).to_messages() == [last]


@pytest.mark.parametrize(
    "members",
    [
        {"reasoning_text": "r"},
        {"thinking": "r"},
        {"reasoning": {"text": "r"}},
        {"content": [{"type": "reasoning", "summary": [{"type": "summary_text", "text": "r"}]}]},
    ],
    ids=range(4),
)
def test_reasoning_under_other_names(members):
    response = read(delta(**members) * 3 + text("p") + END)
    assert (response.reasoning, response.text) == ("rrr", "p")
    assert "rrr" in repr(response.to_messages()[0][next(iter(members))])


def test_what_is_kept_as_extras():
    flagged = {"output": {"flagged": True}}
    assert read(text("p") + frame({"choices": [], "moderation": flagged}) + END).extras[0].value == flagged
    assert read(completed(moderation=flagged)).extras == [ExtraDelta("moderation", flagged)]
    assert read(completed(moderation=flagged)).to_messages() == []
    edits = {"applied_edits": [{"type": "clear"}]}
    body = START + SAY + typed("message_delta", delta={"stop_sequence": "###"}, context_management=edits) + STOP
    assert read(body).extras == [ExtraDelta("stop_sequence", "###"), ExtraDelta("context_management", edits)]


def test_withdrawn_text_is_gone():
    citation = {"type": "citations_delta", "citation": {"url": "u"}}
    response = read(START + block(0, TEXT, says("p")) + block(1, TEXT, citation, says("q"), incomplete=True) + STOP)
    assert (response.text, response.to_messages()[0]["content"]) == ("p", [{"type": "text", "text": "p"}])


@pytest.mark.parametrize("withdrawn", [(), thinks("x", "t")])
def test_a_withdrawn_block_leaves_the_signed_one_before_it(withdrawn):
    body = START + block(0, THINKING, *thinks("r", "old", "s")) + block(1, THINKING, *withdrawn, incomplete=True)
    response = read(body + STOP)
    assert response.reasoning == "r"
    assert response.to_messages()[0]["content"] == [{"type": "thinking", "thinking": "r", "signature": "s"}]


def test_what_goes_back_from_before_a_fallback():
    blocks = [
        (THINKING, *thinks("r", "s")),
        (TEXT, says("p")),
        ({"type": "server_tool_use", "id": "a"},),
        ({"type": "web_search_tool_result", "tool_use_id": "a"},),
        ({"type": "server_tool_use", "id": "b"},),
        ({"type": "tool_use", "id": "c", "name": "f", "input": {}},),
        ({"type": "fallback", "to": {"model": "other"}},),
        (THINKING, *thinks("r", "t")),
    ]
    response = read(START + b"".join(block(index, *parts) for index, parts in enumerate(blocks)) + STOP)
    kinds = [each["type"] for each in response.to_messages()[0]["content"]]
    assert kinds == ["text", "server_tool_use", "web_search_tool_result", "fallback", "thinking"]
    assert response.model == "other"


def test_empty_reasoning_and_thinking_blocks_go_back():
    call = tool(0, "a", "f", "{}") + END
    assert read(delta(reasoning_content="") + call).to_messages()[0]["reasoning_content"] == ""
    assert "reasoning_content" not in read(delta(reasoning_content=None) + call).to_messages()[0]
    body = b"".join(delta(reasoning_content="r", thinking_blocks=[{**THINKING, "thinking": "r"}]) for _ in range(3))
    for last in ("", "rrr"):
        signed = delta(thinking_blocks=[{**THINKING, "thinking": last, "signature": "s"}])
        blocks = read(body + signed + call).to_messages()[0]["thinking_blocks"]
        assert blocks == [{"type": "thinking", "thinking": "rrr", "signature": "s"}]


def counted(*reports):
    return text("p") + b"".join(frame({"choices": [], "usage": report}) for report in reports) + END


REASONED = {"completion_tokens_details": {"reasoning_tokens": 7}}
STEPS = [
    {"type": "compaction", "input_tokens": 100, "cache_read_input_tokens": 900, "output_tokens": 40},
    {"type": "advisor_message", "input_tokens": 77, "output_tokens": 7},
    {"type": "message", "input_tokens": 5, "output_tokens": 9},
]
TOOL_USE = {"promptTokenCount": 3, "toolUsePromptTokenCount": 50, "candidatesTokenCount": 2}
XAI = {"input_tokens": 3, "output_tokens": 2, "total_tokens": 12, "output_tokens_details": {"reasoning_tokens": 7}}
COUNTS = {
    "reasoning apart": (counted({**USAGE, **REASONED, "total_tokens": 12}), (3, 9, 0, 0)),
    "reasoning within": (counted({**USAGE, **REASONED, "total_tokens": 5}), (3, 2, 0, 0)),
    "reasoning apart in Responses": (completed(usage=XAI), (3, 9, 0, 0)),
    "num_cached_tokens": (counted({**USAGE, "num_cached_tokens": 2}), (3, 2, 2, 0)),
    "ticks": (counted({**USAGE, "cost_in_usd_ticks": 25_000_000}), (3, 2, 0, 0.0025)),
    "a later prompt of zero": (counted(USAGE, *[{"prompt_tokens": 0, "completion_tokens": 6}] * 5), (3, 6, 0, 0)),
    "compaction": (START + ending({"output_tokens": 9, "iterations": STEPS}), (1005, 49, 900, 0)),
    "anthropic: zero": (START + ending({"input_tokens": 0, "output_tokens": 9}) * 4, (5, 9, 0, 0)),
    "anthropic: all cached": (START + ending({"input_tokens": 0, "cache_read_input_tokens": 5}), (5, 1, 5, 0)),
    "anthropic: cost": (START + ending({"output_tokens": 9, "cost": 0.5}), (5, 9, 0, 0.5)),
    "tool-use prompt": (frame({"usageMetadata": TOOL_USE}) + candidate(finishReason="STOP"), (53, 2, 0, 0)),
}


@pytest.mark.parametrize("name", COUNTS)
def test_counts(name):
    body, expected = COUNTS[name]
    usage = read(body).usage
    assert (usage.prompt_tokens, usage.completion_tokens, usage.cache_read_tokens, usage.cost_usd) == expected
    assert usage.total_tokens == usage.prompt_tokens + usage.completion_tokens


def test_raw_usage_stays_as_sent():
    assert read(START + ending({"input_tokens": 0, "output_tokens": 9})).usage.raw["input_tokens"] == 0
