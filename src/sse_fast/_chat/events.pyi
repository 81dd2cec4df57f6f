from collections.abc import Callable
from enum import StrEnum
from typing import Any, Self, final

from typing_extensions import disjoint_base

from sse_fast._chat.names import DialectName

class StopReason(StrEnum):
    """Why the model stopped, in the same words for every provider. Each member equals its name as a string."""

    stop = "stop"
    length = "length"
    tool_calls = "tool_calls"
    content_filter = "content_filter"

class Record: ...

@disjoint_base
class Fragment:
    __match_args__ = ("text", "choice")
    def __init__(self, text: str, choice: int = 0) -> None: ...
    @property
    def text(self) -> str:
        """The new text. A decoder never gives an empty one."""
    @property
    def choice(self) -> int:
        """Which of the alternative answers this belongs to: 0, unless you asked for several."""

@final
class TextDelta(Fragment):
    """A piece of the answer."""

    def __new__(cls, text: str, choice: int = 0) -> Self: ...

@final
class ReasoningDelta(Fragment):
    """A piece of the model's reasoning, or of its summary."""

    def __new__(cls, text: str, choice: int = 0) -> Self: ...

@final
class RefusalDelta(Fragment):
    """A piece of a refusal."""

    def __new__(cls, text: str, choice: int = 0) -> Self: ...

@final
class ToolCallDelta(Record):
    """A piece of a tool call. The pieces of one call have the same `index`."""

    __match_args__ = ("index", "id", "name", "arguments", "choice")
    def __init__(
        self, index: int, id: str | None = None, name: str | None = None, arguments: str = "", choice: int = 0
    ) -> None: ...
    @property
    def index(self) -> int:
        """Which call this is, counted from 0 within its choice."""
    @property
    def id(self) -> str | None:
        """The call's id. It comes once, and is None in the other pieces."""
    @property
    def name(self) -> str | None:
        """The tool's name. It comes once, and is None in the other pieces."""
    @property
    def arguments(self) -> str:
        """The next piece of the arguments' text."""
    @property
    def choice(self) -> int:
        """Which of the alternative answers this belongs to: 0, unless you asked for several."""

@final
class ExtraDelta(Record):
    """Anything else that the model produced, such as a citation or a signature."""

    __match_args__ = ("kind", "value", "choice")
    def __init__(self, kind: str, value: Any, choice: int = 0) -> None: ...
    @property
    def kind(self) -> str:
        """What sort of thing `value` is. docs/dialects.md lists the kinds."""
    @property
    def value(self) -> Any:
        """The content, as parsed JSON."""
    @property
    def choice(self) -> int:
        """Which of the alternative answers this belongs to: 0, unless you asked for several."""

@final
class Usage(Record):
    """Token counts. A count that the provider did not send is 0."""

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
    def prompt_tokens(self) -> int:
        """All the tokens that the model read, cached ones included."""
    @property
    def completion_tokens(self) -> int:
        """All the tokens that the model wrote, reasoning included."""
    @property
    def total_tokens(self) -> int:
        """The tokens read and written."""
    @property
    def cache_read_tokens(self) -> int:
        """The prompt tokens that came from the provider's cache."""
    @property
    def cache_creation_tokens(self) -> int:
        """The prompt tokens that were written to the provider's cache."""
    @property
    def reasoning_tokens(self) -> int:
        """The completion tokens that were spent on reasoning."""
    @property
    def cost_usd(self) -> float:
        """The cost in US dollars, if the provider reports one."""
    @property
    def raw(self) -> dict[str, Any] | None:
        """The provider's own usage object, or None if it sent none."""

@final
class Done(Record):
    """The last event of a healthy stream. A stream that fails has none."""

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
        dialect: DialectName | None = None,
        reasoning_field: str | None = None,
    ) -> None: ...
    @property
    def finish_reason(self) -> StopReason | str | None:
        """Why the first choice ended: a `StopReason`, a string if it is none of those, or None if none was sent."""
    @property
    def usage(self) -> Usage:
        """The token counts of the whole response."""
    @property
    def id(self) -> str | None:
        """The response's id, or None if none was sent."""
    @property
    def model(self) -> str | None:
        """The model's name, or None if none was sent."""
    @property
    def raw_finish_reason(self) -> str | None:
        """The finish reason in the provider's own words."""
    @property
    def finish_reasons(self) -> dict[int, StopReason | str | None]:
        """Every choice's finish reason, by its index."""
    @property
    def dialect(self) -> DialectName | None:
        """The provider's format."""
    @property
    def reasoning_field(self) -> str | None:
        """The JSON member that reasoning came in, so that it can be sent back in the same one."""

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
