"""Seeded chat streams with runs of repeated frames, in every dialect, and ways to damage them."""

import copy
import json

from support import aws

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
    *("done", "thinking", "tool_calls", "tool_plan", "toolUse", "citation", "redactedContent", "status", "annotations"),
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


def ollama(rng, word):
    is_chat, scored = rng.random() < 0.7, rng.random() < 0.3

    def line(text="", done=False, **members):
        head = {"model": "m", "created_at": f"2025-01-01T00:00:{rng.random():.{rng.randint(1, 6)}}Z"}
        body = {"message": {"role": "assistant", "content": text, **members}}
        scores = {"logprobs": logprobs(rng, text)} if scored else {}
        return {**head, **(body if is_chat else {"response": text, **members}), "done": done, **scores}

    for _ in range(rng.randint(1, 3)):
        is_thought = rng.random() < 0.4
        yield from (line(thinking=word()) if is_thought else line(word()) for _ in range(rng.randint(1, 9)))
        if rng.random() < 0.3:
            yield from [line(tool_calls=[{"function": {"name": "f", "arguments": {"k": word()}}}])] * rng.randint(1, 3)
    yield line(done=True) | {"done_reason": "stop", "prompt_eval_count": 3, "eval_count": 9}


def cohere(rng, word):
    def event(kind, index=0, **message):
        return {"type": kind, "index": index, "delta": {"message": message}}

    scored = rng.random() < 0.3
    yield {"id": "c", **event("message-start", role="assistant", content=[], tool_plan="", tool_calls=[])}
    for index in range(rng.randint(1, 4)):
        kind, words = rng.choice(["text", "thinking", "plan", "call"]), [word() for _ in range(rng.randint(1, 9))]
        if kind == "plan":
            yield from (event("tool-plan-delta", tool_plan=each) for each in words)
        elif kind == "call":
            call = {"id": f"t{index}", "type": "function", "function": {"name": "f", "arguments": ""}}
            yield event("tool-call-start", index, tool_calls=call)
            yield from (event("tool-call-delta", index, tool_calls={"function": {"arguments": w}}) for w in words)
            yield {"type": "tool-call-end", "index": index}
        else:
            yield event("content-start", index, content={"type": kind, kind: ""})
            for each in words:
                scores = {"logprobs": {"text": each, "logprobs": [-rng.random()]}} if scored else {}
                yield event("content-delta", index, content={kind: each}) | scores
            yield from [event("citation-start", citations={"start": 0, "end": 1, "sources": []})] * rng.randrange(4)
            yield {"type": "content-end", "index": index}
    usage = {"tokens": {"input_tokens": 3, "output_tokens": 9}}
    yield {"type": "message-end", "delta": {"finish_reason": "COMPLETE", "usage": usage}}


def bedrock(rng, word):
    def event(kind, **members):
        return {kind: {**members, "p": "abcdefghij"[: rng.randint(1, 10)]}}

    kinds = [
        (None, lambda w: {"text": w}),
        (None, lambda w: {"citation": {"title": w}} if rng.random() < 0.3 else {"text": w}),
        (None, lambda w: {"reasoningContent": {"signature" if rng.random() < 0.3 else "text": w}}),
        (None, lambda w: {"reasoningContent": {"redactedContent": "AAE="}}),
        ({"toolUse": {"toolUseId": "t", "name": "f"}}, lambda w: {"toolUse": {"input": w}}),
        ({"toolUse": {"toolUseId": "s", "name": "g", "type": "server_tool_use"}}, lambda w: {"toolUse": {"input": w}}),
        ({"toolResult": {"toolUseId": "s"}}, lambda w: {"toolResult": [{"text": w}]}),
        ({"image": {"format": "png"}}, lambda w: {"image": {"source": {"bytes": "AAE="}}}),
    ]
    yield event("messageStart", role="assistant")
    for index in range(rng.randint(1, 4)):
        start, make = rng.choice(kinds)
        if start:
            yield event("contentBlockStart", contentBlockIndex=index, start=start)
        for _ in range(rng.randint(1, 9)):
            yield event("contentBlockDelta", contentBlockIndex=index, delta=make(word()))
        yield event("contentBlockStop", contentBlockIndex=index)
    yield event("messageStop", stopReason="end_turn")
    yield event("metadata", usage={"inputTokens": 3, "outputTokens": 9, "totalTokens": 12})


