"""A whole response."""

from __future__ import annotations

import copy
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, fields, replace
from importlib import import_module
from json import JSONDecodeError
from typing import Any, TypeAlias

import jiter

from sse_fast._chat.events import (
    Done,
    ExtraDelta,
    ReasoningDelta,
    RefusalDelta,
    StopReason,
    TextDelta,
    ToolCallDelta,
    Usage,
)
from sse_fast._chat.names import DialectName, WritableDialect
from sse_fast._chat.reasons import is_complete
from sse_fast._chat.think_tags import with_tags
from sse_fast._json.parser import parse

Delta: TypeAlias = TextDelta | ReasoningDelta | RefusalDelta | ToolCallDelta | ExtraDelta
ChatEvent: TypeAlias = Delta | Done
"""Any event of a chat stream: a piece of the answer, or `Done`."""

_FRAGMENTS: dict[str, type[TextDelta | ReasoningDelta | RefusalDelta]] = {
    "reasoning": ReasoningDelta,
    "text": TextDelta,
    "refusal": RefusalDelta,
}


@dataclass(frozen=True, slots=True)
class ToolCall:
    """A call for the client to run, unless it is `incomplete`: cut short, withdrawn, or part of a refused turn."""

    id: str | None = None
    name: str | None = None
    arguments: str = ""
    incomplete: bool = False
    namespace: str | None = None

    def json(self, partial: bool = False) -> Any:
        """The parsed arguments. Cut-off ones raise `JSONDecodeError`; with `partial`, they give what has arrived."""
        if self.incomplete and not partial:
            raise JSONDecodeError("this call is incomplete, and must not run", self.arguments, len(self.arguments))
        return _parsed(self.arguments.strip() or "{}", partial)


def _restore_call(call: ToolCall, state: list[Any]) -> None:
    """A pickle of format version 1 has no `namespace`."""
    for position, each in enumerate(fields(ToolCall)):
        object.__setattr__(call, each.name, state[position] if position < len(state) else each.default)


setattr(ToolCall, "__setstate__", _restore_call)  # noqa: B010 - in Python 3.11, `dataclass` may overwrite a method.


def _parsed(text: str, partial: bool) -> Any:
    raw = text.encode()
    if partial:
        try:
            return jiter.from_json(raw, partial_mode="trailing-strings")
        except ValueError:
            pass
    return parse(raw, None)


@dataclass(frozen=True, slots=True)
class Choice:
    """One alternative answer."""

    text: str = ""
    reasoning: str = ""
    refusal: str = ""
    tool_calls: list[ToolCall] = field(default_factory=list)
    extras: list[ExtraDelta] = field(default_factory=list)
    finish_reason: StopReason | str | None = None
    index: int = 0
    order: list[tuple[str, int]] = field(default_factory=list, repr=False, compare=False)
    """How the fields above were interleaved: each entry takes so many more characters or items of one."""

    def parts(self) -> Iterator[Delta]:
        """The content in the order that it came, with one event for each run of text, tool call and extra."""
        taken = dict.fromkeys((*_FRAGMENTS, "tool_calls", "extras"), 0)
        for name, count in (*self.order, *((name, len(getattr(self, name))) for name in taken)):
            start = taken[name]
            taken[name] += count
            run = getattr(self, name)[start : start + count]
            if name == "extras":
                yield from run
            elif name == "tool_calls":
                for number, call in enumerate(run, start):
                    yield ToolCallDelta(number, call.id, call.name, call.arguments, self.index)
            elif run:
                yield _FRAGMENTS[name](run, self.index)


