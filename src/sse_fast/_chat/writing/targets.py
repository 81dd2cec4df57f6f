"""The dialects that can be written."""

from collections.abc import Callable
from typing import Any, NamedTuple

from sse_fast._chat.dialects.anthropic.body import to_body as to_anthropic_body
from sse_fast._chat.dialects.anthropic.writing import AnthropicWriter
from sse_fast._chat.dialects.openai.body import to_body as to_openai_body
from sse_fast._chat.dialects.openai.writing import OpenAIWriter
from sse_fast._chat.dialects.responses.body import to_body as to_responses_body
from sse_fast._chat.dialects.responses.writing import ResponsesWriter
from sse_fast._chat.writing.writer import Writer


class Target(NamedTuple):
    writer: type[Writer]
    to_body: Callable[[Any], dict[str, Any]]


TARGETS = {
    "openai": Target(OpenAIWriter, to_openai_body),
    "anthropic": Target(AnthropicWriter, to_anthropic_body),
    "responses": Target(ResponsesWriter, to_responses_body),
}


def target_of(dialect: str) -> Target:
    if dialect not in TARGETS:
        raise ValueError(f"the dialect to write must be one of {', '.join(TARGETS)}, not {dialect!r}")
    return TARGETS[dialect]
