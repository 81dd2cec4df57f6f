"""Reads Gemini's `generateContent`. It has no end marker: the stream is whole if every candidate has finished."""

from __future__ import annotations

from typing import Any

from sse_fast._chat.calls import Call
from sse_fast._chat.counts import number, usage_of
from sse_fast._chat.dialect import Dialect
from sse_fast._chat.dialects.gemini.paths import PathWriter
from sse_fast._chat.events import StopReason, Usage
from sse_fast._chat.state import ChoiceState, StreamState
from sse_fast._json.frame import Frame
from sse_fast._json.parser import compact

_FILTERS = (
    "BLOCKLIST",
    "ESCALATION",
    "IMAGE_PROHIBITED_CONTENT",
    "IMAGE_RECITATION",
    "IMAGE_SAFETY",
    "MODEL_ARMOR",
    "PROHIBITED_CONTENT",
    "RECITATION",
    "SAFETY",
    "SPII",
)
# Vertex's own clients ask for enums as numbers.
_NUMBERED_REASONS = {
    1: "STOP",
    2: "MAX_TOKENS",
    3: "SAFETY",
    4: "RECITATION",
    5: "OTHER",
    6: "BLOCKLIST",
    7: "PROHIBITED_CONTENT",
    8: "SPII",
    9: "MALFORMED_FUNCTION_CALL",
    10: "MODEL_ARMOR",
}
_CANDIDATE_LABELS = ("tokenCount", "safetyRatings")
_COUNTS = ("promptTokenCount", "totalTokenCount", "candidatesTokenCount", "thoughtsTokenCount")


class Reader(Dialect):
    NAME = "gemini"
    REASONS = {
        "STOP": StopReason.stop,
        "MAX_TOKENS": StopReason.length,
        "CONTINUATION": StopReason.length,
        **dict.fromkeys(_FILTERS, StopReason.content_filter),
    }
    KINDS = ("part", "text")

    def open(self, stream: StreamState) -> None:
        self.stream = stream
        self.open_calls: dict[int, tuple[Call, PathWriter]] | None = None  # By choice.

    def claims(self, frame: Frame) -> bool:
        return (
            frame.is_array(frame.get(frame.root, "candidates"))
            or frame.is_object(frame.get(frame.root, "promptFeedback"))
            or frame.is_object(frame.get(frame.root, "usageMetadata"))
        )

    def read(self, frame: Frame) -> bool:
        stream, root = self.stream, frame.root
        if not self.claims(frame):
            return False
        if stream.id is not None and (frame.text(frame.get(root, "responseId")) or stream.id) != stream.id:
            stream.refuse_restart()
        if stream.id is None or stream.model is None:
            stream.identify(frame, root, "responseId", "modelVersion")
        usage = frame.get(root, "usageMetadata")
        for name in _COUNTS:  # Vertex sends the object without any count on all but the last frame.
            if frame.get(usage, name):
                stream.report_usage(frame, usage, frame.filled(frame.get(usage, "promptTokenCount")))
                break
        stream.repeatable = True
        candidate = frame.first(frame.get(root, "candidates"))
        while candidate:
            if frame.is_object(candidate):
                self.read_candidate(frame, candidate)
            candidate = frame.next(candidate)
        feedback = frame.get(root, "promptFeedback")
        blocked = self.enum_at(frame, frame.get(feedback, "blockReason"), {}) if feedback else None
        if blocked is not None:
            choice = stream.choice(0)
            self.finish(choice, "SAFETY", frame, 0)
            stream.keep(len(blocked))
            choice.raw_reason = blocked
            stream.extra_once("promptFeedback", frame, feedback, 0)
        return True

    def enum_at(self, frame: Frame, node: int, names: dict[int, str]) -> str | None:
        name = frame.text(node)
        if name is not None:
            return None if name.endswith("_UNSPECIFIED") else name
        value = frame.integer(node)
        return names.get(value, str(value)) if value else None

    def read_candidate(self, frame: Frame, candidate: int) -> None:
        stream = self.stream
        choice = stream.choice_at(frame, frame.get(candidate, "index"))
        part = frame.first(frame.get(frame.get(candidate, "content"), "parts"))
        while part:
            self.read_part(frame, choice, part)
            part = frame.next(part)
        stream.pass_extra("logprobsResult", frame, frame.get(candidate, "logprobsResult"), choice.index)
        reason = self.enum_at(frame, frame.get(candidate, "finishReason"), _NUMBERED_REASONS)
        for label in _CANDIDATE_LABELS:
            frame.get(candidate, label)
        others = frame.others(candidate)
        if others is not None:
            for name, node in others.items():
                stream.extra_once(self.kind_for(name), frame, node, choice.index)
        if reason is not None:
            self.finish(choice, reason, frame, frame.get(candidate, "finishMessage"))

    def read_part(self, frame: Frame, choice: ChoiceState, part: int) -> None:
        stream = self.stream
        function = frame.get(part, "functionCall")
        if frame.is_object(function):
            stream.annotate_call(self.read_call(frame, choice, function), frame, frame.others(part))
            return
        text = frame.get(part, "text")
        is_thought = frame.is_true(frame.get(part, "thought"))
        others = frame.others(part)
        if frame.is_text(text):
            stream.say(stream.reasoning_of(choice) if is_thought else stream.text_of(choice), frame, text)
            if others is not None:  # A signature goes back on exactly the text that it came with.
                value = {name: frame.value(node) for name, node in others.items()}
                stream.extra("text", {**value, "length": len(frame.text(text) or "")}, choice.index)
        elif others is not None or frame.filled(function):
            stream.pass_extra("part", frame, part, choice.index)

    def read_call(self, frame: Frame, choice: ChoiceState, function: int) -> Call:
        """A call is one part or, with Vertex's `streamFunctionCallArguments`, a run of parts with `partialArgs`."""
        stream = self.stream
        name = frame.text(frame.get(function, "name"))
        call, writer = (None, None) if self.open_calls is None else self.open_calls.pop(choice.index, (None, None))
        if writer is not None:
            stream.keep(-writer.size)
        if call is None or name is not None:
            if call is not None and call.is_started():
                call.cut(stream)
            call, writer = stream.open_call(choice, None), None
        arguments = frame.get(function, "args")
        text = frame.text(arguments)
        if frame.filled(arguments) and (frame.is_object(arguments) or frame.is_array(arguments)):
            text = compact(frame.value(arguments))
        stream.describe_call(call, frame.text(frame.get(function, "id")), name, text)
        pieces = frame.get(function, "partialArgs")
        call.closed = not frame.is_true(frame.get(function, "willContinue"))
        if pieces or writer is not None or not call.closed:
            writer = writer or PathWriter()
            stream.say_text(call, writer.add_all(frame.value(pieces)) + (writer.close() if call.closed else ""))
        if writer is not None and not call.closed:
            stream.keep(writer.size)
            if self.open_calls is None:
                self.open_calls = {}
            self.open_calls[choice.index] = call, writer
        return call

    def flush(self) -> None:
        if self.open_calls is not None:
            for call, _ in self.open_calls.values():
                if not call.is_whole():
                    call.cut(self.stream)

    @staticmethod
    def count(report: dict[str, Any]) -> Usage:
        thoughts = number(report, "thoughtsTokenCount")
        return usage_of(
            report,
            number(report, "promptTokenCount") + number(report, "toolUsePromptTokenCount"),
            number(report, "candidatesTokenCount") + thoughts,
            number(report, "totalTokenCount"),
            number(report, "cachedContentTokenCount"),
            0,
            thoughts,
        )