@dataclass(frozen=True, slots=True)
class ChatResponse:
    """A whole answer. It offers the fields of its first choice as its own."""

    id: str | None = None
    model: str | None = None
    usage: Usage = field(default_factory=Usage)
    choices: list[Choice] = field(default_factory=lambda: [Choice()])
    raw_finish_reason: str | None = None
    dialect: DialectName | None = None
    reasoning_field: str | None = field(default=None, repr=False)

    @property
    def text(self) -> str:
        """The first choice's answer."""
        return self.choices[0].text

    @property
    def reasoning(self) -> str:
        """The first choice's reasoning, or its summary."""
        return self.choices[0].reasoning

    @property
    def refusal(self) -> str:
        """The first choice's refusal, which is empty unless the model refused."""
        return self.choices[0].refusal

    @property
    def tool_calls(self) -> list[ToolCall]:
        """The calls that the first choice asks the client to run."""
        return self.choices[0].tool_calls

    @property
    def extras(self) -> list[ExtraDelta]:
        """Whatever else the first choice has, such as citations and signatures."""
        return self.choices[0].extras

    @property
    def finish_reason(self) -> StopReason | str | None:
        """Why the first choice ended: a `StopReason`, a string if it is none of those, or None if none was sent."""
        return self.choices[0].finish_reason

    def json(self, partial: bool = False) -> Any:
        """The text, parsed as JSON.

        An answer that was cut short or refused raises `json.JSONDecodeError`, even if what has come would parse.
        With `partial`, it gives what has arrived.
        """
        reason = self.finish_reason
        if partial:
            return _parsed(self.text.strip() or "{}", True)
        # With no finish reason, only a closing bracket or quote shows that nothing is missing.
        is_open = reason is None and not self.text.rstrip().endswith(("}", "]", '"'))
        if self.refusal or is_open or (reason is not None and not is_complete(reason)):
            problem = "the model refused" if self.refusal else f"the answer's finish reason is {reason}"
            raise JSONDecodeError(f"{problem}, so its text is not whole", self.text, len(self.text))
        return _parsed(self.text, False)

    def to_dict(self) -> dict[str, Any]:
        """All of the response in JSON's own types, for `from_dict` and `replay` to read."""
        from sse_fast._chat import saving  # It imports this module.

        return saving.to_dict(self)

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> ChatResponse:
        """The response that `to_dict` or `sse-fast --json` saved. Anything else raises `ValueError`."""
        from sse_fast._chat import saving

        return saving.from_dict(saved)

    def to_messages(self, choice: int = 0) -> list[Any]:
        """The assistant's turn, as the items to append to the next request in the dialect that it came in."""
        turn = import_module(f"sse_fast._chat.dialects.{self.dialect or 'openai'}.turn")
        chosen = self.choices[choice]
        if any(extra.kind == "think_tag" for extra in chosen.extras):
            chosen = _made_of(chosen, with_tags(chosen.parts()))
        messages: list[Any] = turn.to_messages(chosen, self.reasoning_field)
        return copy.deepcopy(messages)

    def to_body(self, dialect: WritableDialect | None = None) -> dict[str, Any]:
        """The JSON of an unstreamed answer in `openai`, `anthropic` or `responses`; by default, in its own dialect."""
        from sse_fast._chat.writing.targets import body_of  # The writers import this module.

        return body_of(self, dialect or self.dialect or "openai")


def _made_of(choice: Choice, parts: Iterable[Delta]) -> Choice:
    """`choice`, with its text and extras as these parts have them."""
    names = {kind: name for name, kind in _FRAGMENTS.items()}
    texts: dict[str, list[str]] = {name: [] for name in _FRAGMENTS}
    extras, order = [], [("text", 0)]
    for part in parts:
        if isinstance(part, ExtraDelta):
            name, count = "extras", 1
            extras.append(part)
        elif isinstance(part, ToolCallDelta):
            name, count = "tool_calls", 1
        else:
            name, count = names[type(part)], len(part.text)
            texts[name].append(part.text)
        order.append((name, count + order.pop()[1] if order[-1][0] == name else count))
    text, reasoning = "".join(texts["text"]), "".join(texts["reasoning"])
    return replace(choice, text=text, reasoning=reasoning, extras=extras, order=order)
