"""Writes OpenAI Responses events.

The last event repeats the whole answer, so all of it is held. One message or reasoning item is open at a time, with one
open part. Calls may interleave with anything. They are finished only at the end, because clients run a call as soon as
its item is done, and it may yet turn out that it must not run.

Events that are known to be of this dialect keep the provider's own items, in the order that `gathering.py` gives them.
"""

from __future__ import annotations

from sys import maxsize
from time import time
from typing import Any

from sse_fast._chat.dialects.openai.writing import error_of
from sse_fast._chat.dialects.responses.gathering import Draft, Gathering
from sse_fast._chat.dialects.responses.kinds import MEDIA, NAMED_CALLS, without_place
from sse_fast._chat.dialects.responses.outline import Cursor, Heading
from sse_fast._chat.dialects.responses.passage import Passage
from sse_fast._chat.dialects.responses.shapes import (
    annotation_of,
    call_item,
    earlier_key,
    item_of,
    key_of,
    outcome_of,
    part_of,
    response_of,
    served,
    usage_of,
)
from sse_fast._chat.events import Done, ExtraDelta, ReasoningDelta, TextDelta
from sse_fast._chat.writing.calls import Call
from sse_fast._chat.writing.extras import is_unit
from sse_fast._chat.writing.output import HOLE, SEQUENCE, Template
from sse_fast._chat.writing.terms import new_id
from sse_fast._chat.writing.writer import Writer


def _event(name: str, **members: Any) -> Template:
    return Template({"type": f"response.{name}", "sequence_number": SEQUENCE, **members}, f"response.{name}")


def _item_event(name: str, **members: Any) -> Template:
    return _event(name, item_id=HOLE, output_index=HOLE, **members)


class PartKind:
    """The events of one type of part. Their holes begin with the item's id and index, and the part's index."""

    def __init__(self, name: str, field: str, stream: str) -> None:
        self.name = name
        self.member = "refusal" if name == "refusal" else "text"
        self.field = field  # As a correction names it.
        self.item = "reasoning" if field == "reasoning" else "message"
        in_summary = name == "summary_text"
        holder, place = ("reasoning_summary", "summary_index") if in_summary else ("content", "content_index")
        scores = {"logprobs": HOLE} if name == "output_text" else {}
        self.added = _item_event(f"{holder}_part.added", **{place: HOLE}, part=part_of(name, ""))
        self.delta = _item_event(f"{stream}.delta", **{place: HOLE}, delta=HOLE, **scores)
        self.done = _item_event(f"{stream}.done", **{place: HOLE, self.member: HOLE}, **scores)
        self.part_done = _item_event(f"{holder}_part.done", **{place: HOLE}, part=HOLE)


_TEXT = PartKind("output_text", "text", "output_text")
_REFUSAL = PartKind("refusal", "refusal", "refusal")
_SUMMARY = PartKind("summary_text", "reasoning", "reasoning_summary_text")
_REASONING = PartKind("reasoning_text", "reasoning", "reasoning_text")
_PART_KINDS = {"output_text": _TEXT, "refusal": _REFUSAL, "summary_text": _SUMMARY, "reasoning_text": _REASONING}
_ARGUMENT_EVENTS = {
    kind: (_item_event(f"{kind}_{member}.delta", delta=HOLE), _item_event(f"{kind}_{member}.done", **{member: HOLE}))
    for kind, member in NAMED_CALLS.items()
}
_BEGUN = response_of(HOLE, HOLE, HOLE, "in_progress", None, [], None)
_CREATED = _event("created", response=_BEGUN)
_IN_PROGRESS = _event("in_progress", response=_BEGUN)
_ITEM_ADDED = _event("output_item.added", output_index=HOLE, item=HOLE)
_ITEM_DONE = _event("output_item.done", output_index=HOLE, item=HOLE)
_ANNOTATION = _item_event("output_text.annotation.added", content_index=HOLE, annotation_index=HOLE, annotation=HOLE)
_ENDINGS = {
    status: _event(status, response=response_of(HOLE, HOLE, HOLE, status, HOLE, HOLE, HOLE))
    for status in ("completed", "incomplete")
}
_MODERATED_ENDINGS = {status: _event(status, response=HOLE) for status in _ENDINGS}
# The SDK's type has these members at the top, but the SDK raises only for a member `error`.
_FAULT = {"code": HOLE, "message": HOLE, "param": None}
_ERROR = Template({"type": "error", "sequence_number": SEQUENCE, **_FAULT, "error": HOLE}, "error")
_MEDIA = {kind: Template(HOLE, kind) for kind in MEDIA}
_ID_PREFIXES = {"message": "msg_", "reasoning": "rs_", "function_call": "fc_"}
_NOTHING = ()


