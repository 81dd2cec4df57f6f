"""Tells a report of a failure from any other frame that has no output, whatever its members are called."""

import re
from typing import Any

CLUES = ("err", "error", "exception", "code", "status", "success", "detail")
"""A member counts only if its name starts or ends with one of these. That lets a frame be cleared without parsing."""

_TEXT = re.compile(r"(err|errors?|exception)(msg|message|text|description|details?|type|code|no)?|.+(error|exception)")
_CODE = re.compile(r"(status|http|httpstatus|result|ret|resp|response)?code")
_STATUS = re.compile(r"(http)?status")
_FINE = re.compile(r"0*|20+|2\d\d|ok|success(ful)?|succeeded|none|null|false|no.?error")
_FAILING = re.compile(r"[45]\d\d|error|fail(ed|ure)?")


def has_failure(members: dict[str, Any], inner: bool = False) -> bool:
    """Looks at these members, and at those of each object among them."""
    has_text = any(type(members.get(name)) is str and members[name] for name in ("message", "msg"))
    for name, value in members.items():
        if not inner and type(value) is dict and has_failure(value, True):
            return True
        name = name.lower()
        if (name.startswith(CLUES) or name.endswith(CLUES)) and _fails(name.replace("_", ""), value, has_text):
            return True
    return not inner and list(members) == ["detail"] and bool(members["detail"])  # FastAPI


def _fails(name: str, value: Any, has_text: bool) -> bool:
    word = str(value).lower() if type(value) is str or type(value) is int else None
    if _TEXT.fullmatch(name):
        return any(value.values()) if type(value) is dict else bool(value) and not (word and _FINE.fullmatch(word))
    if name == "success":
        return value is False
    if word is None or _FINE.fullmatch(word):
        return False
    if _CODE.fullmatch(name):  # With no message beside it, a code in words may be a program.
        return has_text or word.lstrip("-").isdigit()
    return bool(_STATUS.fullmatch(name) and _FAILING.fullmatch(word))
