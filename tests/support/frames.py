"""Builders of small streams."""

import json

DONE = b"data: [DONE]\n\n"
USAGE = {"prompt_tokens": 3, "completion_tokens": 2}


def frame(value, event=None):
    name = f"event: {event}\n" if event else ""
    return f"{name}data: {json.dumps(value, separators=(',', ':'))}\n\n".encode()


def delta(choice=0, **fields):
    return frame({"choices": [{"index": choice, "delta": fields}]})


def text(value, choice=0):
    return delta(choice, content=value)


def finish(reason="stop", choice=0):
    return frame({"choices": [{"index": choice, "delta": {}, "finish_reason": reason}]})


def tool(index=None, id=None, name=None, args=None):
    return delta(tool_calls=[{"index": index, "id": id, "function": {"name": name, "arguments": args}}])


def typed(type, **fields):
    return frame({"type": type, **fields}, type)


END = finish() + DONE
START = typed("message_start", message={"id": "m", "usage": {"input_tokens": 5, "output_tokens": 1}})
SAY = typed("content_block_start", index=0, content_block={"type": "text", "text": ""}) + typed(
    "content_block_delta", index=0, delta={"type": "text_delta", "text": "p"}
)
STOP = typed("message_delta", delta={"stop_reason": "end_turn"}, usage={"output_tokens": 9}) + typed("message_stop")
WRITE = typed("response.created", response={"id": "r"}) + typed("response.output_text.delta", output_index=0, delta="p")
PART = frame({"candidates": [{"content": {"parts": [{"text": "p"}]}}]})


def block(index, start, *deltas, **stop):
    """One Anthropic content block."""
    body = typed("content_block_start", index=index, content_block=start)
    body += b"".join(typed("content_block_delta", index=index, delta=delta) for delta in deltas)
    return body + typed("content_block_stop", index=index, **stop)


def candidate(*parts, **members):
    """One Gemini frame."""
    return frame({"candidates": [{"content": {"role": "model", "parts": list(parts)}, **members}]})
