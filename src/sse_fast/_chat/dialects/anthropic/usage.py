"""Anthropic's usage, which is spread over several reports."""

from __future__ import annotations

from typing import Any

from sse_fast._chat.counts import number, usage_of
from sse_fast._chat.events import Usage

_PROMPT = ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
_MEMBER_SIZE = 16  # What a member counts for beside its name and value.


class UsageHistory:
    """Many reports, merged."""

    def __init__(self) -> None:
        self.sent: dict[str, Any] = {}  # Each member as it was last sent.
        self.prompt: dict[str, Any] = {}  # The prompt's counts, without the reports that had only zeros for them.

    def add(self, report: dict[str, Any]) -> int:
        """Gives how much more is now kept."""
        before = _size({name: self.sent[name] for name in report if name in self.sent})
        self.merge(report)
        return _size({name: self.sent[name] for name in report if name in self.sent}) - before

    def merge(self, report: dict[str, Any]) -> None:
        self.sent.update({name: value for name, value in report.items() if value is not None})
        prompt = {name: number(report, name) for name in _PROMPT if report.get(name) is not None}
        if any(prompt.values()):
            self.prompt.update(prompt)

    def reports(self) -> list[dict[str, Any]]:
        return [self.prompt, self.sent]


def _size(members: dict[str, Any]) -> int:
    return sum([_MEMBER_SIZE + len(name) + len(repr(value)) for name, value in members.items()])


def count_all(reports: list[dict[str, Any]]) -> Usage:
    history = UsageHistory()
    for report in reports:
        history.merge(report)
    raw = history.sent
    # The top-level counts leave out compaction, and also an advisor's tokens, which are another model's.
    steps = raw["iterations"] if type(raw.get("iterations")) is list else []
    compactions = [step for step in steps if type(step) is dict and step.get("type") == "compaction"]
    uncached, read, written = [sum([number(each, name) for each in [history.prompt, *compactions]]) for name in _PROMPT]
    completion = sum([number(each, "output_tokens") for each in [raw, *compactions]])
    thinking = number(raw, "output_tokens_details", "thinking_tokens")
    return usage_of(raw, uncached + read + written, completion, 0, read, written, thinking)
