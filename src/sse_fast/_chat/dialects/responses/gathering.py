"""Puts the items of a Responses stream together again, to write them in their own dialect.

An item's id and type come only with its last event, as an extra. The next turn needs them, and the SDK refuses a stream
in which they change. So an item's content waits here until it is finished. Calls wait for the end of the stream, when
it is known whether they may run.
"""

from __future__ import annotations

from collections import deque
from typing import Any

from sse_fast._chat.dialects.responses.kinds import NAMED_CALLS, without_place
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
        self.index = -1  # In the output, once it has been written.
        self.is_absorbed = False

    def absorb(self, late: Draft) -> None:
        """Takes the content that came for it after it was first finished."""
        for field, passage in late.passages.items():
            own = self.passages.setdefault(field, Passage(passage.start))
            own.add(passage.text())
        for member, notes in late.notes.items():
            self.notes.setdefault(member, []).extend(notes)
        late.is_absorbed = True

    def text(self, field: str) -> str:
        passage = self.passages.get(field)
        return "" if passage is None else passage.text()

    def item(self) -> dict[str, Any]:
        if self.call is not None:
            return self.called()
        if self.kind == "message":
            return self.message()
        if self.finished is None:
            return item_of("reasoning", new_id("rs_"), [part_of("summary_text", self.text("reasoning"))], "")
        return self.finished

    def message(self) -> dict[str, Any]:
        item = self.finished or item_of("message", new_id("msg_"), [], "completed")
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
        item = {**(self.finished or call_item(new_id("fc_"), None, None, "", "completed"))}
        if item["type"] in NAMED_CALLS:
            item.update(self.call.members or {}, name=self.call.name or "")
            item[NAMED_CALLS[item["type"]]] = self.call.take_held()
        if self.call.incomplete:
            item["status"] = "incomplete"
        return item


class Gathering:
    def __init__(self) -> None:
        self.drafts: deque[Draft] = deque()  # In the order of the output.
        self.unfinished: dict[str, Draft] = {}  # The `message` and the `reasoning` in progress.
        self.calls: dict[str | None, deque[Draft]] = {}  # Those that lack their item, by id.
        self.finished: dict[tuple[str, str] | None, Draft] = {}  # By type and id.
        self.taken = 0

    def draft(self, kind: str) -> Draft:
        """The `message` or `reasoning` in progress."""
        if kind not in self.unfinished:
            self.unfinished[kind] = Draft(kind)
            self.drafts.append(self.unfinished[kind])
        return self.unfinished[kind]

    def add_text(self, field: str, start: int, text: str) -> int:
        draft = self.draft("reasoning" if field == "reasoning" else "message")
        passage = draft.passages.get(field)
        if passage is None:
            passage = draft.passages[field] = Passage(start)
        return passage.add(text)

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
        draft = calls.popleft() if calls and not kind.endswith("_output") else self.unfinished.pop(kind, None)
        earlier = self.finished.get(earlier_key(item))
        if earlier is not None and (draft is None or draft.call is None):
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
        self.finished[key_of(item)] = draft
        if draft.call is not None:
            draft.call.id = draft.call.id or call_id
            draft.call.custom = kind == "custom_tool_call"
        return draft

    def correct(self, correction: dict[str, Any]) -> bool:
        """Says whether the text is still here to be corrected. A reasoning item has its own, corrected text."""
        if correction["field"] == "reasoning":
            return True
        for draft in reversed(self.drafts):
            passage = draft.passages.get(correction["field"])
            if passage is not None and passage.start <= correction["start"]:
                return passage.correct(correction)
        return False

    def take(self, at_end: bool) -> Draft | None:
        """The next item in order, if it can be written."""
        while self.drafts:
            draft = self.drafts[0]
            if not draft.is_absorbed:
                break
            self.drafts.popleft()
        else:
            return None
        if not at_end and (draft.finished is None or draft.call is not None):
            return None
        draft.index = self.taken
        self.taken += 1
        return self.drafts.popleft()
