"""The dialects' names, and a turn that goes back through an SDK."""

from typing import assert_type

from anthropic.types import MessageParam
from openai.types.chat import ChatCompletionMessageParam
from openai.types.responses import ResponseInputParam

from sse_fast import (
    ChatDecoder,
    ChatEncoder,
    ChatResponse,
    DialectName,
    Done,
    WritableDialect,
    aencode_chat,
    aiter_chat,
    encode_chat,
    iter_chat,
    reference,
)
from sse_fast.runnable import ChatModel


def turns(
    response: ChatResponse,
    chat: list[ChatCompletionMessageParam],
    responses: ResponseInputParam,
    anthropic: list[MessageParam],
) -> None:
    chat += response.to_messages()
    responses += response.to_messages()
    anthropic += response.to_messages()


def names(response: ChatResponse, read: DialectName, written: WritableDialect) -> None:
    assert_type(ChatDecoder(read).dialect, DialectName | None)
    iter_chat(b"", dialect=response.dialect)
    ChatDecoder(Done().dialect)
    ChatDecoder(written)
    ChatEncoder(written)
    encode_chat([], "anthropic")
    response.to_body("responses")


def mistakes(response: ChatResponse) -> None:
    iter_chat(b"", dialect="antropic")  # type: ignore[arg-type]
    aiter_chat(b"", dialect="antropic")  # type: ignore[arg-type]
    ChatDecoder("antropic")  # type: ignore[arg-type]
    reference.ChatDecoder("antropic")  # type: ignore[arg-type]
    ChatModel(repr, dialect="antropic")  # type: ignore[arg-type]
    ChatResponse(dialect="antropic")  # type: ignore[arg-type]
    Done(dialect="antropic")  # type: ignore[arg-type]
    ChatEncoder("antropic")  # type: ignore[arg-type]
    ChatEncoder("gemini")  # type: ignore[arg-type]
    encode_chat([], "antropic")  # type: ignore[arg-type]
    aencode_chat([], "antropic")  # type: ignore[arg-type]
    response.to_body("antropic")  # type: ignore[arg-type]
