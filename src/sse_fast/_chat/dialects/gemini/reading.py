"""Gemini `streamGenerateContent?alt=sse`. It has no end marker: the stream is whole if every candidate finished."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from sse_fast._chat.dialect import Dialect
from sse_fast._chat.events import ExtraDelta, ReasoningDelta, StopReason, TextDelta, ToolCallDelta, Usage
from sse_fast._chat.json_paths import PathWriter
from sse_fast._chat.roles import EXTRA, FIXED, FRAGMENT, IGNORED, ONCE, OTHERS, USAGE
from sse_fast._chat.state import Call, Lane

if TYPE_CHECKING:
    from sse_fast._chat.response import Choice

_FILTERS = (
    "BLOCKLIST",
    "IMAGE_PROHIBITED_CONTENT",
    "IMAGE_RECITATION",
    "IMAGE_SAFETY",
    "MODEL_ARMOR",
    "PROHIBITED_CONTENT",
    "RECITATION",
    "SAFETY",
    "SPII",
)
_CANDIDATE_ROLES = {
    "index": FIXED,
    "finishReason": FIXED,
    "logprobsResult": EXTRA,
    "tokenCount": IGNORED,
    "safetyRatings": IGNORED,
    "content": {"role": IGNORED, "parts": {"text": FRAGMENT}},
}


class Gemini(Dialect):
    NAME = "gemini"
    REASONS = {
        "STOP": StopReason.stop,
        "MAX_TOKENS": StopReason.length,
        **dict.fromkeys(_FILTERS, StopReason.content_filter),
    }
    ROLES = {
        OTHERS: IGNORED,
        "responseId": ONCE,
        "modelVersion": ONCE,
        "usageMetadata": USAGE,
        "promptFeedback": FIXED,
        "candidates": _CANDIDATE_ROLES,
    }

    def __init__(self, events: list[Any], limit: int) -> None:
        Dialect.__init__(self, events, limit)
        self.writers: dict[int, PathWriter] = {}  # For each choice whose last call is still open.

    @staticmethod
    def claims(frame: dict[str, Any]) -> bool:
        return (
            type(frame.get("candidates")) is list
            or type(frame.get("promptFeedback")) is dict
            or type(frame.get("usageMetadata")) is dict
        )

    def read(self, frame: dict[str, Any]) -> None:
        self.identify(frame.get("responseId"), frame.get("modelVersion"))
        for candidate in self.elements(frame.get("candidates")):
            if type(candidate) is dict:
                self.read_candidate(candidate)
        blocked = self.string(self.members(frame.get("promptFeedback")).get("blockReason"))
        if blocked is not None:
            lane = self.lane(0)
            lane.finish = blocked
            lane.blocked = self.unsettled = True
            self.extra_once(lane, "promptFeedback", frame["promptFeedback"])

    def read_candidate(self, candidate: dict[str, Any]) -> None:
        lane = self.lane(candidate.get("index"))
        for part in self.elements(self.members(candidate.get("content")).get("parts")):
            self.read_part(lane, self.members(part))
        for kind, value in candidate.items():
            if kind == "logprobsResult":
                self.extra(lane, kind, value)
            elif kind not in _CANDIDATE_ROLES:
                self.extra_once(lane, kind, value)
        reason = self.string(candidate.get("finishReason"))
        if reason is not None and reason != "FINISH_REASON_UNSPECIFIED":
            self.unsettled = True
            lane.finish = reason

    def read_part(self, lane: Lane, part: dict[str, Any]) -> None:
        text = self.string(part.get("text"))
        if type(part.get("functionCall")) is dict:
            call = self.read_call(lane, part["functionCall"])
            others = self.without(part, ("functionCall",))
            if others:
                self.extra(lane, "tool_call", {**others, "index": call.number})
        elif text is not None:
            self.say(ReasoningDelta if part.get("thought") is True else TextDelta, lane, text)
            others = self.without(part, ("text", "thought"))
            if others:  # A signature goes back on exactly the text that it came with.
                self.extra(lane, "text", {**others, "length": len(text)})
        elif self.without(part, ("text", "thought")):
            self.extra(lane, "part", part)

    def read_call(self, lane: Lane, function: dict[str, Any]) -> Call:
        """A call is one part or, with Vertex's `streamFunctionCallArguments`, a run of parts with `partialArgs`."""
        self.unsettled = True
        writer = self.writers.pop(lane.index, None)
        call = lane.last()
        if call is None or writer is None or self.string(function.get("name")) is not None:
            call = self.open_call(lane, None)
            writer = PathWriter()
        self.call(lane, call, function.get("id"), function.get("name"), function.get("args"))
        text = "".join([writer.add(self.members(piece)) for piece in self.elements(function.get("partialArgs"))])
        if function.get("willContinue") is True:
            self.writers[lane.index] = writer
        else:
            text += writer.close()
        self.call(lane, call, None, None, text)
        return call

    def usage_in(self, frame: dict[str, Any]) -> dict[str, Any] | None:
        usage = self.members(frame.get("usageMetadata"))
        # Vertex sends the object without any count on all but the last frame.
        for name in ("totalTokenCount", "promptTokenCount", "candidatesTokenCount", "thoughtsTokenCount"):
            if usage.get(name) is not None:
                return usage
        return None

    def count(self, usage: dict[str, Any]) -> Any:
        prompt = self.number(usage.get("promptTokenCount"))
        thoughts = self.number(usage.get("thoughtsTokenCount"))
        completion = self.number(usage.get("candidatesTokenCount")) + thoughts
        total = self.number(usage.get("totalTokenCount")) or prompt + completion
        cached = self.number(usage.get("cachedContentTokenCount"))
        return Usage(prompt, completion, total, cached, 0, thoughts, 0.0, usage)

    @staticmethod
    def to_messages(choice: Choice, reasoning_field: str | None) -> list[dict[str, Any]]:
        parts: list[dict[str, Any]] = []
        calls = {}
        for part in choice.parts():
            if type(part) is TextDelta:
                parts.append({"text": part.text})
            elif type(part) is ReasoningDelta:
                parts.append({"text": part.text, "thought": True})
            elif type(part) is ToolCallDelta:
                function = {"name": part.name, "args": choice.tool_calls[part.index].json()}
                calls[part.index] = {"functionCall": {**function, "id": part.id} if part.id else function}
                parts.append(calls[part.index])
            elif type(part) is not ExtraDelta or type(part.value) is not dict:
                continue
            elif part.kind == "part":
                parts.append(dict(part.value))
            elif part.kind == "tool_call":
                others = dict(part.value)
                calls.get(others.pop("index", None), {}).update(others)
            elif part.kind == "text" and parts and type(parts[-1].get("text")) is str:
                others = dict(part.value)
                run = parts.pop()
                cut = max(len(run["text"]) - others.pop("length", 0), 0)
                if cut:
                    parts.append({**run, "text": run["text"][:cut]})
                parts.append({**run, "text": run["text"][cut:], **others})
        return [{"role": "model", "parts": parts}] if parts else []
