"""Ollama's `/api/chat` and `/api/generate`."""

import json

import pytest
from support.decoding import read

from sse_fast import MalformedStreamError, ProviderError, collect, replay

COUNTS = {"prompt_eval_count": 5, "prompt_eval_cached_count": 4, "eval_count": 2, "eval_duration": 9}
END = {"model": "m", "created_at": "t", "done": True, "done_reason": "stop", **COUNTS}
CALLS = [
    {"id": "a", "function": {"name": "f", "arguments": {"k": 1}}},
    {"function": {"name": "g", "arguments": {}}},
]
MESSAGE = {"role": "assistant", "content": "pq", "thinking": "r", "tool_calls": CALLS}


def lines(*values):
    return b"".join(json.dumps(value).encode() + b"\n" for value in values)


def say(content="", **members):
    return {"model": "m", "message": {"role": "assistant", "content": content, **members}, "done": False}


CHAT = lines(say(thinking="r"), say("p"), say("q"), *(say(tool_calls=[call]) for call in CALLS), END)


def test_chat():
    response = read(CHAT)
    assert (response.dialect, response.model, response.finish_reason) == ("ollama", "m", "tool_calls")
    usage = response.usage
    assert (usage.prompt_tokens, usage.completion_tokens, usage.cache_read_tokens, usage.raw) == (5, 2, 4, COUNTS)
    assert response.to_messages() == [MESSAGE]


def test_generate():
    first = {"model": "m", "response": "p", "thinking": "r", "done": False, "logprobs": [{"token": "p"}]}
    response = read(lines(first, {**END, "done_reason": "length", "context": [1, 2]}))
    assert (response.text, response.reasoning, response.finish_reason) == ("p", "r", "length")
    assert [(extra.kind, extra.value) for extra in response.extras] == [
        ("logprobs", [{"token": "p"}]),
        ("context", [1, 2]),
    ]


def test_a_version_without_done_reason_is_whole_at_done():
    response = read(lines(say("p"), {"done": True}, say("q")))
    assert (response.text, response.finish_reason) == ("p", None)


@pytest.mark.parametrize("indent", [None, 2])
def test_an_unstreamed_body(indent):
    assert read(json.dumps({**END, "message": MESSAGE}, indent=indent).encode()) == read(CHAT)


def test_the_sdks_types():
    ollama = pytest.importorskip("ollama")
    (turn,) = read(CHAT).to_messages()
    message = ollama.Message.model_validate(turn)
    response = collect(replay(ollama.ChatResponse(message=message, **END)))
    assert (response.text, response.reasoning, response.usage.completion_tokens) == ("pq", "r", 2)
    assert [(call.name, call.json()) for call in response.tool_calls] == [("f", {"k": 1}), ("g", {})]
    assert collect(replay(ollama.GenerateResponse(response="p", **END))).text == "p"


@pytest.mark.parametrize("last", [{"error": "m"}, {**END, "error": "m"}, {**END, "done_reason": "error"}])
def test_failures(last):
    with pytest.raises(ProviderError) as caught:
        read(lines(say("p"), last))
    assert caught.value.partial.text == "p"


def test_another_models_answer_spliced_on():
    with pytest.raises(MalformedStreamError, match="second response"):
        read(lines(say("p"), {**say("p"), "model": "n"}, END))
