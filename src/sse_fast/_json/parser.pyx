"""JSON through the chosen parser, with the standard module as the judge of what that parser refuses."""

import json

import jiter

cdef object from_json = jiter.from_json

compact = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), default=str).encode


cpdef object parse(bytes raw, object loads):
    try:
        return from_json(raw) if loads is None else loads(raw)
    except ValueError:
        pass
    return json.loads(raw.decode("utf-8", "replace"))


def parse_or_text(bytes raw):
    """The JSON value in `raw` or, where there is none, its text."""
    try:
        return parse(raw, None)
    except (ValueError, RecursionError):
        return raw.decode("utf-8", "replace").strip()


def canonical(str text):
    """One spelling for all texts of a JSON value. What jiter refuses, deep nesting too, stays as it is."""
    try:
        return json.dumps(from_json(text.encode()), sort_keys=True)
    except ValueError:
        return text


cpdef object resolve(object deferred):
    """A value that may still be valid JSON in bytes, which no parsed value is."""
    return parse(<bytes>deferred, None) if type(deferred) is bytes else deferred
