"""Which dialect an extra belongs to, and the web citations that several dialects have a place for."""

from __future__ import annotations

from typing import Any

from sse_fast._chat.events import ExtraDelta, TextDelta
from sse_fast._chat.turns import with_runs_joined

_ORIGINS = {
    **dict.fromkeys(("annotations", "audio", "extra_content", "reasoning_details", "thinking_blocks"), "openai"),
    **dict.fromkeys(("citations", "images", "related_questions", "search_results", "videos"), "openai"),
    **dict.fromkeys(("container", "context_management", "signature", "stop_details", "stop_sequence"), "anthropic"),
    **dict.fromkeys(("container_upload", "fallback", "redacted_thinking", "text"), "anthropic"),
    "annotation": "responses",
}
_CALL_ORIGINS = {
    "caller": "anthropic",
    "toolset_name": "anthropic",
    "extra_content": "openai",
    "namespace": "responses",
}
_WITHIN_TEXT = frozenset(("annotation", "annotations", "citation", "logprobs"))


def is_unit(extra: Any) -> bool:
    """Whether it is a whole Anthropic block or Responses item, whose kind is its type."""
    return isinstance(extra.value, dict) and extra.value.get("type") == extra.kind.removeprefix("server.")


def is_signature(extra: Any) -> bool:
    """Whether it signs the reasoning before it, as it does in several dialects."""
    return bool(extra.kind == "signature" and isinstance(extra.value, str))


def origin_of(extra: Any) -> str | None:
    """The dialect that has extras of this shape, for events whose source does not say."""
    kind, value = extra.kind, extra.value
    if kind == "logprobs":
        if not isinstance(value, list):
            return "openai"
        return "responses" if value and isinstance(value[0], dict) and "top_logprobs" in value[0] else None
    if kind == "tool_call" and isinstance(value, dict):
        for name in value:
            if name in _CALL_ORIGINS:
                return _CALL_ORIGINS[name]
    if kind == "citation":
        return "anthropic" if isinstance(value, dict) and "cited_text" in value else None
    if not is_unit(extra):
        return None if kind == "text" else _ORIGINS.get(kind)
    if kind.endswith(("_tool_use", "_tool_result")) or (kind == "compaction" and "id" not in value):
        return "anthropic"
    return _ORIGINS.get(kind) or ("responses" if "id" in value or "call_id" in value or "role" in value else None)


class Citations:
    """Gathers web citations as `url`, `title`, `start_index` and `end_index`, counted over a choice's whole text.

    Anthropic cites a whole block, and Responses counts within a message. Either is a run of text between two extras.
    """

    def __init__(self) -> None:
        self.found: list[dict[str, Any]] = []
        self.unplaced: list[dict[str, Any]] = []  # Those that end where the run does.
        self.start = 0  # Of the run.

    def see(self, extra: Any, said: int) -> list[dict[str, Any]] | None:
        """Takes an extra that came after `said` characters of text, and gives the citations that were kept of it."""
        if extra.kind not in _WITHIN_TEXT:
            self.end_run(said)
            return None
        if extra.kind == "logprobs":
            return None
        kept = []
        for value in extra.value if isinstance(extra.value, list) else [extra.value]:
            link = value.get("url_citation", value) if isinstance(value, dict) else None
            if not isinstance(link, dict) or not isinstance(link.get("url"), str):
                continue
            title, start, end = link.get("title"), link.get("start_index"), link.get("end_index")
            citation = {"url": link["url"], "title": title if isinstance(title, str) else ""}
            if extra.kind != "citation" and type(start) is int and type(end) is int:
                offset = self.start if extra.kind == "annotation" else 0
                citation.update(start_index=offset + start, end_index=offset + end)
            else:
                self.unplaced.append(citation)
            kept.append(citation)
        self.found += kept
        return kept

    def take(self, said: int) -> list[dict[str, Any]]:
        """The citations since the last call."""
        self.end_run(said)
        found, self.found = self.found, []
        return found

    def end_run(self, said: int) -> None:
        for citation in self.unplaced:
            citation.update(start_index=self.start, end_index=said)
        self.unplaced.clear()
        self.start = said


def citations_in(choice: Any) -> list[dict[str, Any]]:
    """The web citations of a whole `Choice`."""
    citations, said = Citations(), 0
    for part in choice.parts():
        if isinstance(part, ExtraDelta):
            citations.see(part, said)
        elif isinstance(part, TextDelta):
            said += len(part.text)
    return citations.take(said)


def runs_of(choice: Any) -> list[Any]:
    """A `Choice`'s parts with no extras but signatures, and with the runs joined that only other extras kept apart."""
    parts = (part for part in choice.parts() if not isinstance(part, ExtraDelta) or is_signature(part))
    return list(with_runs_joined(parts))
