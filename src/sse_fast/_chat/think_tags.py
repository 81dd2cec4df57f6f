"""Reads a leading `<think>…</think>` in a choice's text as reasoning, and puts it back for the next request.

The tags, and the white space before the first and after the second, are given as extras of the kind `think_tag`.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

from sse_fast._chat.events import Done, ExtraDelta, ReasoningDelta, TextDelta, fragment_event
from sse_fast._chat.outbox import Outbox

_OPENING, _CLOSING = "<think>", "</think>"
_MOST_SPACE = 256  # More white space than this beside a tag is text.


class _Splitter:
    """The text of one choice. Its `place` goes from before the tags, to inside, to the closing one, to after."""

    def __init__(self, choice: int) -> None:
        self.choice = choice
        self.place = "before"
        self.held = ""  # It may turn out to be a tag.
        self.removed = 0  # Characters that were not given as text.

    def add(self, text: str, events: Outbox) -> None:
        text, self.held = self.held + text, ""
        if self.place == "before":
            text = self.read_opening(text, events)
        if self.place == "inside":
            text = self.read_thought(text, events)
        if self.place == "closing":
            text = self.read_closing(text, events)
        if text:
            events.append(fragment_event(TextDelta, text, self.choice))

    def read_opening(self, text: str, events: Outbox) -> str:
        start = len(text) - len(text.lstrip())
        if start <= _MOST_SPACE and text.startswith(_OPENING, start):
            self.place = "inside"
            return self.give_tag(text, start + len(_OPENING), events)
        if start <= _MOST_SPACE and _OPENING.startswith(text[start:]):
            self.held = text
            return ""
        self.place = "after"
        return text

    def read_thought(self, text: str, events: Outbox) -> str:
        end = text.find(_CLOSING)
        if end >= 0:
            self.place = "closing"
        else:
            end = text.rfind("<")
            if end < 0 or not _CLOSING.startswith(text[end:]):
                end = len(text)
            text, self.held = text[:end], text[end:]
        self.give_thought(text[:end], events)
        return text[end:]

    def read_closing(self, text: str, events: Outbox) -> str:
        end = min(len(text) - len(text[len(_CLOSING) :].lstrip()), len(_CLOSING) + _MOST_SPACE)
        if end == len(text):
            self.held = text
            return ""
        self.place = "after"
        return self.give_tag(text, end, events)

    def give_thought(self, text: str, events: Outbox) -> None:
        if text:
            self.removed += len(text)
            events.append(fragment_event(ReasoningDelta, text, self.choice))

    def give_tag(self, text: str, end: int, events: Outbox) -> str:
        self.removed += end
        events.append(ExtraDelta("think_tag", text[:end], self.choice))
        return text[end:]

    def moved(self, correction: dict[str, Any]) -> ExtraDelta:
        """A correction of the text as it was sent, as one of the text as it was given."""
        start, end, text = correction["start"], correction["end"], correction["text"]
        if start < self.removed and text.lstrip().startswith(_OPENING):
            text = text.partition(_CLOSING)[2].lstrip()
        start, end = max(start - self.removed, 0), max(end - self.removed, 0)
        return ExtraDelta("correction", {"field": "text", "start": start, "end": end, "text": text}, self.choice)

    def flush(self, events: Outbox) -> None:
        text, self.held = self.held, ""
        if self.place == "inside":
            self.give_thought(text, events)
        elif text:
            if self.place == "closing":
                self.give_tag(text, len(text), events)
            else:
                events.append(TextDelta(text, self.choice))
            self.place = "after"


class ThinkTags(Outbox):
    """It stands in front of the decoder's own outbox."""

    def __init__(self, events: Outbox) -> None:
        self.events = events
        self.splitters: dict[int, _Splitter] = {}

    def append(self, event: Any) -> int:
        if type(event) is Done:
            self.flush()
            return self.events.append(event)
        splitter = self.splitters.get(event.choice)
        if splitter is None:
            splitter = self.splitters[event.choice] = _Splitter(event.choice)
        if type(event) is TextDelta and splitter.place != "after":
            splitter.add(event.text, self.events)
            return 0
        # Logprobs and the like come between the pieces of a tag, but what ends a run of text does not.
        if splitter.held and (type(event) is not ExtraDelta or event.kind in ("message", "correction", "text")):
            splitter.flush(self.events)
        if type(event) is ExtraDelta and event.kind == "correction" and event.value.get("field") == "text":
            event = splitter.moved(event.value)
        return self.events.append(event)

    def flush(self) -> None:
        for splitter in self.splitters.values():
            splitter.flush(self.events)


def with_tags(parts: Iterable[Any]) -> Iterator[Any]:
    """A choice's parts as they would have been without `think_tags`."""
    is_inside = False
    for part in parts:
        if type(part) is ExtraDelta and part.kind == "think_tag" and type(part.value) is str:
            is_inside = not is_inside
            yield TextDelta(part.value, part.choice)
        else:
            yield TextDelta(part.text, part.choice) if is_inside and type(part) is ReasoningDelta else part
