"""Writes JSON text from values that arrive in document order, each with its JSON path."""

import json
import re
from typing import Any

from sse_fast._errors import malformed

_STEP = re.compile(r"""\.([^.\[]+)|\[(\d{1,9})\]|\['([^']*)'\]|\["([^"]*)"\]""")
_DEEPEST = 200
_PATH = re.compile(rf"\$(?:{_STEP.pattern}){{1,{_DEEPEST}}}+")
_STEP_SIZE = 8  # What a step counts for beside its text.


class PathWriter:
    """Turns Gemini's `partialArgs` into fragments of an arguments object. It keeps only the current path."""

    def __init__(self) -> None:
        self._path: list[str | int] = []
        self._in_string = False
        self.size = 0  # Of the path that it keeps.

    def add_all(self, pieces: object) -> str:
        each = pieces if type(pieces) is list else []
        return "".join([self._add(piece if type(piece) is dict else {}) for piece in each])

    def _add(self, piece: dict[str, Any]) -> str:
        path = _steps(piece.get("jsonPath"))
        self.size = len(piece["jsonPath"]) + _STEP_SIZE * len(path)
        string = piece.get("stringValue")
        continues = self._in_string and path == self._path
        text = "" if continues else self._move(path)
        if not continues and not isinstance(string, str):
            return text + json.dumps(piece.get("numberValue", piece.get("boolValue")))
        self._in_string = piece.get("willContinue") is True
        body = json.dumps(string, ensure_ascii=False)[1:-1] if isinstance(string, str) else ""
        return text + ("" if continues else '"') + body + ("" if self._in_string else '"')

    def close(self) -> str:
        return self._leave(0)

    def _leave(self, depth: int) -> str:
        """Closes the open string, and the containers of the steps from `depth` on."""
        quote = '"' if self._in_string else ""
        self._in_string = False
        return quote + "".join("]" if isinstance(step, int) else "}" for step in reversed(self._path[depth:]))

    def _move(self, path: list[str | int]) -> str:
        shared = 0
        while shared < min(len(path), len(self._path)) - 1 and path[shared] == self._path[shared]:
            shared += 1
        text = self._leave(shared + 1)
        for depth in range(shared, len(path)):
            step = path[depth]
            if depth == shared and self._path:
                text += ","
            else:
                text += "[" if isinstance(step, int) else "{"
            if isinstance(step, str):
                text += json.dumps(step, ensure_ascii=False) + ":"
        self._path = path
        return text


def _steps(path: object) -> list[str | int]:
    if not isinstance(path, str) or not _PATH.fullmatch(path):
        problem = f"the server sent tool arguments at a JSON path that cannot be read, or has over {_DEEPEST} steps"
        raise malformed(problem, ascii(path).encode())
    return [int(index) if index else name or single or double for name, index, single, double in _STEP.findall(path)]
