"""Ways to read one stream. Each gives what it read, so that it can be checked, and is written to be fast."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import anthropic._streaming
import httpx2._sse
import httpx_sse._decoders
import msgspec
import openai._streaming
import orjson
import sseclient

import sse_fast
from sse_fast import ReasoningDelta, RefusalDelta, TextDelta, ToolCallDelta, reference

Chunks = list[bytes]


def fed(decoder: Any, chunks: Chunks) -> list[Any]:
    events: list[Any] = []
    for chunk in chunks:
        events += decoder.feed(chunk)
    events += decoder.finish()
    return events


def data(events: Iterable[Any]) -> list[str]:
    return [event.data for event in events]


def _httpx_sse(chunks: Chunks) -> list[str]:
    lines, events = httpx_sse._decoders.SSELineDecoder(), httpx_sse._decoders.SSEDecoder()
    text = httpx2._decoders.TextDecoder().decode
    return [event.data for chunk in chunks for line in lines.decode(text(chunk)) if (event := events.decode(line))]


def _httpx2(chunks: Chunks) -> list[str]:
    parser, text = httpx2._sse._SSEParser(), httpx2._decoders.TextDecoder().decode
    return [event.data for chunk in chunks for event in parser.decode(text(chunk))]


EVENT_READERS: dict[str, Callable[[Chunks], list[str]]] = {
    "sse-fast": lambda chunks: data(sse_fast.iter_sse(chunks)),
    "sse-fast feed": lambda chunks: data(fed(sse_fast.SSEDecoder(), chunks)),
    "reference": lambda chunks: data(fed(reference.SSEDecoder(), chunks)),
    "httpx-sse": _httpx_sse,
    "httpx2": _httpx2,
    "sseclient-py": lambda chunks: data(sseclient.SSEClient(chunks).events()),
    "openai decoder": lambda chunks: data(openai._streaming.SSEDecoder().iter_bytes(iter(chunks))),
    "anthropic decoder": lambda chunks: data(anthropic._streaming.SSEDecoder().iter_bytes(iter(chunks))),
}


def said(events: Iterable[Any]) -> list[str]:
    pieces = []
    for event in events:
        if type(event) is TextDelta or type(event) is ReasoningDelta or type(event) is RefusalDelta:
            pieces.append(event.text)
        elif type(event) is ToolCallDelta:
            pieces.append(event.arguments)
    return pieces


def _split_loop(decode: Callable[[bytes], Any], take: Callable[[Any], Any], chunks: Chunks) -> list[str]:
    """What a careful user writes by hand. It is linear in long lines, and handles no provider's quirks."""
    pieces, pending = [], []
    for chunk in chunks:
        if pending:
            pending.append(chunk)
            if b"\n" not in chunk:
                continue
            chunk, pending = b"".join(pending), []
        *lines, rest = chunk.split(b"\n")
        if rest:
            pending.append(rest)
        for line in lines:
            if line.startswith(b"data: {") and (piece := take(decode(line[6:]))):
                pieces.append(piece)
    return pieces


def _struct(name: str, **fields: Any) -> Any:
    return msgspec.defstruct(name, [(field, kind | None, None) for field, kind in fields.items()], gc=False)


def _typed_openai(frame: Any) -> Any:
    if frame.choices and (delta := frame.choices[0].delta):
        calls = delta.tool_calls
        return delta.content or delta.reasoning_content or delta.reasoning or (calls and calls[0].function.arguments)
    return None


def _dict_openai(frame: Any) -> Any:
    if (choices := frame.get("choices")) and (delta := choices[0].get("delta")):
        calls = delta.get("tool_calls")
        text = delta.get("content") or delta.get("reasoning_content") or delta.get("reasoning")
        return text or (calls and calls[0]["function"].get("arguments"))
    return None


_Call = _struct("Call", function=_struct("Function", arguments=str))
_Delta = _struct("Delta", content=str, reasoning_content=str, reasoning=str, tool_calls=list[_Call])
_Candidate = _struct("Candidate", content=_struct("Content", parts=list[_struct("Part", text=str)]), finishReason=str)
TYPED: dict[str, tuple[Any, Callable[[Any], Any]]] = {
    "openai": (
        _struct("Chunk", choices=list[_struct("Choice", delta=_Delta, finish_reason=str)], usage=dict),
        _typed_openai,
    ),
    "anthropic": (
        _struct("Event", type=str, delta=_struct("Change", text=str, thinking=str, partial_json=str), usage=dict),
        lambda frame: (delta := frame.delta) and (delta.text or delta.thinking or delta.partial_json),
    ),
    "responses": (_struct("Event", type=str, delta=str), lambda frame: frame.delta),
    "gemini": (_struct("Chunk", candidates=list[_Candidate]), lambda frame: frame.candidates[0].content.parts[0].text),
}
_UNTYPED: dict[str, Callable[[Any], Any]] = {
    "openai": _dict_openai,
    "anthropic": lambda frame: (
        (d := frame.get("delta")) and (d.get("text") or d.get("thinking") or d.get("partial_json"))
    ),
    "responses": lambda frame: frame.get("delta"),
    "gemini": lambda frame: frame["candidates"][0]["content"]["parts"][0].get("text"),
}


def chat_readers(dialect: str) -> dict[str, Callable[[Chunks], list[str]]]:
    kind, take = TYPED[dialect]
    return {
        "sse-fast": lambda chunks: said(sse_fast.iter_chat(chunks)),
        "sse-fast with orjson": lambda chunks: said(sse_fast.iter_chat(chunks, loads=orjson.loads)),
        "reference": lambda chunks: said(fed(reference.ChatDecoder(), chunks)),
        "typed msgspec loop": partial(_split_loop, msgspec.json.Decoder(kind).decode, take),
        "orjson loop": partial(_split_loop, orjson.loads, _UNTYPED[dialect]),
    }
