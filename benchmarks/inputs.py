"""Seeded streams, with what each must decode to, and the ways to cut them into reads."""

import json
import random
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from sse_fast import StreamError, collect, reference

PROSE = re.findall(
    r" ?\w+|\W", " The quick reply, as a model would write it, has short words and some considerably longer ones.\n"
)
WIDE = ["日本", "語の", "文章", "。", " 🎉", "한국어", " é", "👩‍🔬"]
CODE = ['"', "\n", "\\", "\t", ' = "', "def", " x", '")\n', "C:\\"]


@dataclass(frozen=True)
class Stream:
    body: bytes
    said: str  # The text, reasoning and tool arguments, in order.


@dataclass(frozen=True)
class Input:
    streams: list[Stream]
    dialect: str | None = "openai"

    @property
    def frames(self) -> int:
        return sum(len(re.findall(rb"(?m)^data:", stream.body)) for stream in self.streams)


def _frame(value: dict[str, Any], padding: int = 0, escaped: bool = False) -> str:
    name = f"event: {value['type']}\n" if "type" in value else ""
    return f"{name}data: {json.dumps(value, separators=(',', ':'), ensure_ascii=escaped)[:-1]}{' ' * padding}}}\n\n"


def write_openai(
    rng: random.Random, words: list[str], tool: bool = False, unique: bool = False, escaped: bool = False
) -> str:
    head = {"id": f"chatcmpl-{rng.getrandbits(112):x}", "object": "chat.completion.chunk", "created": 1790000000}
    head |= {"model": "model-2026-08-01", "service_tier": "default", "system_fingerprint": "fp_0123456789"}

    def chunk(delta: dict[str, Any], finish: str | None = None) -> str:
        choice = {"index": 0, "delta": delta, "logprobs": None, "finish_reason": finish}
        padding = {f"k{rng.getrandbits(40):x}" if unique else "obfuscation": "x" * rng.randrange(16)}
        return _frame({**head, "choices": [choice], "usage": None, **padding}, escaped=escaped)

    opening = {
        "tool_calls": [{"index": 0, "id": "call_1", "type": "function", "function": {"name": "f", "arguments": ""}}]
    }
    deltas = [
        {"tool_calls": [{"index": 0, "function": {"arguments": word}}]} if tool else {"content": word} for word in words
    ]
    usage = {"prompt_tokens": 50, "completion_tokens": len(words), "total_tokens": 50 + len(words)}
    start = chunk({"role": "assistant", **(opening if tool else {"content": ""})})
    return (
        start
        + "".join(map(chunk, deltas))
        + chunk({}, "stop")
        + _frame({**head, "choices": [], "usage": usage})
        + "data: [DONE]\n\n"
    )


def write_anthropic(rng: random.Random, words: list[str]) -> str:
    message = {"id": "msg_1", "type": "message", "role": "assistant", "model": "m", "content": []}
    values = [
        {"type": "message_start", "message": {**message, "usage": {"input_tokens": 50, "output_tokens": 1}}},
        {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}},
        *({"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": word}} for word in words),
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": {"output_tokens": len(words)}},
        {"type": "message_stop"},
    ]
    return "".join(_frame(value, rng.randrange(16)) for value in values)


def _responses(rng: random.Random, words: list[str]) -> str:
    item = {
        "id": f"msg_{rng.getrandbits(192):x}",
        "type": "message",
        "role": "assistant",
        "status": "completed",
        "content": [],
    }
    whole = {**item, "content": [{"type": "output_text", "text": "".join(words), "annotations": []}]}
    delta = {
        "type": "response.output_text.delta",
        "item_id": item["id"],
        "output_index": 0,
        "content_index": 0,
        "logprobs": [],
    }
    values = [
        {"type": "response.created", "response": {"id": "resp_1", "object": "response", "output": []}},
        {"type": "response.output_item.added", "output_index": 0, "item": item},
        *({**delta, "delta": word, "obfuscation": "x" * rng.randrange(16)} for word in words),
        {"type": "response.output_item.done", "output_index": 0, "item": whole},
        {"type": "response.completed", "response": {"id": "resp_1", "object": "response", "output": [whole]}},
    ]
    return "".join(_frame({**value, "sequence_number": number}) for number, value in enumerate(values))


