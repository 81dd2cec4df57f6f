"""A whole response as an unstreamed chat completion."""

from base64 import b64decode, b64encode
from dataclasses import replace
from time import time
from typing import Any

from sse_fast._chat.dialects.openai.foreign import annotations_of, call_members_of, detail_of
from sse_fast._chat.dialects.openai.writing import is_frame_member, reasoning_member, usage_of
from sse_fast._chat.response import ChatResponse, Choice
from sse_fast._chat.writing.extras import citations_in
from sse_fast._chat.writing.terms import ending_of, has_counts, new_id, unique_id, was_cut


def to_body(response: ChatResponse) -> dict[str, Any]:
    native = response.dialect == "openai"
    body: dict[str, Any] = {
        "id": response.id or new_id("chatcmpl-"),
        "object": "chat.completion",
        "created": int(time()),
        "model": response.model or "unknown",
        "choices": [],
    }
    for position, choice in enumerate(response.choices):
        message = _own_message(response, position) if native else _foreign_message(choice)
        # The dialect cannot mark a call as incomplete, so such a call is left out.
        entries = message.pop("tool_calls", [])
        if calls := _runnable(choice, entries):
            message["tool_calls"] = calls
        if not message.get("content"):
            message["content"] = None if calls or choice.refusal or "audio" in message else ""
        is_cut = choice.finish_reason != "content_filter" and any(map(was_cut, choice.tool_calls))
        body["choices"].append(
            {
                "index": choice.index,
                "message": {"refusal": None, **message},
                "logprobs": _logprobs(choice) if native else None,
                "finish_reason": ending_of("length" if is_cut else choice.finish_reason, bool(calls)),
            }
        )
    if native:
        body.update((extra.kind, extra.value) for extra in response.extras if is_frame_member(extra.kind, extra.value))
    if has_counts(response.usage):
        body["usage"] = usage_of(response.usage, native)
    return body


def _runnable(choice: Choice, entries: list[dict[str, Any]]) -> list[dict[str, Any]]:
    entries = [entry for entry, call in zip(entries, choice.tool_calls, strict=True) if not call.incomplete]
    taken: set[str] = set()
    return [{**entry, "id": unique_id(entry.get("id"), taken, "call_")} for entry in entries]


def _own_message(response: ChatResponse, position: int) -> dict[str, Any]:
    """The turn, with what the client is shown but does not send back."""
    named = replace(response, reasoning_field=reasoning_member(response.reasoning_field))
    message: dict[str, Any] = named.to_messages(position)[0]
    if response.choices[position].reasoning and not response.reasoning_field and "reasoning_details" not in message:
        message["reasoning_content"] = response.choices[position].reasoning
    in_parts = named.reasoning_field != response.reasoning_field
    if in_parts:
        message["reasoning_field"] = response.reasoning_field
    sound = []
    for extra in response.choices[position].extras:
        if extra.kind == "audio" and isinstance(extra.value, dict):
            sound.append(extra.value)
        elif extra.kind == "signature" and in_parts:
            message["signature"] = extra.value
        elif is_frame_member(extra.kind, extra.value):
            continue
        elif extra.kind in ("annotations", "images") and isinstance(extra.value, list):
            message.setdefault(extra.kind, []).extend(extra.value)
    if sound:
        message["audio"] = _audio(sound)
    return message


def _audio(pieces: list[dict[str, Any]]) -> dict[str, Any]:
    audio = {name: value for piece in pieces for name, value in piece.items() if value is not None}
    audio["transcript"] = "".join(piece.get("transcript") or "" for piece in pieces)
    encoded = [piece.get("data") or "" for piece in pieces]
    try:  # Each piece has its own padding.
        audio["data"] = b64encode(b"".join(map(b64decode, encoded))).decode()
    except ValueError:
        audio["data"] = "".join(encoded)
    return audio


def _logprobs(choice: Choice) -> dict[str, Any] | None:
    joined: dict[str, Any] = {}
    for extra in choice.extras:
        if extra.kind == "logprobs" and isinstance(extra.value, dict):
            for name, entries in extra.value.items():
                if isinstance(entries, list):
                    joined.setdefault(name, []).extend(entries)
    return {"content": None, "refusal": None, **joined} if joined else None


def _foreign_message(choice: Choice) -> dict[str, Any]:
    calls = [
        {"id": call.id, "type": "function", "function": {"name": call.name or "", "arguments": call.arguments or "{}"}}
        for call in choice.tool_calls
    ]
    for extra in choice.extras:
        if (members := call_members_of(extra)) and extra.value.get("index") in range(len(calls)):
            calls[extra.value["index"]].update(members)
    details = filter(None, map(detail_of, choice.extras))
    members = {
        "content": choice.text,
        "refusal": choice.refusal,
        "reasoning_content": choice.reasoning,
        "reasoning_details": [{**detail, "index": index} for index, detail in enumerate(details)],
        "annotations": annotations_of(citations_in(choice)),
        "tool_calls": calls,
    }
    return {"role": "assistant", **{name: value for name, value in members.items() if value}}
