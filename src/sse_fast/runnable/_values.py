"""Values to strict JSON and back. An object with a `$type` member stands for something that JSON lacks."""

import dataclasses
import math
from collections.abc import Mapping
from enum import Enum
from typing import Any

from sse_fast import Choice, Done
from sse_fast._chat.plain import CHAT_TYPES, fields_of
from sse_fast._chat.reasons import OWN_REASONS

TAG = "$type"
_BY_NAME: dict[str, Any] = {kind.__name__: kind for kind in CHAT_TYPES}


class NoJSONFormError(TypeError):
    """Its message names only a type, so it is safe to show to a client."""


def pack(value: Any) -> Any:
    kind = type(value)
    if kind is str or kind is int or kind is bool or value is None:
        return value
    if kind in CHAT_TYPES:
        return {TAG: kind.__name__, **pack_fields(value)}
    if isinstance(value, Enum):
        return pack(value.value)
    if isinstance(value, str | int):
        return value
    if isinstance(value, float):
        return value if math.isfinite(value) else {TAG: "float", "value": str(value)}
    if isinstance(value, list | tuple):
        return [pack(item) for item in value]
    if isinstance(value, Mapping):
        if TAG not in value and all(isinstance(key, str) for key in value):
            return {key: pack(item) for key, item in value.items()}
        if all(isinstance(key, str | int) for key in value):
            return {TAG: "dict", "items": [[key, pack(item)] for key, item in value.items()]}
        raise NoJSONFormError("a mapping with keys other than str and int has no JSON form")
    if not isinstance(value, type):
        if dataclasses.is_dataclass(value):
            return pack({field.name: getattr(value, field.name) for field in dataclasses.fields(value)})
        if hasattr(value, "model_dump"):
            return pack(value.model_dump(mode="json"))
    raise NoJSONFormError(f"a value of type {kind.__name__} has no JSON form")


def pack_fields(record: Any) -> dict[str, Any]:
    fields = fields_of(record)
    if type(record) is Done:
        fields["finish_reasons"] = {str(index): reason for index, reason in record.finish_reasons.items()}
    return {name: pack(value) for name, value in fields.items()}


def unpack(value: Any) -> Any:
    if type(value) is list:
        return [unpack(item) for item in value]
    if type(value) is not dict:
        return value
    fields = {name: unpack(item) for name, item in value.items()}
    if TAG not in fields:
        return fields
    name = fields.pop(TAG)
    if name == "float":
        return float(fields["value"])
    if name == "dict":
        return dict(fields["items"])
    kind = _BY_NAME[name]
    if kind is Done or kind is Choice:
        fields["finish_reason"] = _reason(fields["finish_reason"])
    if kind is Done:
        fields["finish_reasons"] = {int(index): _reason(raw) for index, raw in fields["finish_reasons"].items()}
    if kind is Choice:
        fields["order"] = [tuple(entry) for entry in fields["order"]]
    return kind(**fields)


def _reason(raw: Any) -> Any:
    return OWN_REASONS.get(raw, raw)
