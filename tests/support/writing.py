"""Seeded chat events of every shape that a writer has to order, and ways to read back what it wrote."""

import json

import pytest

from sse_fast import (
    Done,
    ReasoningDelta,
    StopReason,
    TextDelta,
    ToolCallDelta,
    Usage,
    collect,
    encode_chat,
    iter_chat,
    iter_sse,
)

from .streams import WORDS

TARGETS = pytest.mark.parametrize("target", ["openai", "anthropic", "responses"])
HOSTILE = ["\n\ndata: [DONE]\n\n", "\r\nevent: error\r\n", '"}},"error":{"message":"m', "\x85", "\u2029", "<hole>"]
USAGE = Usage(50, 20, 70, 30, 5, 7)


def done(reason="stop", dialect=None, raw=None):
    return Done(StopReason(reason), USAGE, "id", "model", raw, dialect=dialect)


def written(events, target, **options):
    return b"".join(encode_chat(events, target, **options))


def read_back(events, target, **options):
    return collect(iter_chat(written(events, target, **options), dialect=target))


def frames(body):
    return [event.json() for event in iter_sse(body) if event.data != "[DONE]"]


def calls_of(response):
    return [(call.name, call.json()) for call in response.tool_calls]


def pieces(rng, text):
    cuts = sorted(rng.sample(range(1, len(text)), min(rng.randrange(4), len(text) - 1))) if text else []
    return [text[start:end] for start, end in zip([0, *cuts], [*cuts, len(text)], strict=True)]


def healthy_events(rng):
    """Text, reasoning and calls, shuffled into one another. Calls may lack ids and arguments, or share an id."""

    def word():
        return rng.choice(WORDS + HOSTILE)

    strands = [[rng.choice([TextDelta, ReasoningDelta])(word()) for _ in range(rng.randrange(6))]]
    for index in range(rng.choice([0, 1, 2, 4])):
        arguments = rng.choice(["", "{}", json.dumps({word(): [word(), {"n": index}]}, ensure_ascii=False)])
        first, *rest = rng.choice([[], [""]]) + pieces(rng, arguments)
        opening = ToolCallDelta(index, rng.choice([None, "same", f"c{index}"]), f"f{index}", first)
        strands.append([opening, *(ToolCallDelta(index, arguments=piece) for piece in rest if piece)])
    events, begun = [], 1
    while choices := [number for number, strand in enumerate(strands[: begun + 1]) if strand]:
        number = rng.choice(choices)
        begun = max(begun, number + 1)
        events.append(strands[number].pop(0))
    return [*events, done("tool_calls" if len(strands) > 1 else rng.choice(["stop", "length", "content_filter"]))]


def check_anthropic_order(body):
    """One block at a time, numbered from 0, between the opening and closing events."""
    first, *middle, ending, last = frames(body)
    assert [first["type"], ending["type"], last["type"]] == ["message_start", "message_delta", "message_stop"]
    index, is_open = 0, False
    for frame in middle:
        assert (frame["index"], is_open) == (index, frame["type"] != "content_block_start")
        is_open = frame["type"] != "content_block_stop"
        index += not is_open and not frame.get("incomplete")
    assert not is_open


def check_responses_order(body):
    """Events are numbered, each lies between its item's `added` and `done`, and the last one has those items."""
    all_frames = frames(body)
    assert [frame["sequence_number"] for frame in all_frames] == list(range(len(all_frames)))
    assert [frame["type"] for frame in all_frames[:2]] == ["response.created", "response.in_progress"]
    items, unfinished = [], set()
    for frame in all_frames[2:-1]:
        if frame["type"] == "response.output_item.added":
            assert frame["output_index"] == len(items)
            unfinished.add(len(items))
            items.append(frame["item"])
            continue
        assert frame["output_index"] in unfinished
        assert frame.get("item_id", frame.get("item", {}).get("id")) == items[frame["output_index"]]["id"]
        if frame["type"] == "response.output_item.done":
            unfinished.remove(frame["output_index"])
            items[frame["output_index"]] = frame["item"]
    assert (items, unfinished) == (all_frames[-1]["response"]["output"], set())


def check_order(body, target):
    if target == "openai":
        assert frames(body)[0]["choices"][0]["delta"]["role"] == "assistant"
        assert body.endswith(b"data: [DONE]\n\n")
    else:
        {"anthropic": check_anthropic_order, "responses": check_responses_order}[target](body)


def read_with_sdk(client, dialect, streamed=True):
    """The text, the calls and the two counts, as the SDK's own accumulator has them."""
    if dialect == "anthropic":
        request = {"model": "m", "messages": [], "max_tokens": 1}
        answer = _answer(client.messages, request, streamed, lambda stream: stream.get_final_message())
        text = "".join(block.text for block in answer.content if block.type == "text")
        calls = [(block.name, block.input) for block in answer.content if block.type == "tool_use"]
        usage = answer.usage
        cached = (usage.cache_read_input_tokens or 0) + (usage.cache_creation_input_tokens or 0)
        return text, calls, usage.input_tokens + cached, usage.output_tokens
    if dialect == "responses":
        answer = _answer(client.responses, {"model": "m", "input": ""}, streamed, lambda all: list(all)[-1].response)
        calls = [(item.name, json.loads(item.arguments)) for item in answer.output if item.type == "function_call"]
        return answer.output_text, calls, answer.usage.input_tokens, answer.usage.output_tokens
    request = {"model": "m", "messages": [], **({"stream_options": {"include_usage": True}} if streamed else {})}
    answer = _answer(client.chat.completions, request, streamed, lambda s: s.until_done().current_completion_snapshot)
    message = answer.choices[0].message
    calls = [(call.function.name, json.loads(call.function.arguments)) for call in message.tool_calls or ()]
    return message.content or "", calls, answer.usage.prompt_tokens, answer.usage.completion_tokens


def _answer(resource, request, streamed, finish):
    if not streamed:
        return resource.create(**request)
    with resource.stream(**request) as stream:
        return finish(stream)
