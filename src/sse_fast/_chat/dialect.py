"""What a dialect must provide, and what all of them share."""

from __future__ import annotations

from collections.abc import Collection
from typing import Any

from sse_fast._chat.calls import refuse_repeats
from sse_fast._chat.counts import with_prompt_of
from sse_fast._chat.events import StopReason, Usage, usage_from
from sse_fast._chat.reasons import OWN_REASONS, Meaning, meaning_of
from sse_fast._chat.state import ChoiceState, StreamState
from sse_fast._errors import ProviderError
from sse_fast._json.frame import Frame

NO_USAGE = Usage()
_NO_REASONS: dict[str, StopReason] = {}
_NO_KINDS: Collection[str] = ()
_MARKERS = {"correction", "incomplete", "think_tag", "tool_call"}
_LENGTH = StopReason.length
_CONTENT_FILTER = StopReason.content_filter


def is_labelled_error(frame: Frame) -> bool:
    root = frame.root
    return frame.equals(frame.get(root, "type"), "error") or frame.equals(frame.get(root, "object"), "error")


class Dialect:
    """Reads the frames of one stream into its state. A subclass writes `claims`, `read` and `count`."""

    NAME = ""
    REASONS = _NO_REASONS  # The provider's own finish reasons.
    KINDS = _NO_KINDS  # The kinds of extra to which the dialect's turn gives a meaning of its own.
    ENDS_AT_MARKER = False  # `[DONE]` alone makes a stream whole.
    KNOWS_CALLS_BY_ID = True  # So an id that comes twice may be one call that was sent twice.

    def __init__(self, stream: StreamState) -> None:
        self.open(stream)

    def open(self, stream: StreamState) -> None:
        """Sets up the attributes. A subclass writes this and not `__init__`, which is slower to call when compiled."""
        self.stream = stream

    def claims(self, frame: Frame) -> bool:
        """Whether a stream that has this frame is in this dialect. It uses no state."""
        raise NotImplementedError

    def read(self, frame: Frame) -> bool:
        """Reads a frame, or does nothing and gives False if it is foreign."""
        raise NotImplementedError

    def flush(self) -> None:
        """Gives what is held back, as a healthy stream ends."""

    def is_whole(self) -> bool:
        """Whether the answer is whole if the stream ends here."""
        return self.stream.all_finished()

    def check_calls(self) -> None:
        """Raises if the calls of a stream that has ended cannot be trusted."""
        for choice in self.stream.choices():
            if choice.calls is not None and len(choice.calls) > 1 and self.KNOWS_CALLS_BY_ID:
                refuse_repeats(choice.calls)

    @staticmethod
    def count(report: dict[str, Any]) -> Usage:
        raise NotImplementedError

    @classmethod
    def tally(cls, reports: list[dict[str, Any]]) -> Usage:
        """The usage, from the last report and any earlier one. It runs when a count is first read."""
        last = cls.count(reports[-1])
        return last if len(reports) == 1 or last.prompt_tokens else with_prompt_of(cls.count(reports[0]), last)

    def usage(self) -> Usage:
        if self.stream.usage is None:
            return NO_USAGE
        if self.stream.earlier_usage is None:
            return usage_from(type(self), (self.stream.usage,))
        return usage_from(type(self), (self.stream.earlier_usage, self.stream.usage))

    def kind_for(self, name: str) -> str:
        """The kind of an extra that the server has named, which must never pass for one of ours."""
        return f"server.{name}" if name in _MARKERS or name in self.KINDS else name

    def finish(self, choice: ChoiceState, raw: str, frame: Frame, detail: int) -> None:
        """Takes a finish reason. `detail` is the node of the provider's explanation, if it has one."""
        self.stream.changed = self.stream.has_finish_reason = True
        self.stream.keep(len(raw) - len(choice.raw_reason or ""))
        reason = self.REASONS.get(raw) or OWN_REASONS.get(raw)  # Gateways leave ours in other dialects.
        choice.raw_reason, choice.reason = raw, raw if reason is None else reason
        choice.is_cut, choice.is_void = reason is _LENGTH, reason is _CONTENT_FILTER
        if reason is None:
            self.heed(choice, raw, frame, detail)

    def heed(self, choice: ChoiceState, raw: str, frame: Frame, detail: int) -> None:
        """Acts on a finish reason that may be any provider's."""
        meaning = meaning_of(raw)
        if meaning is Meaning.FAILURE:
            message = frame.text(detail) or "the provider stopped the answer with a failure"
            choice.raw_reason, choice.reason, choice.is_cut = raw, raw, True
            self.stream.failure = ProviderError(message, None, raw, frame.value(frame.root))
        elif meaning is Meaning.TOKEN_LIMIT:
            choice.reason, choice.is_cut = _LENGTH, True
        elif meaning is Meaning.VOID:
            choice.is_void = True