class Item:
    """An item that is written as its content comes."""

    def __init__(self, kind: str, id: Any, index: int) -> None:
        self.kind = kind
        self.id = id
        self.index = index
        self.parts: list[Any] = []  # Those that are finished, encoded.
        self.original: dict[str, Any] | None = None  # The provider's item, if the events turn out to be Responses'.
        self.call_id: str | None = None
        self.arguments: Passage | None = None
        self.sent: str | None = None  # The arguments that were written before a correction.


class OwnItem:
    """One of the provider's own messages or reasoning items that is written as its content comes."""

    def __init__(self, id: Any, index: int) -> None:
        self.id = id
        self.index = index
        self.summaries = self.contents = 0  # How many parts of each list have been begun.
        self.part: PartKind | None = None  # The open part,
        self.number = 0  # its place in its list,
        self.pieces: list[str] = []  # and what has been written of it.
        self.annotations: list[Any] = []
        self.logprobs: list[Any] = []


class ResponsesWriter(Writer):
    def __init__(self) -> None:
        self.dialect, self.call_prefix, self.every_choice = "responses", "call_", False
        self.output: list[Any] = []  # The finished items, with None for each that is open.
        self.places: dict[tuple[str, str] | None, int] = {}  # Of the provider's own items, by type and id.
        self.unclaimed: dict[object, Item] = {}  # Our items that lack the provider's: by type, or by call id.
        self.call_items: dict[Call, Item] = {}
        self.thought = self.refused = 0  # Characters of reasoning and of refusal.
        self.item: Item | None = None  # The open message or reasoning,
        self.part: PartKind | None = None  # its open part,
        self.passage: Passage | None = None  # and what that has so far.
        self.annotations: list[Any] = []
        self.logprobs: list[Any] = []
        self.gathering: Gathering | None = None  # Only for events that are known to be of this dialect.
        self.moderation: object = None

    def start(self, facts: Any) -> None:
        self.stem = new_id("")  # With an index, it makes the id of each item.
        self.quoted_id = self.out.encoded(self.id or "resp_" + self.stem)
        self.quoted_model = self.out.encoded(self.model)
        self.created = self.out.encoded(int(time()))
        self.out.frame(_CREATED, self.quoted_id, self.created, self.quoted_model)
        self.out.frame(_IN_PROGRESS, self.quoted_id, self.created, self.quoted_model)
        if self.native:
            self.gathering = Gathering()
            marks = getattr(facts, "_marks", None)
            marks = [] if marks is None else marks
            self.call_headings: dict[int, Heading | None] = {}
            self.cursors = {field: Cursor(marks, field) for field in ("text", "refusal", "reasoning", "call")}

    # Text, reasoning and refusals.

    def say(self, fragment: Any) -> int:
        size = len(fragment.text)
        self.hold(size)
        if type(fragment) is TextDelta:
            kind, start = _TEXT, self.said
        elif type(fragment) is ReasoningDelta:
            kind, start = _SUMMARY, self.thought
            self.thought += size
        else:
            kind, start = _REFUSAL, self.refused
            self.refused += size
        if self.gathering is not None:
            return self.say_own(kind, start, fragment.text)
        if kind is not self.part:
            self.open_part(kind, start)
        assert self.item is not None and self.passage is not None
        self.passage.add(fragment.text)
        return self.out.frame(kind.delta, self.item.id, self.item.index, len(self.item.parts), fragment.text, _NOTHING)

    def add_item(self, kind: str) -> Item:
        self.hold(1024)  # About what its objects take.
        index = len(self.output)
        self.output.append(None)
        return Item(kind, self.out.encoded(f"{_ID_PREFIXES[kind]}{self.stem}{index}"), index)

    def open_part(self, kind: PartKind, start: int) -> None:
        if self.item is not None and self.item.kind == kind.item:
            self.hold(512)
            self.close_part()
        else:
            self.close_item("completed")
            self.item = self.unclaimed[kind.item] = self.add_item(kind.item)
            self.out.frame(_ITEM_ADDED, self.item.index, item_of(kind.item, self.item.id, [], "in_progress"))
        self.part, self.passage = kind, Passage(start)
        self.out.frame(kind.added, self.item.id, self.item.index, len(self.item.parts))

    def close_part(self) -> None:
        item, kind, passage = self.item, self.part, self.passage
        assert item is not None and kind is not None and passage is not None
        text = passage.text()
        if passage.corrections and not _corrects(text, passage.given()):
            Writer.correct_text(self, {})
        part = part_of(kind.name, self.out.encoded(text))
        if kind is _TEXT:
            if self.citations is not None:
                for citation in self.citations.take(passage.start + passage.size):
                    self.annotations.append(annotation_of(citation, passage.start, len(text)))
            part["annotations"], part["logprobs"] = self.annotations, self.logprobs
            self.annotations, self.logprobs = [], []
        item.parts.append(self.end_part(kind, item.id, item.index, len(item.parts), part, 0))

    def end_part(
        self, kind: PartKind, id: object, index: object, number: object, part: dict[str, Any], noted: int
    ) -> Any:
        """Gives the part, encoded. The first `noted` annotations have been written already."""
        for position, annotation in enumerate(_elements(part.get("annotations"))[noted:], noted):
            self.out.frame(_ANNOTATION, id, index, number, position, annotation)
        self.out.frame(kind.done, id, index, number, part.get(kind.member) or "", _elements(part.get("logprobs")))
        encoded = self.out.encoded(part)
        self.out.frame(kind.part_done, id, index, number, encoded)
        return encoded

    def close_item(self, status: str) -> None:
        item = self.item
        if item is not None:
            self.close_part()
            self.item = self.part = self.passage = None
            self.finish_item(item, item_of(item.kind, item.id, item.parts, status))

    def finish_item(self, item: Item, value: dict[str, Any]) -> None:
        if item.original is None:
            self.output[item.index] = encoded = self.out.encoded(value)
            self.out.frame(_ITEM_DONE, item.index, encoded)
        else:
            self.output[item.index] = _restored(item.original, value)
            same_type = item.original["type"] == item.kind
            self.out.frame(_ITEM_DONE, item.index, {**item.original, **value} if same_type else value)

    def correct_text(self, correction: dict[str, Any]) -> None:
        """Readers take a finished part's text in place of its deltas, so the open part can be corrected."""
        self.hold(len(correction["text"]))
        if self.gathering is not None:
            corrected = self.gathering.correct(correction)
        elif self.part is None or self.passage is None or self.part.field != correction["field"]:
            corrected = False
        else:
            corrected = self.passage.correct(correction)
        if not corrected:
            Writer.correct_text(self, correction)

    # Calls.

    def offer_call(self, call: Call) -> None:
        if self.gathering is not None:
            if not call.offered:
                call.offered = True
                self.gathering.add_call(call)
            self.write_gathered(False)
            if call.place < 0:
                return
        elif call.place < 0:
            if call.incomplete or (call.name is None and not call.settled):
                return
            self.close_item("completed")
            item = self.call_items[call] = self.unclaimed["call", call.id] = self.add_item("function_call")
            call.place, item.call_id, item.arguments = item.index, self.id_of(call), Passage(0)
            self.out.frame(_ITEM_ADDED, item.index, call_item(item.id, item.call_id, call.name, "", "in_progress"))
        self.release(call)

    def write_arguments(self, call: Call, text: str) -> int:
        item = self.call_items[call]
        assert item.arguments is not None
        self.hold(len(text))
        item.arguments.add(text)
        if item.sent is None:
            self.out.frame(_ARGUMENT_EVENTS[item.kind][0], item.id, item.index, text)
        return 0

    def correct_name(self, call: Call, name: str) -> None:
        """The finished item has the whole name. Readers take that only if it extends the first."""
        if not name.startswith(call.name or ""):
            Writer.correct_name(self, call, name)

    def correct_arguments(self, call: Call) -> None:
        """No more deltas are written, and the finished item has the corrected arguments."""
        item = self.call_items[call]
        assert item.arguments is not None
        if item.sent is None:
            item.sent = item.arguments.given()
        item.arguments = Passage(0)

    def end_arguments(self, call: Call, item: Item) -> str:
        assert item.arguments is not None
        arguments = item.arguments.given() + call.take_held()
        if not call.incomplete:
            if item.sent is not None and not _corrects(arguments, item.sent):
                Writer.correct_arguments(self, call)
            self.out.frame(_ARGUMENT_EVENTS[item.kind][1], item.id, item.index, arguments)
        return arguments

    def close_call(self, call: Call, item: Item) -> None:
        arguments = self.end_arguments(call, item)
        value = call_item(item.id, item.call_id, call.name, arguments, "incomplete" if call.incomplete else "completed")
        self.finish_item(item, {**call.members, **value} if call.members else value)

    # Extras.

    def write_extra(self, extra: ExtraDelta) -> None:
        if extra.kind in _MEDIA and is_unit(extra):
            self.out.frame(_MEDIA[extra.kind], {**extra.value, "sequence_number": self.out.sequence})
        elif not self.owns(extra):
            self.cite(extra)
            if extra.kind == "signature" and self.part is _SUMMARY:
                self.close_item("completed")
        else:
            self.hold(self.out.measure(extra.value))
            if extra.kind == "annotation":
                self.add_notes("annotations", [extra.value])
            elif extra.kind == "logprobs":
                self.add_notes("logprobs", _elements(extra.value))
            elif extra.kind == "moderation":
                self.moderation = extra.value
            elif is_unit(extra):
                self.take_item(extra.value)

    def add_notes(self, member: str, notes: list[Any]) -> None:
        if self.gathering is not None:
            draft = self.gathering.draft("message")
            draft.notes.setdefault(member, []).extend(notes)
            if draft.opened is not None:
                self.write_notes(draft.opened, member, notes)
        else:
            (self.logprobs if member == "logprobs" else self.annotations).extend(notes)

    def take_item(self, value: dict[str, Any]) -> None:
        """Takes one of the provider's finished items."""
        kind = value["type"]
        if self.gathering is not None:
            draft = self.gathering.add_item(value)
            if draft.index >= 0 and draft.opened is None:
                self.output[draft.index] = draft.item()
            if kind != "message":  # A late item may belong before it, and the last event may add to its text.
                self.write_gathered(False)
            return
        place, value = self.places.get(earlier_key(value)), without_place(value)
        if place is not None and kind not in NAMED_CALLS:
            if kind != "message":
                self.output[place] = value
            return
        item = self.unclaimed.pop(
            kind if kind in ("message", "reasoning") else ("call", str(value.get("call_id"))), None
        )
        if item is None:
            self.close_item("completed")
            self.write_whole(value, "", False)
            return
        item.original = value
        self.places[key_of(value)] = item.index
        if item is self.item:
            self.close_item("incomplete" if value.get("status") == "incomplete" else "completed")
        elif item.call_id is None:
            self.output[item.index] = _restored(value, item_of(item.kind, item.id, item.parts, "completed"))

    # The provider's own items.

    def say_own(self, kind: PartKind, start: int, text: str) -> int:
        assert self.gathering is not None
        cursor = self.cursors[kind.field]
        mark = cursor.advance(start)
        is_first = mark is not None and self.gathering.turn_to(kind.item, mark.heading)
        draft = self.gathering.add_text(kind.field, start, text)
        if draft.opened is None and (kind is _SUMMARY or draft.heading is not None):
            self.write_gathered(False)
            if is_first and self.gathering.open(draft):
                self.open_own(draft)
        item = draft.opened
        if item is None:
            return 0
        if mark is not None or item.part is None or item.part.field != kind.field:
            self.open_own_part(item, _REASONING if kind is _SUMMARY and mark and not mark.is_summary else kind)
        item.pieces.append(text)
        return self.out.frame(item.part.delta, item.id, item.index, item.number, text, _NOTHING)

    def open_own(self, draft: Draft) -> None:
        assert draft.heading is not None
        self.hold(1024)
        added = item_of(draft.kind, draft.heading.id, [], "in_progress")
        if draft.heading.phase is not None:
            added["phase"] = draft.heading.phase
        added = self.place_item(added)
        draft.opened = OwnItem(self.out.encoded(added["id"]), draft.index)
        self.out.frame(_ITEM_ADDED, draft.index, added)

    def open_own_part(self, item: OwnItem, kind: PartKind) -> None:
        self.hold(512)
        if item.part is not None:
            self.close_own_part(item, None)
        if kind is _SUMMARY:
            item.number, item.summaries = item.summaries, item.summaries + 1
        else:
            item.number, item.contents = item.contents, item.contents + 1
        item.part = kind
        self.out.frame(kind.added, item.id, item.index, item.number)

    def write_notes(self, item: OwnItem, member: str, notes: list[Any]) -> None:
        if item.part is not _TEXT:
            return  # The finished item has them.
        if member == "logprobs":
            item.logprobs += notes
            self.out.frame(_TEXT.delta, item.id, item.index, item.number, "", notes)
            return
        for annotation in notes:
            self.out.frame(_ANNOTATION, item.id, item.index, item.number, len(item.annotations), annotation)
            item.annotations.append(annotation)

    def close_own_part(self, item: OwnItem, final: Any) -> None:
        """`final` is what the finished item has in the part's place. It may extend or correct what was written."""
        kind, sent = item.part, "".join(item.pieces)
        assert kind is not None
        if not isinstance(final, dict) or final.get("type") != kind.name or not isinstance(final.get(kind.member), str):
            final = part_of(kind.name, sent)
            if kind is _TEXT:
                final["annotations"], final["logprobs"] = item.annotations, item.logprobs
        text = final[kind.member]
        if text != sent and text.startswith(sent):
            self.out.frame(kind.delta, item.id, item.index, item.number, text[len(sent) :], _NOTHING)
        self.end_part(kind, item.id, item.index, item.number, final, len(item.annotations))
        item.pieces, item.annotations, item.logprobs = [], [], []

    def open_own_call(self) -> bool:
        """Opens the next item if it is a call that has a heading, and some arguments."""
        assert self.gathering is not None
        draft = self.gathering.first()
        if draft is None or draft.call is None:
            return False
        call, cursor = draft.call, self.cursors["call"]
        if not call.begun or call.incomplete or call.id is None or call.name is None:
            return False
        while (mark := cursor.advance(maxsize)) is not None:
            self.call_headings[mark.position] = mark.heading
        heading = draft.heading = self.call_headings.get(call.index)
        if heading is None or heading.kind not in NAMED_CALLS or not self.gathering.open(draft):
            return False
        self.hold(1024)
        added = {**(call.members or {}), **call_item(heading.id, self.id_of(call), call.name, "", "in_progress")}
        added["type"], added[NAMED_CALLS[heading.kind]] = heading.kind, added.pop("arguments")
        added = self.place_item(added)
        item = draft.opened = self.call_items[call] = Item(heading.kind, self.out.encoded(added["id"]), draft.index)
        item.call_id, item.arguments = added["call_id"], Passage(0)
        call.place, call.custom = draft.index, heading.kind == "custom_tool_call"
        self.out.frame(_ITEM_ADDED, draft.index, added)
        self.release(call)
        return True

    def close_own(self, draft: Draft) -> None:
        """The SDK refuses an item that is finished under another id. The last event may have one, except for a call."""
        opened, draft.opened = draft.opened, None
        if draft.call is not None:
            call_record = opened
            draft.call.held = [self.end_arguments(draft.call, call_record)]
            value = finished = {**draft.item(), "id": call_record.id, "call_id": call_record.call_id}
        else:
            item, value = opened, draft.item()
            for passage in draft.passages.values():
                if passage.corrections and not _corrects(passage.text(), passage.given()):
                    Writer.correct_text(self, {})
            parts = _elements(value.get("content")) if draft.kind == "message" else []
            self.close_own_part(item, parts[-1] if len(parts) == item.number + 1 else None)
            finished = {**value, "id": item.id}
        self.output[draft.index] = value
        self.out.frame(_ITEM_DONE, draft.index, finished)

    def write_gathered(self, at_end: bool) -> None:
        assert self.gathering is not None
        if at_end or self.gathering.ripe:
            for draft in self.gathering.take_opened(at_end):
                self.close_own(draft)
        while True:
            whole = self.gathering.take(at_end)
            if whole is not None:
                value = whole.item()
                if whole.call is not None:
                    value["call_id"] = self.id_of(whole.call)
                self.write_whole(value, whole.text("reasoning"), whole.call is not None)
            elif not self.open_own_call():
                return

    def place_item(self, value: dict[str, Any]) -> dict[str, Any]:
        """Adds an item to the output, and gives it as it is to be written."""
        kind, index, key = value["type"], len(self.output), key_of(value)
        if key in self.places and (kind not in NAMED_CALLS or "id" in value):
            value = {**value, "id": f"item_{self.stem}{index}"}  # The SDK tells items apart by their ids.
        self.places[key] = index
        self.output.append(value)
        return value

    def write_whole(self, value: dict[str, Any], thought: str, is_call: bool) -> None:
        """Writes all the events of a finished item. `thought` is the reasoning that came for it."""
        index, value = len(self.output), self.place_item(value)
        kind, id = value["type"], value.get("id") or ""
        added = {**value, "status": "in_progress"} if "status" in value else dict(value)
        if kind in NAMED_CALLS:
            arguments, added[NAMED_CALLS[kind]] = value.get(NAMED_CALLS[kind]) or "", ""
            self.out.frame(_ITEM_ADDED, index, added if is_call else served(added))
            self.out.frame(_ARGUMENT_EVENTS[kind][0], id, index, arguments)
            if value.get("status") != "incomplete":
                self.out.frame(_ARGUMENT_EVENTS[kind][1], id, index, arguments)
        elif kind == "message" or kind == "reasoning":
            added["content" if kind == "message" or value.get("content") else "summary"] = []
            self.out.frame(_ITEM_ADDED, index, added)
            unlisted = [part_of("summary_text", thought)] if thought else []
            self.write_parts(id, index, _elements(value.get("content")) or _elements(value.get("summary")) or unlisted)
        else:
            self.out.frame(_ITEM_ADDED, index, added)
        self.out.frame(_ITEM_DONE, index, value)

    def write_parts(self, id: object, index: object, parts: object) -> None:
        number = 0
        for part in _elements(parts):
            kind = _PART_KINDS.get(str(part.get("type"))) if isinstance(part, dict) else None
            if kind is not None:
                # Each event repeats the provider's id, which may have any length.
                self.hold(self.out.measure(id) * (4 + len(_elements(part.get("annotations")))))
                self.out.frame(kind.added, id, index, number)
                text = part.get(kind.member) or ""
                self.out.frame(kind.delta, id, index, number, text, _elements(part.get("logprobs")))
                self.end_part(kind, id, index, number, part, 0)
                number += 1

    # The end.

    def finish(self, done: Done) -> None:
        self.settle_calls()
        spoiled = False
        for call in self.calls.values():
            spoiled |= call.incomplete
            if self.gathering is None and call in self.call_items:
                self.close_call(call, self.call_items[call])
        status, details = outcome_of(done, self.native, spoiled)
        self.close_item(status)
        if self.gathering is not None:
            self.write_gathered(True)
        usage = usage_of(done.usage, self.native)
        if self.moderation is None:
            self.out.frame(
                _ENDINGS[status], self.quoted_id, self.created, self.quoted_model, details, self.output, usage
            )
        else:
            response = response_of(self.quoted_id, self.created, self.quoted_model, status, details, self.output, usage)
            self.out.frame(_MODERATED_ENDINGS[status], {**response, "moderation": self.moderation})

    def write_error(self, message: str, status: int | None, code: str, retryable: bool) -> None:
        self.out.frame(_ERROR, code, message, error_of(message, status, code, retryable))


def _corrects(final: str, sent: str) -> bool:
    """Whether a reader gets `final` from deltas of `sent`. It ignores a final value that is their prefix."""
    return final == sent or not sent.startswith(final)


def _elements(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def _restored(original: dict[str, Any], ours: dict[str, Any]) -> dict[str, Any]:
    """The provider's item for the last event, with the content that other events gave."""
    kind = original["type"]
    if kind == "function_call":
        return {**original, **ours}  # The SDK refuses another id here.
    if kind == "custom_tool_call":
        return {**original, "input": ours["arguments"]}
    return {**original, "content": ours["content"]} if kind == "message" else original
