"""What the dialects' `to_messages` share."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any

from sse_fast._chat.events import ReasoningDelta, RefusalDelta, TextDelta
from sse_fast._chat.response import Choice, Delta, ToolCall


def with_runs_joined(parts: Iterable[Delta]) -> Iterator[Delta]:
    """The parts, with neighbouring pieces of text, of reasoning or of a refusal as one."""
    for kind, run in groupby(parts, type):
        if kind is TextDelta or kind is ReasoningDelta or kind is RefusalDelta:
            pieces: list[Any] = list(run)
            yield kind("".join([piece.text for piece in pieces]))
        else:
            yield from run


def goes_back(choice: Choice, call: ToolCall) -> bool:
    """A call that must not run is left out, unless a token limit has cut its arguments: parsing those raises."""
    return not call.incomplete or (choice.finish_reason == "length" and bool(call.arguments.strip()))


def answered_calls(results: Iterable[Any], name: str) -> set[str]:
    """The ids in these results of the server's own. Their calls go back beside them, although they must not run."""
    return {result[name] for result in results if type(result) is dict and type(result.get(name)) is str}
