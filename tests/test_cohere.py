"""Cohere's Chat v2."""

import pytest
from support.decoding import read
from support.frames import typed

from sse_fast import MalformedStreamError, ProviderError, collect, replay

USAGE = {"billed_units": {"input_tokens": 1}, "tokens": {"input_tokens": 5, "output_tokens": 2}, "cached_tokens": 4}
CITATION = {"start": 0, "end": 1, "text": "p", "sources": [{"type": "document", "id": "d"}], "type": "TEXT_CONTENT"}


def event(kind, index=0, **message):
    return typed(kind, index=index, delta={"message": message})


def entry(id, arguments):
    return {"id": id, "type": "function", "function": {"name": "f", "arguments": arguments}}


def call(index, id, *pieces):
    deltas = (event("tool-call-delta", index, tool_calls={"function": {"arguments": each}}) for each in pieces)
    return event("tool-call-start", index, tool_calls=entry(id, "")) + b"".join(deltas) + typed("tool-call-end")


def end(reason="COMPLETE", **members):
    return typed("message-end", delta={"finish_reason": reason, "usage": USAGE, **members})


START = typed("message-start", id="c")
SAY = event("content-delta", content={"text": "p"})
EVERYTHING = (
    START
    + event("tool-plan-delta", tool_plan="plan")
    + event("content-start", content={"type": "thinking", "thinking": ""})
    + event("content-delta", content={"thinking": "r"})
    + typed("debug", prompt="x")
    + SAY * 2
    + call(0, "a", '{"k"', ":1}")
    + call(1, "b", "{}")
    + event("citation-start", citations=CITATION)
    + end("TOOL_CALL")
)
MESSAGE = {
    "role": "assistant",
    "content": [{"type": "thinking", "thinking": "r"}, {"type": "text", "text": "pp"}],
    "tool_plan": "plan",
    "tool_calls": [entry("a", '{"k":1}'), entry("b", "{}")],
    "citations": [CITATION],
}
BODY = {"id": "c", "finish_reason": "TOOL_CALL", "message": MESSAGE, "usage": USAGE}


def test_every_kind_of_event():
    response = read(EVERYTHING)
    assert (response.dialect, response.id, response.text, response.reasoning) == ("cohere", "c", "pp", "planr")
    usage = response.usage
    assert (usage.prompt_tokens, usage.completion_tokens, usage.cache_read_tokens, usage.raw) == (5, 2, 4, USAGE)
    assert response.to_messages() == [MESSAGE]
    assert collect(replay(BODY)) == response


def test_the_sdks_types():
    cohere = pytest.importorskip("cohere")
    response = read(EVERYTHING)
    message = cohere.AssistantChatMessageV2.model_validate(response.to_messages()[0])
    assert not message.model_extra
    assert collect(replay(cohere.V2ChatResponse.model_validate(BODY))) == response


@pytest.mark.parametrize("pieces", [[], ["null"]])
def test_a_call_without_parameters_goes_back_with_an_object(pieces):
    (message,) = read(START + call(0, "a", *pieces) + end("TOOL_CALL")).to_messages()
    assert message["tool_calls"] == [entry("a", "{}")]


def test_a_call_that_was_cut_must_not_run():
    response = read(START + call(0, "a") + call(1, "b") + end("MAX_TOKENS"))
    assert [each.incomplete for each in response.tool_calls] == [False, True]
    assert response.to_messages()[0]["tool_calls"] == [entry("a", "{}")]


@pytest.mark.parametrize("reason", ["ERROR", "TIMEOUT", "ERROR_TOXIC", "COMPLETE", None])
def test_failures(reason):
    with pytest.raises(ProviderError) as caught:
        read(START + SAY + end(reason, error="m"))
    assert (caught.value.message, caught.value.partial.text, caught.value.partial.usage.raw) == ("m", "p", USAGE)


@pytest.mark.parametrize("id", ["c", "d", None])
def test_a_retry_spliced_on(id):
    with pytest.raises(MalformedStreamError, match="second response"):
        read(START + SAY + typed("message-start", id=id) + SAY + end())
