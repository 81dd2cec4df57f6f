"""Writes OpenAI chat completion chunks. Choices and calls may interleave, so nearly nothing is held back."""

from __future__ import annotations

from time import time
from typing import Any

from sse_fast._chat.corrections import with_own_ids
from sse_fast._chat.dialects.openai.foreign import SEALED_KINDS, annotations_of, call_members_of, detail_of
from sse_fast._chat.events import Done, ExtraDelta, RefusalDelta, TextDelta
from sse_fast._chat.response import ToolCall
from sse_fast._chat.writing.calls import Call
from sse_fast._chat.writing.errors import UnwritableError
from sse_fast._chat.writing.output import HOLE, Template
from sse_fast._chat.writing.terms import ending_of, has_counts, merged, new_id
from sse_fast._chat.writing.writer import Writer
from sse_fast._framing.encode import encode_event


def _chunk(choices: list[Any], **members: Any) -> Template:
    head = {"id": HOLE, "object": "chat.completion.chunk", "created": HOLE, "model": HOLE}
    return Template({**head, "choices": choices, **members})


def _choice(delta: Any, logprobs: str | None = None, finish_reason: str | None = None) -> list[Any]:
    return [{"index": HOLE, "delta": delta, "logprobs": logprobs, "finish_reason": finish_reason}]


_ROLE = _chunk(_choice({"role": "assistant", "content": ""}))
_TEXT = _chunk(_choice({"content": HOLE}))
_REASONING = _chunk(_choice({"reasoning_content": HOLE}))
_REFUSAL = _chunk(_choice({"refusal": HOLE}))
_ARGUMENTS = _chunk(_choice({"tool_calls": [{"index": HOLE, "function": {"arguments": HOLE}}]}))
_DELTA = _chunk(_choice(HOLE))
_LOGPROBS = _chunk(_choice({}, logprobs=HOLE))
_FINISH = _chunk(_choice({}, finish_reason=HOLE))
_USAGE = _chunk([], usage=HOLE)
_ERROR = Template({"error": HOLE})
_LARGEST_REPEATED = 512  # A larger detail goes with one piece of its text, or the output would be quadratic.
_END = encode_event("[DONE]")
_FRAME_KINDS = ("citations", "images", "moderation", "related_questions", "search_results", "videos")
_FRAME_EXTRAS = {kind: _chunk(_choice({}), **{kind: HOLE}) for kind in _FRAME_KINDS}


def is_frame_member(kind: str, value: Any) -> bool:
    """Whether an extra is a member of the chunk, and not of a delta. OpenRouter's typed `images` are in the delta."""
    if kind == "images" and isinstance(value, list):
        return not any(isinstance(image, dict) and "type" in image for image in value)
    return kind in _FRAME_EXTRAS


def reasoning_member(field: str | None) -> str | None:
    """Mistral and Databricks put reasoning in a list of `content` parts, where the SDK accepts only text."""
    return "reasoning_content" if field is not None and field.split(".")[0] == "content" else field


def error_of(message: str, status: int | None, code: str, retryable: bool) -> dict[str, Any]:
    kind = "server_error" if retryable else "invalid_request_error"
    return {"message": message, "type": kind, "param": None, "code": code, "status": status}


def usage_of(usage: Any, native: bool) -> dict[str, Any]:
    prompt, completion = usage.prompt_tokens, usage.completion_tokens
    details = {"cached_tokens": usage.cache_read_tokens}
    if usage.cache_creation_tokens:
        details["cache_write_tokens"] = usage.cache_creation_tokens
    counts = {
        "prompt_tokens": prompt,
        "completion_tokens": completion,
        "total_tokens": usage.total_tokens or prompt + completion,
        "prompt_tokens_details": details,
        "completion_tokens_details": {"reasoning_tokens": usage.reasoning_tokens},
    }
    return merged(usage.raw, counts) if native else counts


class ChoiceState:
    def __init__(self, index: int) -> None:
        self.index = index
        self.calls: list[Call] = []  # Those that have been opened.
        self.unnamed: list[Call] = []  # Those that wait for the end, from the first that has no id of its own.
        self.detail: dict[str, Any] | None = None  # The one of `reasoning_details` that owns the reasoning.
        # Details with a text of their own go with the reasoning that follows. Alone, they would pass for reasoning.
        self.worded: list[dict[str, Any]] = []
        self.seals = 0  # Details that were made from another dialect's extras.
        self.reasoned = False


