"""A response as plain JSON, and back. docs/saving.md has the format."""

import math
from typing import Any, get_args

from sse_fast._chat.events import ExtraDelta, Usage
from sse_fast._chat.names import DialectName
from sse_fast._chat.plain import CHAT_TYPES, fields_of
from sse_fast._chat.reasons import OWN_REASONS
from sse_fast._chat.response import ChatResponse, Choice, ToolCall

VERSION = 2
_TEXT, _NUMBER = (str, type(None)), (int,)
# Each record's members, and the types that they may have.
_MEMBERS: dict[type, dict[str, tuple[type, ...]]] = {
    ChatResponse: {
        **dict.fromkeys(("id", "model", "raw_finish_reason", "dialect", "reasoning_field"), _TEXT),
        "usage": (dict,),
        "choices": (list,),
    },
    Choice: {
        **dict.fromkeys(("text", "reasoning", "refusal"), (str,)),
        **dict.fromkeys(("tool_calls", "extras", "order"), (list,)),
        "finish_reason": _TEXT,
        "index": _NUMBER,
    },
    ToolCall: {"id": _TEXT, "name": _TEXT, "arguments": (str,), "incomplete": (bool,), "namespace": _TEXT},
    ExtraDelta: {"kind": (str,), "value": (object,), "choice": _NUMBER},
    Usage: {**dict.fromkeys(Usage.__match_args__, _NUMBER), "cost_usd": (int, float), "raw": (dict, type(None))},
}
_PART_FIELDS = ("text", "reasoning", "refusal", "tool_calls", "extras")


def to_dict(response: ChatResponse) -> dict[str, Any]:
    non_finite: list[Any] = []
    saved = {**_plain(response, [], non_finite), "format_version": VERSION}
    return {**saved, "non_finite": non_finite} if non_finite else saved


def _plain(value: Any, path: list[Any], non_finite: list[Any]) -> Any:
    """A copy in JSON's types. JSON has no infinity, so each is null, and is listed with its path."""
    if isinstance(value, str):
        return str(value)
    if isinstance(value, float) and not math.isfinite(value):
        non_finite.append({"path": list(path), "value": str(value)})
        return None
    if type(value) in CHAT_TYPES:
        value = fields_of(value)
    if not isinstance(value, dict | list | tuple):
        return value
    copy: Any = {} if isinstance(value, dict) else [None] * len(value)
    for key, member in value.items() if isinstance(value, dict) else enumerate(value):
        path.append(key)
        copy[key] = _plain(member, path, non_finite)
        path.pop()
    return copy


def looks_saved(value: object) -> bool:
    if not isinstance(value, dict):
        return False
    choices = value.get("choices")
    first = choices[0] if isinstance(choices, list) and choices else None
    return "format_version" in value or (isinstance(first, dict) and "extras" in first)


def from_dict(saved: dict[str, Any]) -> ChatResponse:
    if not isinstance(saved, dict):
        raise TypeError(f"a saved response is a dict, not {type(saved).__name__}")
    non_finite: list[Any] = []
    saved = _plain(saved, [], non_finite)  # A copy. Version 1 may have infinities in it as they are.
    version = saved.pop("format_version", 1)
    if version not in (1, VERSION):
        raise ValueError(f"the response was saved in format version {version!r}, and this release reads 1 and 2")
    try:
        for entry in [*non_finite, *saved.pop("non_finite", ())]:
            place = saved
            for key in entry["path"][:-1]:
                place = place[key]
            place[entry["path"][-1]] = float(entry["value"])
        if version == 1:
            _upgrade(saved)
    except (LookupError, TypeError, AttributeError) as error:
        raise ValueError(f"this is not a saved response: {type(error).__name__}: {error}") from None
    members = _checked(ChatResponse, saved)
    if not members["choices"] or members["dialect"] not in (None, *get_args(DialectName)):
        raise ValueError("this is not a saved response: it has no choices, or an unknown dialect")
    choices = [_choice(choice) for choice in members["choices"]]
    return ChatResponse(**{**members, "usage": Usage(**_checked(Usage, members["usage"])), "choices": choices})


def _checked(kind: type, value: object) -> dict[str, Any]:
    expected = _MEMBERS[kind]
    if not isinstance(value, dict):
        raise ValueError(f"this is not a saved response: a {kind.__name__} is no object")
    wrong = value.keys() ^ expected.keys() or {name for name in value if not isinstance(value[name], expected[name])}
    if wrong:
        names = ", ".join(sorted(map(str, wrong)))
        raise ValueError(f"this is not a saved response: in a {kind.__name__}, these are missing or wrong: {names}")
    return value


def _choice(value: object) -> Choice:
    members = _checked(Choice, value)
    for run in members["order"]:
        if not (type(run) is list and len(run) == 2 and run[0] in _PART_FIELDS and type(run[1]) is int and run[1] >= 0):
            raise ValueError(f"this is not a saved response: a choice's order has {run!r}")
    members["order"] = [tuple(run) for run in members["order"]]
    members["tool_calls"] = [ToolCall(**_checked(ToolCall, call)) for call in members["tool_calls"]]
    members["extras"] = [ExtraDelta(**_checked(ExtraDelta, extra)) for extra in members["extras"]]
    members["finish_reason"] = OWN_REASONS.get(members["finish_reason"], members["finish_reason"])
    return Choice(**members)


def _upgrade(saved: dict[str, Any]) -> None:
    """Version 1 has no namespaces and no order. It gets the usual order, in which signatures stay with their text."""
    for choice in saved["choices"]:
        for call in choice["tool_calls"]:
            call.setdefault("namespace", None)
        kinds = [extra["kind"] for extra in choice["extras"]]
        ahead = kinds.index("reasoning_details") + 1 if "reasoning_details" in kinds else 0
        thought = next((place + 1 for place, kind in enumerate(kinds) if kind in ("signature", "reasoning")), 0)
        said = next((place for place, kind in enumerate(kinds) if kind.endswith("_call") and place >= thought), None)
        thought = max(thought, ahead)
        said = max(thought, len(kinds) if said is None else said)
        runs = [
            ("extras", ahead),
            ("reasoning", len(choice["reasoning"])),
            ("extras", thought - ahead),
            ("text", len(choice["text"])),
            ("refusal", len(choice["refusal"])),
            ("extras", said - thought),
        ]
        choice.setdefault("order", [list(run) for run in runs if run[1]])
