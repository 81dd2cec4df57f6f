"""Puts the items of a Responses stream together again, to write them in their own dialect.

The next turn needs each item's id and type, and the SDK refuses a stream in which they change. The events have them
only when the item is finished, as an extra. So an item is *opened*, to be written as it comes, only if the reader has
given it a heading and all items before it have been begun. Any other waits here until it is finished, and a call until
the end of the stream, when it is known whether it may run.
"""

from __future__ import annotations

from collections import deque
from itertools import chain
from typing import Any

from sse_fast._chat.dialects.responses.kinds import NAMED_CALLS, without_place
from sse_fast._chat.dialects.responses.outline import Heading
from sse_fast._chat.dialects.responses.passage import Passage
from sse_fast._chat.dialects.responses.shapes import (
    call_item,
    earlier_key,
    item_of,
    key_of,
    part_of,
)
from sse_fast._chat.writing.calls import Call
from sse_fast._chat.writing.terms import new_id


class Draft:
    """One item, and what other events have given of it."""

    def __init__(self, kind: str) -> None:
        self.kind = kind
        self.finished: dict[str, Any] | None = None
        self.passages: dict[str, Passage] = {}  # By field.
        self.notes: dict[str, list[Any]] = {}  # The `annotations` and `logprobs` of its text.
        self.call: Call | None = None
        self.heading: Heading | None = None
        self.index = -1  # In the output, once it has been begun.
        self.opened: Any = None  # The writer's record of it, while it is open.
        self.is_absorbed = False

    def absorb(self, late: Draft) -> None:
        """Takes the content that came for it after it was first finished."""
        for field, passage in late.passages.items():
            own = self.passages.setdefault(field, Passage(passage.start))
            own.join(passage)
        for member, notes in late.notes.items():
            self.notes.setdefault(member, []).extend(notes)
        late.is_absorbed = True

    def is_ready(self) -> bool:
        """A message that has come without `content` is one that the server has left, and may go back to."""
        return self.finished is not None and (self.kind != "message" or "content" in self.finished)

    def text(self, field: str) -> str:
        passage = self.passages.get(field)
        return "" if passage is None else passage.text()

    def id_or(self, prefix: str) -> str:
        """For an item that the provider never finished."""
        return new_id(prefix) if self.heading is None else self.heading.id

    def item(self) -> dict[str, Any]:
        if self.call is not None:
            return self.called()
        if self.kind == "message":
            return self.message()
        if self.finished is None:
            return item_of("reasoning", self.id_or("rs_"), [part_of("summary_text", self.text("reasoning"))], "")
        return self.finished

    def message(self) -> dict[str, Any]:
        item = self.finished or item_of("message", self.id_or("msg_"), [], "completed")
        if "id" not in item:
            item["id"] = self.id_or("msg_")
        parts, text, refusal = item.get("content"), self.text("text"), self.text("refusal")
        if isinstance(parts, list) and len(parts) == 1 and isinstance(parts[0], dict):
            said = {"refusal": refusal} if refusal else {}
            parts = [{**parts[0], **said, **({"text": text} if text else {}), **self.notes}]
        elif self.passages and not (isinstance(parts, list) and len(parts) > 1):
            parts = [{**part_of("output_text", text), **self.notes}] if text else []
            parts += [part_of("refusal", refusal)] if refusal else []
        return {**item, "content": parts}

    def called(self) -> dict[str, Any]:
        assert self.call is not None
        item = {**(self.finished or call_item(self.id_or("fc_"), None, None, "", "completed"))}
        if self.finished is None and self.call.custom:
            item["type"] = "custom_tool_call"
            del item["arguments"]
        if item["type"] in NAMED_CALLS:
            item.update(self.call.members or {}, name=self.call.name or "")
            item[NAMED_CALLS[item["type"]]] = self.call.take_held()
        if self.call.incomplete:
            item["status"] = "incomplete"
        return item