class OpenAIWriter(Writer):
    def __init__(self) -> None:
        self.dialect, self.call_prefix, self.every_choice = "openai", "call_", True
        self.choices: dict[int, ChoiceState] = {}
        self.current: ChoiceState | None = None
        self.reasoning_field: str | None = None
        self.waiting: Call | None = None  # A call whose type, `function` or `custom`, the next event tells.

    def start(self, facts: Any) -> None:
        self.quoted_id = self.out.encoded(self.id or new_id("chatcmpl-"))
        self.quoted_model = self.out.encoded(self.model)
        self.created = self.out.encoded(int(time()))

    def chunk(self, template: Template, a: object = None, b: object = None, c: object = None) -> int:
        return self.out.frame(template, self.quoted_id, self.created, self.quoted_model, a, b, c)

    def choice(self, index: int) -> ChoiceState:
        """The choice to write to next. Its first chunk names the role."""
        if self.waiting is not None:
            self.open_waiting()
        if self.current is None or self.current.index != index:
            if index not in self.choices:
                self.hold(0)
                self.choices[index] = ChoiceState(index)
                self.chunk(_ROLE, index)
            self.current = self.choices[index]
        return self.current

    def say(self, fragment: Any) -> int:
        choice = self.choice(fragment.choice)
        if type(fragment) is TextDelta:
            return self.chunk(_TEXT, choice.index, fragment.text)
        if type(fragment) is RefusalDelta:
            return self.chunk(_REFUSAL, choice.index, fragment.text)
        return self.write_reasoning(choice, fragment.text)

    def write_reasoning(self, choice: ChoiceState, text: str) -> int:
        """In its own dialect, reasoning keeps the member that it came in, because it goes back in that one."""
        if not choice.reasoned:
            choice.reasoned = True
            if self.reasoning_field is None:
                usual = "reasoning" if choice.detail or choice.worded else None  # As OpenRouter has it.
                told = getattr(self.source, "reasoning_field", usual) if self.native else usual
                self.reasoning_field = reasoning_member(told)
        field = self.reasoning_field
        delta: dict[str, Any] = {}
        if choice.worded:
            delta["reasoning_details"], choice.worded = choice.worded, []
            field = field or "reasoning"
        elif choice.detail is not None:
            delta["reasoning_details"] = [
                {**choice.detail, "text" if choice.detail.get("text") == "" else "summary": text}
            ]
            if self.out.measure(choice.detail) > _LARGEST_REPEATED:
                choice.detail = None
        elif field is None or field == "reasoning_content":
            return self.chunk(_REASONING, choice.index, text)
        if field is not None:
            delta[field] = text
        return self.chunk(_DELTA, choice.index, delta)

    # Calls.

    def offer_call(self, call: Call) -> None:
        if call.place >= 0:
            if call.members:
                # The SDK's accumulator fails on a call's delta that has no `function`.
                self.write_call(call, {**call.members, **({} if call.custom else {"function": {"arguments": ""}})})
                call.members = None
            self.release(call)
        elif call is self.waiting:
            self.open_waiting()
        elif call.settled:
            if not call.incomplete:
                self.open_call(call)
        elif call.name is None or call.offered:
            return
        elif self.native:
            self.choice(call.choice)
            self.waiting = call
        else:
            self.open_call(call)

    def open_waiting(self) -> None:
        call, self.waiting = self.waiting, None
        if call is None or call.incomplete:
            return
        choice = self.choices[call.choice]
        if choice.unnamed or call.id is None or call.id in self.ids_in(call.choice):
            call.offered = True
            choice.unnamed.append(call)
        else:
            self.open_call(call)

    def name_calls(self, choice: ChoiceState, response_id: str | None) -> None:
        """Gives the ids that `collect` does, so that a gateway's record and its client agree. They need whole calls."""
        calls = [ToolCall(call.id, call.name, "".join(call.held)) for call in choice.calls + choice.unnamed]
        named = with_own_ids(calls, response_id, choice.index)
        for position, call in enumerate(choice.unnamed, len(choice.calls)):
            call.id = named[position].id

    def open_call(self, call: Call) -> None:
        choice = self.choice(call.choice)
        call.place = len(choice.calls)
        choice.calls.append(call)
        opening = {**(call.members or {}), "id": self.id_of(call)}
        call.members = None
        call.custom = opening.get("type") == "custom"
        if call.custom:
            opening["custom"] = {"name": call.name or "", "input": ""}
        else:
            opening["type"] = "function"
            opening["function"] = {"name": call.name or "", "arguments": ""}
        self.write_call(call, opening)
        self.release(call)

    def write_call(self, call: Call, members: dict[str, Any]) -> int:
        return self.chunk(_DELTA, call.choice, {"tool_calls": [{"index": call.place, **members}]})

    def write_arguments(self, call: Call, text: str) -> int:
        if call.custom:
            return self.write_call(call, {"custom": {"input": text}})
        return self.chunk(_ARGUMENTS, call.choice, call.place, text)

    def correct_name(self, call: Call, name: str) -> None:
        """Clients join the pieces of a name, except that some take a piece that extends the name for all of it."""
        sent = call.name or ""
        rest = name[len(sent) :]
        if not name.startswith(sent) or rest.startswith(sent):
            Writer.correct_name(self, call, name)
        self.write_call(call, {"custom" if call.custom else "function": {"name": rest}})

    # Extras.

    def write_extra(self, extra: ExtraDelta) -> None:
        choice = self.choice(extra.choice)
        if self.owns(extra):
            if extra.kind == "logprobs":
                self.chunk(_LOGPROBS, choice.index, extra)
            else:
                self.write_own_extra(choice, extra.kind, extra.value)
            return
        self.cite(extra)
        if extra.kind in SEALED_KINDS:
            detail = detail_of(extra)
            if detail is not None:
                self.chunk(_DELTA, choice.index, {"reasoning_details": [{**detail, "index": choice.seals}]})
                choice.seals += 1
        elif extra.kind == "tool_call":
            members = call_members_of(extra)
            call = None if members is None else self.call_named(extra, "index")
            if call is not None:
                call.members = members
                self.offer_call(call)

    def write_own_extra(self, choice: ChoiceState, kind: str, value: Any) -> None:
        if is_frame_member(kind, value):
            self.chunk(_FRAME_EXTRAS[kind], choice.index, value)
        elif kind == "reasoning_details" and isinstance(value, dict) and (value.get("text") or value.get("summary")):
            self.hold(self.out.measure(value))
            choice.detail = None
            choice.worded.append(value)
        elif kind == "reasoning_details":
            owns_text = isinstance(value, dict) and (value.get("text") == "" or value.get("summary") == "")
            choice.detail = value if owns_text else None
            self.chunk(_DELTA, choice.index, {kind: [value]})
        elif kind == "content":
            self.chunk(_DELTA, choice.index, {"content_part": value})
        else:
            self.chunk(_DELTA, choice.index, {kind.removeprefix("server."): value})

    # The end.

    def finish(self, done: Done) -> None:
        if self.waiting is not None:
            self.open_waiting()
        for choice in self.choices.values():
            if choice.unnamed:
                self.name_calls(choice, done.id)
        self.settle_calls()
        reasons = done.finish_reasons
        for index in reasons:
            self.choice(index)
        endings = [(index, self.ending(self.choices[index], reasons.get(index))) for index in self.choices]
        if self.citations is not None:
            # They come in one list, because the SDK cannot join lists whose entries have no index.
            annotations = annotations_of(self.citations.take(self.said))
            if annotations:
                self.chunk(_DELTA, 0, {"annotations": annotations})
        field = done.reasoning_field if self.native else None
        if endings and field != reasoning_member(field):
            self.chunk(_DELTA, endings[0][0], {"reasoning_field": field})
            field = None
        for index, ending in endings:
            choice = self.choices[index]
            if choice.worded:
                self.chunk(_DELTA, index, {"reasoning_details": choice.worded})
            if field is not None and not choice.reasoned:
                self.chunk(_DELTA, index, {field: ""})  # DeepSeek wants the member back even if it is empty.
            self.chunk(_FINISH, index, ending)
        if self.include_usage and has_counts(done.usage):
            self.chunk(_USAGE, usage_of(done.usage, self.native))
        self.out.append(_END)

    def ending(self, choice: ChoiceState, reason: object) -> str:
        """The dialect cannot mark a call. One that must not run has to show by the finish reason."""
        ending = ending_of(reason, bool(choice.calls))
        for call in choice.calls:
            if call.incomplete and ending != "content_filter":
                cut = call.is_open() or (call is choice.calls[-1] and not call.is_whole())
                if ending != "length" or not cut:
                    raise UnwritableError("the provider withdrew a tool call that had been sent already")
        return ending

    def write_error(self, message: str, status: int | None, code: str, retryable: bool) -> None:
        self.out.frame(_ERROR, error_of(message, status, code, retryable))
