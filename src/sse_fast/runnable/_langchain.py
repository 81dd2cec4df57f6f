"""The tokens of LangChain's chat models as our chat events."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any
from uuid import UUID

from langchain_core.callbacks import AsyncCallbackHandler, BaseCallbackHandler
from langchain_core.runnables.config import ensure_config, merge_configs

from sse_fast import (
    ChatEvent,
    Done,
    ExtraDelta,
    ReasoningDelta,
    RefusalDelta,
    StopReason,
    TextDelta,
    ToolCallDelta,
    Usage,
)
from sse_fast._chat.dialects import DIALECTS
from sse_fast.runnable._chunks import Message
from sse_fast.runnable._relay import Relay

_REASONS = {raw: reason for dialect in DIALECTS.values() for raw, reason in dialect.REASONS.items()}


def watched(config: Any, relay: Relay) -> Any:
    """`config`, with callbacks that send every model's tokens to `relay`."""
    complete = ensure_config(config)
    callbacks: Any = complete.get("callbacks") or []
    handlers = getattr(callbacks, "handlers", callbacks)
    if any(isinstance(handler, _Tokens) and handler.relay is relay for handler in handlers):
        return config  # A graph inside a graph inherits them.
    # Only the callbacks are taken from the merge, which drops a setting that equals LangChain's default.
    merged = merge_configs(complete, {"callbacks": [_Brake(relay), _Tokens(relay)]})
    return {**(config or {}), "callbacks": merged["callbacks"]}


class _Brake(BaseCallbackHandler):
    """A model on a thread cannot be cancelled, so this stops it at its next token once the reader has left."""

    raise_error = run_inline = True

    def __init__(self, relay: Relay) -> None:
        self._relay = relay

    def on_llm_new_token(self, token: Any, **details: Any) -> None:
        if self._relay.closed:
            raise BrokenPipeError("the stream's reader has left")


@dataclass
class _Call:
    number: int
    id: str | None = None
    name: str | None = None


@dataclass
class _Run:
    node: str | None
    streamed: bool = False
    calls: int = 0
    latest: dict[object, _Call] = field(default_factory=dict)  # By LangChain's index.
    named: dict[tuple[object, str], _Call] = field(default_factory=dict)  # By that index and the call's id.

    def call_at(self, index: object, id: str | None) -> _Call:
        """Some servers give every call one index, so another id there is another call."""
        call = None if index is None else self.latest.get(index)
        if call is not None and id and call.id:
            call = self.named.get((index, id))
        if call is None:
            call = _Call(self.calls)
            self.calls += 1
        self.latest[index] = call
        if id:
            self.named[index, id] = call
        return call


class _Tokens(AsyncCallbackHandler):
    raise_error = run_inline = True

    def __init__(self, relay: Relay) -> None:
        self.relay = relay
        self._runs: dict[UUID, _Run] = {}

    async def on_chat_model_start(self, serialized: Any, messages: Any, *, run_id: UUID, **details: Any) -> None:
        if "nostream" not in (details.get("tags") or ()):  # LangGraph's way to keep a model's tokens private.
            self._runs[run_id] = _Run((details.get("metadata") or {}).get("langgraph_node"))

    async def on_llm_new_token(self, token: Any, *, run_id: UUID, chunk: Any = None, **details: Any) -> None:
        if (run := self._runs.get(run_id)) and hasattr(chunk, "message"):
            run.streamed = True
            for event in _deltas(chunk.message, run):
                await self.relay.send(Message(event, run.node))

    async def on_llm_end(self, response: Any, *, run_id: UUID, **details: Any) -> None:
        if run := self._runs.pop(run_id, None):
            message = response.generations[0][0].message
            for event in (*(() if run.streamed else _deltas(message, run)), _done(message, run)):
                await self.relay.send(Message(event, run.node))


def _deltas(message: Any, run: _Run) -> Iterator[ChatEvent]:
    for block in message.content_blocks:
        if block["type"] == "text" and block["text"]:
            yield TextDelta(block["text"])
        elif block["type"] == "reasoning" and block.get("reasoning"):
            yield ReasoningDelta(block["reasoning"])
        elif block["type"] not in ("text", "tool_call", "tool_call_chunk", "invalid_tool_call"):
            yield ExtraDelta(block["type"], block)
        for annotation in block.get("annotations") or ():
            yield ExtraDelta("annotation", annotation)
    if refusal := message.additional_kwargs.get("refusal"):
        yield RefusalDelta(refusal)
    whole = [{**call, "args": json.dumps(call["args"])} for call in message.tool_calls] + message.invalid_tool_calls
    for part in getattr(message, "tool_call_chunks", whole):
        call = run.call_at(part.get("index"), part.get("id"))
        id, name = None if call.id else part.get("id") or None, None if call.name else part.get("name") or None
        call.id, call.name = call.id or id, call.name or name
        if id or name or part.get("args"):
            yield ToolCallDelta(call.number, id, name, part.get("args") or "")


def _detail(details: dict[str, int], name: str) -> int:
    """langchain-openai puts the service tier before the name, as in `flex_cache_read`."""
    return sum(count for key, count in details.items() if key == name or key.endswith(f"_{name}"))


def _done(message: Any, run: _Run) -> Done:
    about, counts = message.response_metadata, message.usage_metadata or {}
    raw = about.get("finish_reason") or about.get("stop_reason")
    reason = _REASONS.get(raw, raw)
    cache = counts.get("input_token_details", {})
    usage = Usage(
        counts.get("input_tokens", 0),
        counts.get("output_tokens", 0),
        counts.get("total_tokens", 0),
        _detail(cache, "cache_read"),
        _detail(cache, "cache_creation"),
        _detail(counts.get("output_token_details", {}), "reasoning"),
        raw=dict(counts) or None,
    )
    if reason is StopReason.stop and run.calls:
        reason = StopReason.tool_calls
    return Done(reason, usage, message.id, about.get("model_name"), raw)
