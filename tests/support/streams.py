"""Seeded chat streams with runs of repeated frames, in every dialect, and ways to damage them."""

import copy
import json

WORDS = ["a", " the", "\n", '"', "\\", "é", "日本", "🎉", "x" * 40, "{", "}", '{"k":', "[DONE]", "\x00", "\u2028", "/"]
ODD_WORDS = ["", "\ud83c", "\udf89"]
VALUES = [
    None,
    True,
    False,
    0,
    1,
    -1,
    2.5,
    10**30,
    "",
    "a",
    "error",
    "stop",
    [],
    [1],
    {},
    {"message": "m"},
    ["a"],
    [{}],
]
NAMES = [
    *("error", "type", "object", "id", "model", "usage", "index", "content", "text", "reasoning", "reasoning_content"),
    *("refusal", "finish_reason", "name", "delta", "message", "logprobs", "citations", "output_index", "thought"),
    *("finishReason", "summary", "arguments", "signature", "functionCall", "x_groq", "choices", "other"),
]


def logprobs(rng, word):
    return [{"token": word, "logprob": -rng.random(), "bytes": list(word.encode("utf-8", "replace"))}]


def openai(rng, word):
    padded, counted, changing_id = (rng.random() < 0.4 for _ in range(3))
    choices, tokens = rng.choice([1, 1, 2]), 0

    def chunk(delta, index=0, **choice):
        nonlocal tokens
        tokens += 7
        value = {"id": f"c{tokens}" if changing_id else "c", "object": "chat.completion.chunk", "created": tokens // 30}
        value |= {"model": "m", "choices": [{"index": index, "delta": delta, "finish_reason": None, **choice}]}
        if padded:
            value["obfuscation"] = "z" * rng.randrange(12)
        if counted:
            value["usage"] = {"prompt_tokens": 3, "completion_tokens": tokens, "total_tokens": tokens + 3}
        return value

    def call(index, arguments, **opening):
        function = {"arguments": arguments, **({"name": "f"} if opening else {})}
        return chunk({"tool_calls": [{"index": index, **opening, "function": function}]})

    def detail(w):
        return {"reasoning": w, "reasoning_details": [{"type": "reasoning.text", "text": w, "index": 0}]}

    makers = [
        lambda w: chunk({"content": w}, rng.randrange(choices)),
        lambda w: chunk({"content": w, "token_id": rng.choice([None, tokens])}, text=w),
        lambda w: chunk({"content": "", "reasoning_content": w}),
        lambda w: chunk(detail(w)),
        lambda w: chunk({"refusal": w}),
        lambda w: chunk({"content": [{"type": "thinking", "thinking": [{"type": "text", "text": w}]}]}),
        lambda w: chunk({"content": w}, logprobs={"content": logprobs(rng, w), "refusal": None}),
        lambda w: chunk({"content": ""}, logprobs={"content": logprobs(rng, w)}),
        lambda w: chunk({"content": w}) | {"citations": ["u"] * (1 + tokens // 60)},
        lambda w: call(rng.randrange(2), w),
    ]
    yield chunk({"role": "assistant", "content": ""})
    for _ in range(rng.randint(1, 4)):
        make = rng.choice(makers)
        if make is makers[-1]:
            yield from (call(index, "", id=f"t{tokens}", type="function") for index in range(2))
        yield from (make(word()) for _ in range(rng.randint(1, 9)))
        if rng.random() < 0.2:
            yield chunk({"tool_calls": [{"function": {"name": "f", "arguments": "{}"}}]})
    yield from (chunk({}, index, finish_reason="stop") for index in range(choices))


def anthropic(rng, word):
    kinds = [
        ({"type": "text", "text": ""}, "text_delta", "text"),
        ({"type": "thinking", "thinking": "", "signature": ""}, "thinking_delta", "thinking"),
        ({"type": "tool_use", "id": "t", "name": "f", "input": {}}, "input_json_delta", "partial_json"),
        ({"type": "server_tool_use", "id": "s", "name": "web_search", "input": {}}, "input_json_delta", "partial_json"),
    ]
    message = {"id": "m", "type": "message", "role": "assistant", "model": "m", "content": []}
    yield {"type": "message_start", "message": {**message, "usage": {"input_tokens": 5, "output_tokens": 1}}}
    for index in range(rng.randint(1, 3)):
        start, kind, member = rng.choice(kinds)
        yield {"type": "content_block_start", "index": index, "content_block": start}
        for _ in range(rng.randint(1, 9)):
            yield {"type": "content_block_delta", "index": index, "delta": {"type": kind, member: word()}}
            if rng.random() < 0.1:
                yield {"type": "ping"}
        yield {"type": "content_block_stop", "index": index}
    yield {"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": {"output_tokens": 9}}
    yield {"type": "message_stop"}


def responses(rng, word):
    kinds = [
        ({"type": "message", "role": "assistant", "content": []}, "output_text"),
        ({"type": "reasoning", "summary": []}, "reasoning_summary_text"),
        ({"type": "function_call", "call_id": "c", "name": "f", "arguments": ""}, "function_call_arguments"),
    ]
    scored = rng.random() < 0.3
    yield {"type": "response.created", "response": {"id": "r", "model": "m"}}
    for index in range(rng.randint(1, 3)):
        item, kind = rng.choice(kinds)
        item = {**item, "id": f"i{index}", **({"call_id": f"c{index}"} if "call_id" in item else {})}
        place = {"item_id": item["id"], "output_index": index}
        yield {"type": "response.output_item.added", "output_index": index, "item": item}
        for number in range(rng.randint(1, 9)):
            text = word()
            varying = {"sequence_number": number * 7, "logprobs": logprobs(rng, text) if scored else []}
            yield {"type": f"response.{kind}.delta", **place, "content_index": 0, "delta": text, **varying}
        yield {"type": f"response.{kind}.done", **place, "text": "whole"}
        yield {"type": "response.output_item.done", "output_index": index, "item": item}
    yield {"type": "response.completed", "response": {"id": "r", "usage": {"input_tokens": 1, "output_tokens": 2}}}


def gemini(rng, word):
    def chunk(part, count, **members):
        usage = {"promptTokenCount": 4, "candidatesTokenCount": count}
        candidate = {"content": {"parts": [part], "role": "model"}, "index": 0, **members}
        return {"candidates": [candidate], "usageMetadata": usage, "modelVersion": "g", "responseId": "r"}

    for _ in range(rng.randint(1, 3)):
        others = rng.choice([{}, {"thought": True}, {"thoughtSignature": "s"}])
        yield from (chunk({"text": word(), **others}, count * 7) for count in range(rng.randint(1, 9)))
        if rng.random() < 0.3:
            yield chunk({"functionCall": {"name": "f", "args": {"k": word()}}}, 70)
    yield chunk({"text": ""}, 99, finishReason="STOP")


DIALECTS = {"openai": openai, "anthropic": anthropic, "responses": responses, "gemini": gemini}


def values(rng, dialect=None):
    """The frames of one healthy stream, parsed."""
    make = DIALECTS[dialect or rng.choice([*DIALECTS, "openai", "openai"])]
    return copy.deepcopy(list(make(rng, lambda: rng.choice(ODD_WORDS if rng.random() < 0.05 else WORDS))))


def encode(rng, frames, end=b""):
    """The frames on the wire, in one of the styles that servers have."""
    separators = rng.choice([(",", ":"), (", ", ": ")])
    escaped, padded = rng.random() < 0.3, rng.random() < 0.3
    newline = rng.choice(["\n", "\n", "\r\n", "\r"])
    lines = []
    for value in frames:
        text = json.dumps(value, separators=separators, ensure_ascii=escaped)
        name = f"event: {value['type']}{newline}" if isinstance(value.get("type"), str) else ""
        lines.append(f"{name}data: {text[:-1]}{' ' * rng.randrange(9) * padded}}}{newline}{newline}")
    return "".join(lines).encode("utf-8", "backslashreplace") + end


def places(value):
    """Every (container, key) in a parsed frame."""
    for key in list(value) if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from places(value[key])


def change(rng, frames):
    """Changes, adds or removes one member, in one frame or in a run of them, which then may be learned."""
    first = rng.randrange(len(frames))
    where, how, name, new = rng.randrange(1000), rng.random(), rng.choice(NAMES), rng.choice([*VALUES, "mirror"])
    for value in frames[first : first + rng.choice([1, 1, 4])]:
        if not (options := list(places(value))):
            continue
        container, key = options[where % len(options)]
        replacement = copy.deepcopy(container[key] if new == "mirror" else new)
        if how < 0.45:
            container[key] = replacement
        elif how < 0.6:
            del container[key]
        elif isinstance(container, dict):
            container[name] = replacement
        else:
            container.append(replacement)