def interactions(rng, word):
    is_first_version, counted = rng.random() < 0.3, rng.random() < 0.3
    unit = "content" if is_first_version else "step"
    call = {"type": "function_call", "id": "t", "name": "f", "arguments": {}}
    kinds = [
        ({"type": "text" if is_first_version else "model_output"}, lambda w: {"type": "text", "text": w}),
        ({"type": "model_output"}, lambda w: {"type": "text_annotation_delta", "annotations": [{"url": w}]}),
        ({"type": "model_output"}, lambda w: {"type": "audio", "data": w}),
        ({"type": "thought"}, lambda w: {"type": "thought_summary", "content": {"type": "text", "text": w}}),
        ({"type": "thought"}, lambda w: {"type": "thought_signature", "signature": w}),
        (call, lambda w: {"type": "arguments_delta", "arguments": w}),
        ({"type": "function_call"}, lambda w: {**call, "id": w, "arguments": {"k": w}}),
        ({"type": "code_execution_result", "call_id": "s"}, lambda w: {"type": "code_execution_result", "result": w}),
    ]
    opening = "interaction.start" if is_first_version else "interaction.created"
    yield {"event_type": opening, "interaction": {"id": "i", "model": "m", "status": "in_progress"}}
    for index in range(rng.randint(1, 4)):
        start, make = rng.choice([*kinds, kinds[0], kinds[3]])
        yield {"event_type": f"{unit}.start", "index": index, unit: start}
        for count in range(rng.randint(1, 9)):
            usage = {"metadata": {"total_usage": {"total_input_tokens": 3, "total_output_tokens": count * 7}}}
            yield {"event_type": f"{unit}.delta", "index": index, "delta": make(word()), **(usage if counted else {})}
        yield {"event_type": f"{unit}.stop", "index": index}
    ending = {"id": "i", "status": "completed", "usage": {"total_input_tokens": 3, "total_output_tokens": 99}}
    yield {"event_type": "interaction.complete" + "d" * (not is_first_version), "interaction": ending}


DIALECTS = {
    make.__name__: make for make in (openai, anthropic, responses, gemini, ollama, cohere, bedrock, interactions)
}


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


def texts(rng, frames, indent=None):
    separators, escaped = rng.choice([(",", ":"), (", ", ": ")]), rng.random() < 0.3
    dumped = (json.dumps(value, separators=separators, ensure_ascii=escaped, indent=indent) for value in frames)
    return [text.encode("utf-8", "backslashreplace") for text in dumped]


def json_lines(rng, frames):
    newline = rng.choice([b"\n", b"\n", b"\r\n"])
    return newline.join(texts(rng, frames)) + rng.choice([newline, b""])


def json_array(rng, frames):
    return b"[" + rng.choice([b",", b"\n,\r\n"]).join(texts(rng, frames, rng.choice([None, 2]))) + b"]"


def aws_events(rng, frames):
    events = [member for value in frames for member in value.items()]
    payloads = texts(rng, [payload for _, payload in events])
    return b"".join(aws.event(name, payload) for (name, _), payload in zip(events, payloads, strict=True))


def aws_chunks(rng, frames):
    return b"".join(map(aws.chunk, texts(rng, frames)))


OWN_FRAMINGS = {"gemini": json_array, "ollama": json_lines, "bedrock": aws_events}


def stream(rng, dialect=None, changes=0, end=b""):
    """A stream in SSE, in its dialect's own framing or in Bedrock's envelopes, with so many members changed."""
    dialect = dialect or rng.choice([*DIALECTS, "openai", "openai"])
    frames = values(rng, dialect)
    for _ in range(changes):
        change(rng, frames)
    framing = rng.choices([OWN_FRAMINGS.get(dialect), None, aws_chunks], [7, 2, 1])[0]
    return encode(rng, frames, end) if framing is None else framing(rng, frames)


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