def _gemini(rng: random.Random, words: list[str]) -> str:
    def chunk(number: int, word: str) -> str:
        candidate = {"content": {"parts": [{"text": word}], "role": "model"}, "index": 0}
        ending = {"finishReason": "STOP"} if number == len(words) else {}
        usage = {"promptTokenCount": 50, "candidatesTokenCount": number, "totalTokenCount": 50 + number}
        return _frame(
            {"candidates": [candidate | ending], "usageMetadata": usage, "modelVersion": "m", "responseId": "r"}
        )

    return "".join(chunk(number, word) for number, word in enumerate(words, 1))


def _log(rng: random.Random, words: list[str]) -> str:
    return "".join(
        f"id: {n}\nevent: log\ndata: worker {rng.randrange(99)} wrote {word.strip()}\n\n"
        for n, word in enumerate(words)
    )


def _make(
    write: Callable[..., str],
    vocabulary: list[str],
    count: int,
    length: int,
    dialect: str | None = "openai",
    **style: bool,
) -> Input:
    rng = random.Random(length)
    texts = [rng.choices(vocabulary, k=length) for _ in range(count)]
    return Input([Stream(write(rng, words, **style).encode(), "".join(words)) for words in texts], dialect)


GENERATORS: dict[str, Callable[[], Input]] = {
    "long": lambda: _make(write_openai, PROSE, 2, 1000),
    "short": lambda: _make(write_openai, PROSE, 100, 14),
    "one token": lambda: _make(write_openai, PROSE, 200, 1),
    "tool arguments": lambda: _make(write_openai, PROSE + CODE, 2, 1000, tool=True),
    "CJK and emoji": lambda: _make(write_openai, WIDE, 2, 1000),
    "escapes": lambda: _make(write_openai, CODE + WIDE, 2, 1000, escaped=True),
    "CRLF": lambda: _make(lambda rng, words: write_openai(rng, words).replace("\n", "\r\n"), PROSE, 2, 1000),
    "2 MB frames": lambda: _make(write_openai, ["QUJD" * 500_000], 1, 3),
    "never repeats": lambda: _make(write_openai, PROSE, 2, 1000, unique=True),
    "anthropic": lambda: _make(write_anthropic, PROSE, 8, 250, "anthropic"),
    "responses": lambda: _make(_responses, PROSE, 8, 250, "responses"),
    "gemini": lambda: _make(_gemini, PROSE, 8, 250, "gemini"),
    "not JSON": lambda: _make(_log, PROSE, 2, 1000, None),
}


def fragments(events: Iterable[Any]) -> str:
    return "".join(getattr(event, "text", None) or getattr(event, "arguments", "") for event in events)


def _saved(folder: Path) -> dict[str, Input]:
    """One input for each dialect. A file that is no healthy chat stream counts as having none."""
    inputs: dict[str, Input] = {}
    for path in sorted(folder.rglob("*.sse")):
        body, decoder = path.read_bytes().rstrip(b"\r\n") + b"\n\n", reference.ChatDecoder()
        try:
            events = [*decoder.feed(body), *decoder.finish()]
            stream, dialect = Stream(body, fragments(events)), collect(events).dialect
        except StreamError:
            stream, dialect = Stream(body, ""), None
        inputs.setdefault(f"saved {dialect or 'other'}", Input([], dialect)).streams.append(stream)
    return inputs


@cache
def load(folder: Path | None) -> dict[str, Input]:
    return _saved(folder) if folder else {name: generate() for name, generate in GENERATORS.items()}


def cut(body: bytes, read: str) -> list[bytes]:
    if read == "frame":
        return [frame for frame in re.split(rb"(?<=\n\n)|(?<=\n\r\n)", body) if frame]
    size = {"byte": 1, "1400 B": 1400, "16 KiB": 16384}[read]
    return [body[at : at + size] for at in range(0, len(body), size)]