class Gathering:
    def __init__(self) -> None:
        self.drafts: deque[Draft] = deque()  # Those that have not been begun, in the order of the output.
        self.opened: dict[Draft, None] = {}
        self.ripe: list[Draft] = []  # Opened messages and reasoning that have been finished.
        self.unfinished: dict[str, Draft] = {}  # The `message` and the `reasoning` in progress,
        self.set_aside: dict[str, Draft] = {}  # and by id, unfinished reasoning that other reasoning has followed.
        self.calls: dict[str | None, deque[Draft]] = {}  # Those that lack their item, by id.
        self.finished: dict[tuple[str, str] | None, Draft] = {}  # By type and id.
        self.taken = 0
        self.skipped = 0  # Indexes that the provider has left out.

    def draft(self, kind: str) -> Draft:
        """The `message` or `reasoning` in progress."""
        if kind not in self.unfinished:
            self.unfinished[kind] = Draft(kind)
            self.drafts.append(self.unfinished[kind])
        return self.unfinished[kind]

    def turn_to(self, kind: str, heading: Heading | None) -> bool:
        """The next fragment is of that item. This says whether it is the first of an item that has a heading.

        As in a turn, all text belongs to the next message to be finished.
        """
        if heading is not None and (heading.kind != kind or (kind, heading.id) in self.finished):
            heading = None
        draft = self.unfinished.get(kind)
        if kind == "reasoning" and draft is not None and draft.heading is not None and draft.heading is not heading:
            self.set_aside[draft.heading.id] = self.unfinished.pop(kind)
        if heading is not None and kind not in self.unfinished:
            if kind == "reasoning" and heading.id in self.set_aside:
                self.unfinished[kind] = self.set_aside.pop(heading.id)
            else:
                self.draft(kind).heading = heading
                return True
        return False

    def add_text(self, field: str, start: int, text: str) -> Draft:
        draft = self.draft("reasoning" if field == "reasoning" else "message")
        passage = draft.passages.get(field)
        if passage is None:
            passage = draft.passages[field] = Passage(start)
        passage.add(text)
        return draft

    def add_call(self, call: Call) -> None:
        draft = Draft("call")
        draft.call = call
        self.drafts.append(draft)
        self.calls.setdefault(call.id, deque()).append(draft)

    def add_item(self, item: dict[str, Any]) -> Draft:
        """Takes a finished item, or a new version of one, and gives its draft."""
        kind, call_id = item["type"], item["call_id"] if isinstance(item.get("call_id"), str) else None
        calls = self.calls.get(call_id) if call_id else None
        if not calls and kind in NAMED_CALLS and NAMED_CALLS[kind] not in item:
            calls = self.calls.get(None)  # Its id had not come when it began.
        draft = calls.popleft() if calls and not kind.endswith("_output") else self.claim(item)
        earlier = self.finished.get(earlier_key(item))
        if earlier is not None and (draft is None or (draft.call is None and draft.opened is None)):
            if draft is not None:
                earlier.absorb(draft)
            draft = earlier
        elif draft is None:
            place = item.get("output_index")  # It has one if it finished late.
            draft = Draft(kind)
            if type(place) is int:
                self.drafts.insert(min(max(place - self.taken, 0), len(self.drafts)), draft)
            else:
                self.drafts.append(draft)
        draft.finished = without_place(item)
        self.finished[key_of(item)] = self.finished[earlier_key(item) or key_of(item)] = draft
        if draft.call is not None:
            draft.call.id = draft.call.id or call_id
            draft.call.custom = kind == "custom_tool_call"
        elif draft.opened is not None and draft.is_ready():
            self.ripe.append(draft)
        return draft

    def claim(self, item: dict[str, Any]) -> Draft | None:
        """Takes the message or reasoning in progress that a finished item stands for."""
        kind, id = key_of(item)
        if kind == "reasoning" and id in self.set_aside:
            return self.set_aside.pop(id)
        draft = self.unfinished.get(kind)
        is_other = draft is not None and draft.heading is not None and draft.heading.finished_id != item.get("id")
        if is_other and (kind == "reasoning" or earlier_key(item) in self.finished):
            return None
        return self.unfinished.pop(kind, None)

    def correct(self, correction: dict[str, Any]) -> bool:
        """Says whether the text is still here to be corrected. A reasoning item has its own, corrected text."""
        if correction["field"] == "reasoning":
            return True
        for draft in chain(reversed(self.drafts), reversed(self.opened)):
            passage = draft.passages.get(correction["field"])
            if passage is not None and not draft.is_absorbed and passage.start <= correction["start"]:
                return passage.correct(correction)
        return False

    def first(self) -> Draft | None:
        """The next item to be begun."""
        while self.drafts:
            draft = self.drafts[0]
            if not draft.is_absorbed:
                return draft
            self.drafts.popleft()
        return None

    def take(self, at_end: bool) -> Draft | None:
        """The next item in order, if it can be written whole."""
        draft = self.first()
        if draft is None or (not at_end and (not draft.is_ready() or draft.call is not None)):
            return None
        self.begin(draft)
        return draft

    def open(self, draft: Draft) -> bool:
        """Opens an item if it has a heading and is next, also by the provider's count."""
        if draft.heading is None or draft is not self.first() or draft.heading.index > self.taken + self.skipped:
            return False
        self.begin(draft)
        self.opened[draft] = None
        return True

    def begin(self, draft: Draft) -> None:
        self.drafts.popleft()
        draft.index = self.taken
        if draft.heading is not None:
            self.skipped = max(self.skipped, draft.heading.index - self.taken)
        self.taken += 1

    def take_opened(self, at_end: bool) -> list[Draft]:
        """The opened items that can be closed."""
        drafts = list(self.opened if at_end else dict.fromkeys(self.ripe))
        self.ripe.clear()
        for draft in drafts:
            del self.opened[draft]
        return drafts
