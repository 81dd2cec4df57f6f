"""OpenAI chat completions, as OpenAI and the servers that imitate it send them."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING, Any

from sse_fast._chat.dialect import Dialect
from sse_fast._chat.events import ExtraDelta, ReasoningDelta, RefusalDelta, StopReason, TextDelta, Usage
from sse_fast._chat.roles import EXTRA, FIXED, FRAGMENT, IGNORED, ITSELF, ONCE, OTHERS, USAGE
from sse_fast._chat.state import Call, Lane

if TYPE_CHECKING:
    from sse_fast._chat.response import Choice

# Perplexity repeats these on every frame.
_FRAME_EXTRAS = ("citations", "search_results", "images", "videos", "related_questions")
_DELTA_LABELS = ("role", "name", "index", "channel", "token_id")
_CALL_MEMBERS = ("index", "id", "type", "function", "custom")
_DELTA_ROLES = {
    **dict.fromkeys(_DELTA_LABELS, IGNORED),
    "content": {ITSELF: FRAGMENT, "text": FRAGMENT, "thinking": {ITSELF: FRAGMENT, "text": FRAGMENT}},
    "reasoning_content": FRAGMENT,
    "reasoning": FRAGMENT,
    "reasoning_details": {"text": FRAGMENT, "summary": FRAGMENT},
    "refusal": FRAGMENT,
    "tool_calls": {"function": {"arguments": FRAGMENT}, "custom": {"input": FRAGMENT}},
    "function_call": FIXED,
}


class OpenAI(Dialect):
    NAME = "openai"
    REASONS = {**{reason.value: reason for reason in StopReason}, "function_call": StopReason.tool_calls}
    ROLES = {
        OTHERS: IGNORED,
        **dict.fromkeys(_FRAME_EXTRAS, FIXED),
        "id": ONCE,
        "model": ONCE,
        "usage": USAGE,
        "x_groq": {OTHERS: IGNORED, "usage": USAGE, "error": FIXED},
        "choices": {
            OTHERS: IGNORED,
            **dict.fromkeys(("index", "finish_reason", "error"), FIXED),
            "logprobs": EXTRA,
            "usage": USAGE,
            "text": FRAGMENT,
            "delta": _DELTA_ROLES,
        },
    }

    def __init__(self, events: list[Any], limit: int) -> None:
        Dialect.__init__(self, events, limit)
        self.spelled_raw: bytes | None = None
        self.spelled: dict[str, Any] | None = None

    @staticmethod
    def claims(frame: dict[str, Any]) -> bool:
        return type(frame.get("choices")) is list or frame.get("object") == "chat.completion.chunk"

    def read(self, frame: dict[str, Any]) -> None:
        choices = frame.get("choices")
        if type(choices) is list:
            if self.id is None or self.model is None:
                self.identify(frame.get("id"), frame.get("model"))
            for position, choice in enumerate(choices):
                if type(choice) is dict:
                    self.read_choice(choice, position)
        for kind in _FRAME_EXTRAS:
            if kind in frame:
                self.extra_once(self.lane(0), kind, frame[kind])
        if "x_groq" in frame and self.string(self.members(frame["x_groq"]).get("error")):
            self.failure = frame["x_groq"]  # Groq says here why it stopped a stream early.

    def read_choice(self, choice: dict[str, Any], position: int) -> None:
        lane = self.lane(choice.get("index"))
        delta = choice.get("delta")
        if (self.unframed or type(delta) is not dict) and not lane.streamed and type(choice.get("message")) is dict:
            # A whole completion. Beside a delta, Perplexity and Writer send a `message` that repeats it.
            self.unsettled = True
            self.ended = self.unframed
            self.read_delta(lane, choice["message"], position, "message")
        elif type(delta) is dict:
            lane.streamed = True
            self.read_delta(lane, delta, position, "delta")
        else:
            self.say(TextDelta, lane, choice.get("text"))
        self.extra(lane, "logprobs", choice.get("logprobs"))
        reason = self.string(choice.get("finish_reason"))
        if reason == "error" or self.substantial(choice.get("error")):
            self.failure = choice
        elif reason is not None:
            self.unsettled = True
            lane.finish = reason

    def read_delta(self, lane: Lane, delta: dict[str, Any], position: int, member: str) -> None:
        before = len(self.events)
        field = "reasoning_content"
        reasoning = self.string(delta.get(field))
        if reasoning is None:
            field = "reasoning"
            reasoning = self.string(delta.get(field))
        if reasoning is not None and self.reasoning_field is None:
            self.reasoning_field = field
        details = self.elements(delta.get("reasoning_details"))
        if details:
            self.read_details(lane, details, reasoning)
        else:
            self.say(ReasoningDelta, lane, reasoning)

        content = delta.get("content")
        if type(content) is list:
            self.read_parts(lane, content)
        elif type(content) is int or type(content) is float:  # Cloudflare parses tokens that look like numbers.
            self.say(TextDelta, lane, self.spelling(position, member))
        else:
            self.say(TextDelta, lane, content)
        self.say(RefusalDelta, lane, delta.get("refusal"))

        for number, fragment in enumerate(self.elements(delta.get("tool_calls"))):
            if type(fragment) is dict:
                self.read_call(lane, fragment if member == "delta" else {**fragment, "index": number})
        if self.members(delta.get("function_call")):
            self.read_call(lane, {"function": delta["function_call"]})

        beside_fragment = len(self.events) > before
        for kind, value in delta.items():
            if value is None or kind in _DELTA_ROLES:
                continue
            if kind == "audio" or (type(value) is str and not beside_fragment):
                self.extra(lane, kind, value)  # A fragment of something: an equal one is no repetition.
            else:
                self.extra_once(lane, kind, value)

    def read_parts(self, lane: Lane, parts: list[Any]) -> None:
        """Mistral and Databricks send content as a list of typed parts."""
        for part in parts:
            kind = self.members(part).get("type")
            if type(part) is not dict:
                self.unsettled = True
                self.say(TextDelta, lane, part)
            elif kind == "thinking":
                if self.reasoning_field is None:
                    self.reasoning_field = "content"
                self.say(ReasoningDelta, lane, part.get("thinking"))
                for inner in self.elements(part.get("thinking")):
                    self.say(ReasoningDelta, lane, self.members(inner).get("text"))
                self.extra(lane, "signature", part.get("signature"))
            elif kind is None or kind == "text":
                self.say(TextDelta, lane, part.get("text"))
            else:
                self.extra(lane, "content", part)

    def spelling(self, position: int, member: str) -> str:
        """The content of a choice, which is a number, as the frame spells it."""
        self.unsettled = True
        if self.spelled is None or self.spelled_raw is not self.raw:
            text = self.raw.decode("utf-8", "replace")
            self.spelled = json.loads(text, parse_int=str, parse_float=str, parse_constant=str)
            self.spelled_raw = self.raw
        return str(self.spelled["choices"][position][member]["content"])

    def read_details(self, lane: Lane, details: list[Any], reasoning: str | None) -> None:
        """OpenRouter's `reasoning_details`. One given with empty text owns the reasoning that follows it."""
        details = [detail for detail in details if type(detail) is dict]
        texts = [self.string(detail.get("text")) or self.string(detail.get("summary")) or "" for detail in details]
        if reasoning is not None and reasoning != "".join(texts):
            self.unsettled = True
            self.repeated.pop((lane.index, "reasoning_details"), None)
            for detail in details:
                self.extra(lane, "reasoning_details", detail)
            self.say(ReasoningDelta, lane, reasoning)
            return
        for number, text in enumerate(texts):
            detail = details[number]
            if text:
                detail = {**detail, "text" if self.string(detail.get("text")) else "summary": ""}
                if detail.get("summary"):
                    self.unsettled = True
            self.extra_once(lane, "reasoning_details", detail)
            self.say(ReasoningDelta, lane, text)

    def read_call(self, lane: Lane, fragment: dict[str, Any]) -> None:
        custom = self.members(fragment.get("custom"))
        function = custom or self.members(fragment.get("function"))
        slot = fragment.get("index")
        id = self.string(fragment.get("id"))
        name = self.string(function.get("name"))
        arguments = function.get("input" if custom else "arguments")
        if type(arguments) is dict:
            arguments = self.json_text(arguments)
        others = self.without(fragment, _CALL_MEMBERS)  # Gemini's thought signature, under `extra_content`.
        if id is None and name is None and not arguments and not others:
            return
        call = self.find_call(lane, slot if type(slot) is int else None, id, name)
        if custom and call.name is None:
            others["type"] = "custom"
        self.call(lane, call, id, name, arguments)
        if others:
            self.extra_once(lane, "tool_call", {"index": call.number, **others})

    def find_call(self, lane: Lane, slot: object, id: str | None, name: str | None) -> Call:
        call = lane.last() if slot is None else lane.by_slot.get(slot)
        known = None if id is None else lane.by_id.get(id)
        if call is None or name is None or (call.id is None and call.name is None):
            opens = call is None
        elif id is not None:
            opens = known is None
        else:
            opens = slot is None and (call.whole() or (not call.started and name != call.name))
        if call is None or opens:
            call = self.open_call(lane, slot)
        elif known is not None and known is not call and (slot is None or known.slot == slot):
            call = known
            self.unsettled = True
        if slot is None:
            self.unsettled = True  # Which call it continues depends on the frames between.
        else:
            lane.by_slot[slot] = call
        return call

    def usage_in(self, frame: dict[str, Any]) -> dict[str, Any] | None:
        usage = self.counts(frame.get("usage")) or self.counts(self.members(frame.get("x_groq")).get("usage"))
        if usage is None:
            for choice in self.elements(frame.get("choices")):  # Moonshot
                usage = self.counts(self.members(choice).get("usage")) or usage
        return usage

    def count(self, usage: dict[str, Any]) -> Any:
        prompt = self.number(usage.get("prompt_tokens"))
        completion = self.number(usage.get("completion_tokens"))
        details = self.members(usage.get("prompt_tokens_details"))
        cost = usage.get("cost")
        if type(cost) is dict:  # Perplexity
            cost = cost.get("total_cost")
        return Usage(
            prompt,
            completion,
            self.number(usage.get("total_tokens")) or prompt + completion,
            self.number(usage.get("cache_read_input_tokens"))
            or self.number(details.get("cached_tokens"))
            or self.number(usage.get("prompt_cache_hit_tokens"))
            or self.number(usage.get("cached_tokens")),
            self.number(usage.get("cache_creation_input_tokens")) or self.number(details.get("cache_write_tokens")),
            self.number(self.members(usage.get("completion_tokens_details")).get("reasoning_tokens"))
            or self.number(usage.get("reasoning_tokens")),
            self.dollars(cost),
            usage,
        )

    @staticmethod
    def to_messages(choice: Choice, reasoning_field: str | None) -> list[dict[str, Any]]:
        message: dict[str, Any] = {"role": "assistant", "content": choice.text}
        if choice.refusal:
            message["refusal"] = choice.refusal
        if choice.reasoning and reasoning_field == "content":
            thinking = {"type": "thinking", "thinking": [{"type": "text", "text": choice.reasoning}]}
            message["content"] = [thinking, {"type": "text", "text": choice.text}] if choice.text else [thinking]
        elif choice.reasoning and reasoning_field:
            message[reasoning_field] = choice.reasoning  # DeepSeek refuses a tool loop without it.
        if details := _merged_details(choice):
            message["reasoning_details"] = details
        others: dict[int, dict[str, Any]] = {}
        for extra in choice.extras:
            if extra.kind == "extra_content":
                message[extra.kind] = extra.value
            elif type(extra.value) is not dict:
                continue
            elif extra.kind == "audio" and extra.value.get("id"):
                message["audio"] = {"id": extra.value["id"]}
            elif extra.kind == "tool_call" and type(extra.value.get("index")) is int:
                others.setdefault(extra.value["index"], {}).update(extra.value)
        for number, call in enumerate(choice.tool_calls):
            entry = {"id": call.id, "type": "function", **others.get(number, {})}
            entry.pop("index", None)
            if entry["type"] == "custom":
                entry["custom"] = {"name": call.name, "input": call.arguments}
            else:
                entry["function"] = {"name": call.name, "arguments": call.arguments or "{}"}
            message.setdefault("tool_calls", []).append(entry)
        if not message["content"] and len(message.keys() & {"tool_calls", "refusal", "audio"}):
            message["content"] = None
        return [message]


def _merged_details(choice: Choice) -> list[dict[str, Any]]:
    """Joins neighbouring pieces of one detail. A signature closes a detail, and encrypted ones never join."""
    merged: list[tuple[dict[str, Any], dict[str, list[str]]]] = []
    owner = None
    for part in choice.parts():
        if type(part) is ReasoningDelta and owner is not None:
            owner.append(part.text)
        if type(part) is not ExtraDelta or part.kind != "reasoning_details":
            continue
        piece = part.value
        detail, texts = merged[-1] if merged else ({}, {})
        if (
            not merged
            or "data" in piece
            or detail.get("signature")
            or any(piece.get(key) != detail.get(key) for key in ("type", "index"))
            or (piece.get("id") and detail.get("id") and piece["id"] != detail["id"])
        ):
            detail, texts = {}, {}
            merged.append((detail, texts))
        owner = None
        for key, value in piece.items():
            if key in ("text", "summary") and type(value) is str:
                texts.setdefault(key, []).append(value)
                if not value and owner is None:
                    owner = texts[key]
            elif value or key not in detail:
                detail[key] = value
    return [{**detail, **{key: "".join(pieces) for key, pieces in texts.items()}} for detail, texts in merged]
