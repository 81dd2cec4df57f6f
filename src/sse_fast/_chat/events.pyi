from collections.abc import Callable
from enum import StrEnum
from typing import Any, final

class StopReason(StrEnum):
    stop = "stop"
    length = "length"
    tool_calls = "tool_calls"
    content_filter = "content_filter"

class Fragment:
    __match_args__ = ("text", "choice")
    def __init__(self, text: str, choice: int = 0) -> None: ...
    @property
    def text(self) -> str: ...
    @property
    def choice(self) -> int: ...

@final
class TextDelta(Fragment): ...

@final
class ReasoningDelta(Fragment): ...

@final
class RefusalDelta(Fragment): ...

@final
class ToolCallDelta:
    __match_args__ = ("index", "id", "name", "arguments", "choice")
    def __init__(
        self, index: int, id: str | None = None, name: str | None = None, arguments: str = "", choice: int = 0
    ) -> None: ...
    @property
    def index(self) -> int: ...
    @property
    def id(self) -> str | None: ...
    @property
    def name(self) -> str | None: ...
    @property
    def arguments(self) -> str: ...
    @property
    def choice(self) -> int: ...

@final
class ExtraDelta:
    __match_args__ = ("kind", "value", "choice")
    def __init__(self, kind: str, value: Any, choice: int = 0) -> None: ...
    @property
    def kind(self) -> str: ...
    @property
    def value(self) -> Any: ...
    @property
    def choice(self) -> int: ...

@final
class Usage:
    __match_args__ = (
        "prompt_tokens",
        "completion_tokens",
        "total_tokens",
        "cache_read_tokens",
        "cache_creation_tokens",
        "reasoning_tokens",
        "cost_usd",
        "raw",
    )
    def __init__(
        self,
        prompt_tokens: int = 0,
        completion_tokens: int = 0,
        total_tokens: int = 0,
        cache_read_tokens: int = 0,
        cache_creation_tokens: int = 0,
        reasoning_tokens: int = 0,
        cost_usd: float = 0.0,
        raw: dict[str, Any] | None = None,
    ) -> None: ...
    @property
    def prompt_tokens(self) -> int: ...
    @property
    def completion_tokens(self) -> int: ...
    @property
    def total_tokens(self) -> int: ...
    @property
    def cache_read_tokens(self) -> int: ...
    @property
    def cache_creation_tokens(self) -> int: ...
    @property
    def reasoning_tokens(self) -> int: ...
    @property
    def cost_usd(self) -> float: ...
    @property
    def raw(self) -> dict[str, Any] | None: ...

@final
class Done:
    __match_args__ = (
        "finish_reason",
        "usage",
        "id",
        "model",
        "raw_finish_reason",
        "finish_reasons",
        "dialect",
        "reasoning_field",
    )
    def __init__(
        self,
        finish_reason: StopReason | str | None = None,
        usage: Usage | None = None,
        id: str | None = None,
        model: str | None = None,
        raw_finish_reason: str | None = None,
        finish_reasons: dict[int, StopReason | str | None] | None = None,
        dialect: str | None = None,
        reasoning_field: str | None = None,
    ) -> None: ...
    @property
    def finish_reason(self) -> StopReason | str | None: ...
    @property
    def usage(self) -> Usage: ...
    @property
    def id(self) -> str | None: ...
    @property
    def model(self) -> str | None: ...
    @property
    def raw_finish_reason(self) -> str | None: ...
    @property
    def finish_reasons(self) -> dict[int, StopReason | str | None]: ...
    @property
    def dialect(self) -> str | None: ...
    @property
    def reasoning_field(self) -> str | None: ...

def fragment_event(kind: type[Fragment], text: str, choice: int) -> Fragment: ...
def call_event(index: int, id: str | None, name: str | None, arguments: str, choice: int) -> ToolCallDelta: ...
def extra_event(kind: str, deferred: object, choice: int, reshape: Callable[[Any], Any] | None) -> ExtraDelta: ...
def usage_from(dialect: type, reports: tuple[object, ...]) -> Usage: ...
def done_event(
    reason: StopReason | str | None,
    usage: Usage,
    id: str | None,
    model: str | None,
    raw: str | None,
    reasons: dict[int, StopReason | str | None] | None,
    dialect: str,
    field: str | None,
) -> Done: ...
