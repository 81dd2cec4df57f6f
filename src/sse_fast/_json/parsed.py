"""A frame that a JSON parser has read, behind the interface that `frame.pyi` describes."""

from __future__ import annotations

import json
from typing import Any


def source_of(value: object) -> bytes:
    return json.dumps(value, default=str).encode()


class ParsedFrame:
    """A value gets its node number when it is first asked for."""

    def __init__(self, value: dict[str, Any], raw: bytes) -> None:
        self.root = 1
        self.size = len(raw)
        self.data = raw
        self.values: list[Any] = [None, value]
        self.places: list[tuple[int, Any]] = [(0, None), (0, None)]  # The parent's node, and the name or position.
        self.nodes: dict[tuple[int, Any], int] = {}
        self.spelled: Any = None

    def raw(self) -> bytes:
        return self.data

    def reach(self, parent: int, key: Any) -> int:
        place = (parent, key)
        node = self.nodes.get(place, 0)
        if not node:
            node = self.nodes[place] = len(self.values)
            self.values.append(self.values[parent][key])
            self.places.append(place)
        return node

    def get(self, node: int, name: str) -> int:
        members = self.values[node]
        if type(members) is not dict or name not in members:
            return 0
        member = self.reach(node, name)
        return 0 if self.values[member] is None else member

    def first(self, node: int) -> int:
        return self.reach(node, 0) if self.is_array(node) and self.values[node] else 0

    def next(self, node: int) -> int:
        parent, position = self.places[node]
        return self.reach(parent, position + 1) if position + 1 < len(self.values[parent]) else 0

    def members(self, node: int) -> dict[str, int]:
        found = {}
        if self.is_object(node):
            for name in self.values[node]:
                if member := self.get(node, name):
                    found[name] = member
        return found

    def others(self, node: int) -> dict[str, int] | None:
        found = {}
        if self.is_object(node):
            for name in self.values[node]:
                if (node, name) not in self.nodes and (member := self.get(node, name)):
                    found[name] = member
        return found or None

    def has_unasked(self) -> bool:
        return True

    def mentions(self, node: int, words: object) -> bool:
        return True

    def is_object(self, node: int) -> bool:
        return type(self.values[node]) is dict

    def is_array(self, node: int) -> bool:
        return type(self.values[node]) is list

    def is_string(self, node: int) -> bool:
        return type(self.values[node]) is str

    def is_text(self, node: int) -> bool:
        return self.is_string(node) and self.filled(node)

    def is_number(self, node: int) -> bool:
        return type(self.values[node]) is int or type(self.values[node]) is float

    def is_true(self, node: int) -> bool:
        return self.values[node] is True

    def filled(self, node: int) -> bool:
        return bool(self.values[node])

    def has_filled_member(self, node: int) -> bool:
        return self.is_object(node) and any(self.values[node].values())

    def equals(self, node: int, text: str) -> bool:
        return bool(self.values[node] == text)

    def same(self, node: int, other: int) -> bool:
        return self.text(node) == self.text(other)

    def text(self, node: int) -> str | None:
        return self.values[node] if self.is_text(node) else None

    def integer(self, node: int) -> int | None:
        return self.values[node] if type(self.values[node]) is int else None

    def small(self, node: int) -> int:
        number = self.integer(node)
        return number if number is not None and 0 <= number <= 9999 else -1

    def value(self, node: int) -> Any:
        return self.values[node]

    def deferred(self, node: int) -> Any:
        return self.values[node]

    def source(self, node: int) -> bytes:
        return source_of(self.values[node])

    def source_with_blank(self, node: int, member: int) -> bytes:
        self.members(node)
        return source_of({**self.values[node], self.places[member][1]: ""})

    def spelling(self, node: int) -> str:
        if self.spelled is None:
            text = self.data.decode("utf-8", "replace")
            self.spelled = json.loads(text, parse_int=str, parse_float=str, parse_constant=str)
        keys = []
        while node != self.root:
            node, key = self.places[node]
            keys.append(key)
        value = self.spelled
        for key in reversed(keys):
            value = value[key]
        return str(value)

    def pass_text(self, node: int) -> str | None:
        return self.text(node)

    def pass_value(self, node: int) -> Any:
        return self.values[node]
