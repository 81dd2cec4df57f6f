"""Reads Ollama's `/api/chat` and `/api/generate`. An unstreamed body is a stream of only its last frame."""

from __future__ import annotations

from typing import Any

from sse_fast._chat.counts import number, usage_of
from sse_fast._chat.dialect import Dialect
from sse_fast._chat.events import StopReason, Usage
from sse_fast._chat.state import StreamState
from sse_fast._json.frame import Frame
from sse_fast._json.parser import compact


class Reader(Dialect):
    NAME = "ollama"
    REASONS = {"stop": StopReason.stop, "length": StopReason.length, "tool_calls": StopReason.tool_calls}

    def open(self, stream: StreamState) -> None:
        self.stream = stream
        self.choice = self.stream.choice(0)

    def claims(self, frame: Frame) -> bool:
        root = frame.root
        return frame.get(root, "done") != 0 and (
            frame.is_object(frame.get(root, "message"))
            or frame.is_string(frame.get(root, "response"))
            or (frame.is_string(frame.get(root, "created_at")) and frame.is_string(frame.get(root, "model")))
        )

    def read(self, frame: Frame) -> bool:
        stream, root = self.stream, frame.root
        done = frame.get(root, "done")
        if not done:
            return False
        model = frame.get(root, "model")
        if stream.model is None:
            stream.model = frame.text(model)
        elif (frame.text(model) or stream.model) != stream.model:  # There is no id to tell another response by.
            stream.refuse_restart()
        stream.repeatable = True
        message = frame.get(root, "message")
        if frame.is_object(message):
            self.read_message(frame, message)
        else:
            self.read_text(frame, frame.get(root, "thinking"), frame.get(root, "response"))
            self.read_calls(frame, frame.get(root, "tool_calls"))
            stream.pass_extra("image", frame, frame.get(root, "image"), 0)
        stream.pass_extra("logprobs", frame, frame.get(root, "logprobs"), 0)
        if frame.is_true(done):
            self.read_ending(frame)
        return True

    def read_message(self, frame: Frame, message: int) -> None:
        self.read_text(frame, frame.get(message, "thinking"), frame.get(message, "content"))
        self.read_calls(frame, frame.get(message, "tool_calls"))
        frame.get(message, "role")
        others = frame.others(message)
        if others is not None:
            for name, node in others.items():
                self.stream.pass_extra(self.kind_for(name), frame, node, 0)

    def read_text(self, frame: Frame, thinking: int, text: int) -> None:
        if frame.is_text(thinking):
            self.stream.say(self.stream.reasoning_of(self.choice), frame, thinking)
        if frame.is_text(text):
            self.stream.say(self.stream.text_of(self.choice), frame, text)

    def read_calls(self, frame: Frame, calls: int) -> None:
        """Each comes whole. Their indexes are of no use: some versions give 0 for all."""
        entry = frame.first(calls)
        while entry:
            function = frame.get(entry, "function")
            if frame.is_object(function):
                call = self.stream.open_call(self.choice, None)
                call.closed = True
                id, name = frame.text(frame.get(entry, "id")), frame.text(frame.get(function, "name"))
                arguments = frame.get(function, "arguments")
                text = frame.text(arguments)
                if arguments and not frame.is_string(arguments):
                    text = compact(frame.value(arguments))
                self.stream.describe_call(call, id, name, text)
                frame.get(entry, "type")
                self.stream.annotate_call(call, frame, frame.others(entry))
            entry = frame.next(entry)

    def read_ending(self, frame: Frame) -> None:
        stream, root = self.stream, frame.root
        stream.pass_extra("context", frame, frame.get(root, "context"), 0)
        if frame.get(root, "eval_count") or frame.get(root, "prompt_eval_count"):
            stream.report_usage(frame, root, True)
        reason = frame.text(frame.get(root, "done_reason"))
        if reason is not None:
            self.finish(self.choice, reason, frame, 0)
        stream.ended = True

    def is_whole(self) -> bool:
        return False

    @staticmethod
    def count(report: dict[str, Any]) -> Usage:
        """The report is the whole of the last frame."""
        raw = {name: value for name, value in report.items() if name.endswith(("_count", "_duration"))}
        cached = number(raw, "prompt_eval_cached_count")
        return usage_of(raw, number(raw, "prompt_eval_count"), number(raw, "eval_count"), 0, cached)
