"""Events and responses as dicts of their fields, for whatever writes JSON."""

from typing import Any

from sse_fast._chat.events import Done, ExtraDelta, ReasoningDelta, RefusalDelta, TextDelta, ToolCallDelta, Usage
from sse_fast._chat.response import ChatResponse, Choice, ToolCall

CHAT_TYPES = (
    TextDelta,
    ReasoningDelta,
    RefusalDelta,
    ToolCallDelta,
    ExtraDelta,
    Done,
    Usage,
    ToolCall,
    Choice,
    ChatResponse,
)


def fields_of(record: Any) -> dict[str, Any]:
    """The keyword arguments that would build `record` again."""
    return {name: getattr(record, name) for name in record.__match_args__}
