"""The dialects that can be written."""

import copy
from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

from sse_fast._chat.dialects.anthropic.body import to_body as to_anthropic_body
from sse_fast._chat.dialects.anthropic.writing import AnthropicWriter
from sse_fast._chat.dialects.openai.body import to_body as to_openai_body
from sse_fast._chat.dialects.openai.writing import OpenAIWriter
from sse_fast._chat.dialects.responses.body import to_body as to_responses_body
from sse_fast._chat.dialects.responses.writing import ResponsesWriter
from sse_fast._chat.events import ExtraDelta
from sse_fast._chat.response import ChatResponse, Choice
from sse_fast._chat.writing.writer import Writer


class Target(NamedTuple):
    writer: type[Writer]
    to_body: Callable[[ChatResponse], dict[str, Any]]


TARGETS = {
    "openai": Target(OpenAIWriter, to_openai_body),
    "anthropic": Target(AnthropicWriter, to_anthropic_body),
    "responses": Target(ResponsesWriter, to_responses_body),
}


def target_of(dialect: str) -> Target:
    if dialect not in TARGETS:
        raise ValueError(f"the dialect to write must be one of {', '.join(TARGETS)}, not {dialect!r}")
    return TARGETS[dialect]


def body_of(response: ChatResponse, dialect: str) -> dict[str, Any]:
    untagged = replace(response, choices=[_without_tags(choice) for choice in response.choices])
    return copy.deepcopy(target_of(dialect).to_body(untagged))


def _without_tags(choice: Choice) -> Choice:
    """Reasoning that `think_tags` has taken out of the text stays out, although a turn would put it back."""
    # A blank stands in for each tag, because `order` counts the extras.
    extras = [ExtraDelta("blank", None) if extra.kind == "think_tag" else extra for extra in choice.extras]
    return replace(choice, extras=extras)
