"""Writes OpenAI Responses events.

The last event repeats the whole answer, so all of it is held. One message or reasoning item is open at a time, with one
open part. Calls may interleave with anything. They are finished only at the end, because clients run a call as soon as
its item is done, and it may yet turn out that it must not run.
"""

from __future__ import annotations

from time import time
from typing import Any

from sse_fast._chat.dialects.openai.writing import error_of
from sse_fast._chat.dialects.responses.gathering import Gathering
from sse_fast._chat.dialects.responses.kinds import MEDIA, NAMED_CALLS, without_place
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
_PART_KINDS = {
    "output_text": _TEXT,
    "refusal": _REFUSAL,
    "summary_text": _SUMMARY,
    "reasoning_text": PartKind("reasoning_text", "reasoning", "reasoning_text"),
}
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
    """An item that is written as its content comes, under an id of our own."""

    def __init__(self, kind: str, id: Any, index: int) -> None:
        self.kind = kind
        self.id = id
        self.index = index
        self.parts: list[dict[str, Any]] = []  # Those that are finished.
        self.original: dict[str, Any] | None = None  # The provider's item, if the events turn out to be Responses'.
        self.call_id: str | None = None
        self.arguments: Passage | None = None
        self.sent: str | None = None  # The arguments that were written before a correction.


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
            if kind is _SUMMARY:
                self.write_gathered(False)
            return self.gathering.add_text(kind.field, start, fragment.text)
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
        self.end_part(kind, item.id, item.index, len(item.parts), part)
        item.parts.append(part)

    def end_part(self, kind: PartKind, id: object, index: object, number: object, part: dict[str, Any]) -> None:
        for position, annotation in enumerate(_elements(part.get("annotations"))):
            self.out.frame(_ANNOTATION, id, index, number, position, annotation)
        self.out.frame(kind.done, id, index, number, part.get(kind.member) or "", _elements(part.get("logprobs")))
        self.out.frame(kind.part_done, id, index, number, part)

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
                self.write_gathered(False)
                self.gathering.add_call(call)
            return
        if call.place < 0:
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
            self.out.frame(_ARGUMENT_EVENTS["function_call"][0], item.id, item.index, text)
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

    def close_call(self, call: Call, item: Item) -> None:
        assert item.arguments is not None
        arguments = item.arguments.given() + call.take_held()
        if not call.incomplete:
            if item.sent is not None and not _corrects(arguments, item.sent):
                Writer.correct_arguments(self, call)
            self.out.frame(_ARGUMENT_EVENTS["function_call"][1], item.id, item.index, arguments)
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
            self.gathering.draft("message").notes.setdefault(member, []).extend(notes)
        else:
            (self.logprobs if member == "logprobs" else self.annotations).extend(notes)

    def take_item(self, value: dict[str, Any]) -> None:
        """Takes one of the provider's finished items."""
        kind = value["type"]
        if self.gathering is not None:
            draft = self.gathering.add_item(value)
            if draft.index >= 0:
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

    def write_gathered(self, at_end: bool) -> None:
        assert self.gathering is not None
        while (draft := self.gathering.take(at_end)) is not None:
            value = draft.item()
            if draft.call is not None:
                value["call_id"] = self.id_of(draft.call)
            self.write_whole(value, draft.text("reasoning"), draft.call is not None)

    def write_whole(self, value: dict[str, Any], thought: str, is_call: bool) -> None:
        """Writes all the events of a finished item. `thought` is the reasoning that came for it."""
        kind, index, key = value["type"], len(self.output), key_of(value)
        if key in self.places and (kind not in NAMED_CALLS or "id" in value):
            value = {**value, "id": f"item_{self.stem}{index}"}  # The SDK tells items apart by their ids.
        self.places[key] = index
        self.output.append(value)
        id = value.get("id") or ""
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
                self.end_part(kind, id, index, number, part)
                number += 1

    # The end.

    def finish(self, done: Done) -> None:
        self.settle_calls()
        spoiled = False
        for call in self.calls.values():
            spoiled |= call.incomplete
            if call in self.call_items:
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
