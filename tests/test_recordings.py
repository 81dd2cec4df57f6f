"""Recorded streams, from the folder that SSE_FAST_CORPUS names: chat/, anthropic/, responses/ and others in it."""

import json
import os
from pathlib import Path

import pytest
from support.decoding import check_agreement, cut
from support.originals import check_drop_ins
from support.sdks import CALLS, check_same_chunks, make_client

import sse_fast

FOLDER = os.environ.get("SSE_FAST_CORPUS")
DIALECTS = {"chat": "openai", "anthropic": "anthropic", "responses": "responses"}


def each(*groups):
    paths = sorted(path for group in groups for path in Path(FOLDER).glob(f"{group}/*.sse")) if FOLDER else []
    return pytest.mark.parametrize("path", paths, ids=lambda path: getattr(path, "stem", None))


def whole(path):
    try:
        return sse_fast.collect(sse_fast.iter_chat(path.read_bytes()))
    except (sse_fast.ProviderError, sse_fast.TruncatedStreamError):
        pytest.skip("it records a failure")


def pruned(value):
    if isinstance(value, dict):
        return {key: pruned(member) for key, member in value.items() if member not in (None, [])}
    if isinstance(value, float):
        return round(value, 6)  # OpenAI rounds logprobs in the finished response.
    return [pruned(member) for member in value] if isinstance(value, list) else value


@each("*")
def test_decoders_and_drop_ins_agree(path):
    body = path.read_bytes()
    check_agreement(body, range(0, len(body), 1400))
    check_drop_ins(cut(body, range(1400, len(body), 1400)))


@each(*DIALECTS)
def test_install_gives_the_stock_chunks(server, path):
    dialect = DIALECTS[path.parent.name]
    with make_client(CALLS[dialect][0], server.reply(path.read_bytes()).url) as client:
        check_same_chunks(dialect, client)


@each("anthropic")
def test_messages_are_the_anthropic_sdks(server, path):
    response = whole(path)
    if response.finish_reason == "length" and response.tool_calls:
        with pytest.raises(json.JSONDecodeError):  # The SDK completes cut-off arguments.
            response.to_messages()
        return
    client = make_client("anthropic", server.reply(path.read_bytes()).url)
    with client, client.beta.messages.stream(model="m", messages=[], max_tokens=1) as stream:
        blocks = [block.to_dict(mode="json", warnings=False) for block in stream.get_final_message().content]
    expected = [block for block in pruned(blocks) if block != {"type": "text", "text": ""}]
    assert [block for message in pruned(response.to_messages()) for block in message["content"]] == expected


@each("responses")
def test_messages_are_the_openai_sdks_final_output(server, path):
    messages = whole(path).to_messages()
    with make_client("openai", server.reply(path.read_bytes()).url) as client:
        last = next(e for e in CALLS["responses"][1](client) if e.type in ("response.completed", "response.incomplete"))
    expected = [item.to_dict(mode="json", warnings=False) for item in last.response.output]
    for item in (*messages, *expected):
        if "_tmp_" in item["id"] or "changing_ids" in path.name:  # OpenRouter and Copilot make these up anew.
            del item["id"]
    assert pruned(messages) == pruned(expected)


@pytest.mark.filterwarnings("ignore:Pydantic serializer warnings")
@each("chat")
def test_messages_are_the_openai_sdks_final_message(server, path):
    (ours,) = whole(path).to_messages()
    client = make_client("openai", server.reply(path.read_bytes()).url)
    with client, client.chat.completions.stream(model="m", messages=[]) as stream:
        try:
            stream.until_done()
            theirs = stream.current_completion_snapshot.choices[0].message
        except Exception as error:
            pytest.skip(f"the SDK's accumulator raises {type(error).__name__}")
    if isinstance(ours["content"], list):  # The SDK's accumulator drops Mistral's thinking parts.
        ours["content"] = ours["content"][-1]["text"]
    assert (ours["content"] or "", ours.get("refusal") or "") == (theirs.content or "", theirs.refusal or "")
    for call, other in zip(ours.get("tool_calls", []), theirs.tool_calls or [], strict=True):
        assert call["function"]["arguments"] == (other.function.arguments or "{}")
        # The SDK joins an id or a name that a provider repeats.
        assert not other.id.replace(call["id"], "") and not other.function.name.replace(call["function"]["name"], "")
