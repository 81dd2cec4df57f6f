import pytest
from support.decoding import read
from support.frames import WRITE, typed

from sse_fast import ToolCall, collect, iter_chat

NOTE = {"type": "url_citation", "url": "u"}
THOUGHT = {
    "type": "reasoning",
    "id": "rs",
    "summary": [{"type": "summary_text", "text": "r"}],
    "encrypted_content": "e",
}
SEARCH = {"type": "web_search_call", "id": "ws", "status": "completed"}
PART = {"type": "output_text", "text": "pq", "annotations": [NOTE], "logprobs": []}
MESSAGE = {"type": "message", "id": "msg", "role": "assistant", "phase": "commentary", "content": [PART]}
CALL = {"type": "function_call", "id": "fc", "call_id": "c", "name": "f", "arguments": '{"k":1}'}
OUTPUT = [THOUGHT, SEARCH, MESSAGE, CALL]


def event(kind, index, **members):
    return typed(f"response.{kind}", output_index=index, **members)


def completed(output=None, **members):
    return typed("response.completed", response={"id": "r", "output": output, **members})


def stream(added, deltas, dones, items, final):
    steps = [
        ([("reasoning_summary_text.delta", {"delta": "r"})], [("reasoning_summary_text.done", {"text": "r"})]),
        ([], []),
        (
            [
                *(("output_text.delta", {"delta": x}) for x in "pq"),
                ("output_text.annotation.added", {"annotation": NOTE}),
            ],
            [("output_text.done", {"text": "pq"})],
        ),
        (
            [("function_call_arguments.delta", {"delta": x}) for x in ('{"k"', ":1}")],
            [("function_call_arguments.done", {"arguments": '{"k":1}'})],
        ),
    ]
    body = typed("response.created", response={"id": "r"})
    for index, (item, (its_deltas, its_dones)) in enumerate(zip(OUTPUT, steps, strict=True)):
        bare = {key: item[key] for key in ("type", "id", "call_id", "name") if key in item}
        body += event("output_item.added", index, item=bare) * added
        body += b"".join(event(kind, index, **members) for kind, members in its_deltas * deltas + its_dones * dones)
        body += event("output_item.done", index, item=item) * items
    return body + completed(OUTPUT if final else [])


@pytest.mark.parametrize("added", [0, 1])
@pytest.mark.parametrize("deltas", [0, 1])
@pytest.mark.parametrize("dones", [0, 1])
@pytest.mark.parametrize(("items", "final"), [(1, 1), (1, 0), (0, 1)])
def test_everything_is_given_once_whatever_the_server_leaves_out(added, deltas, dones, items, final):
    response = read(stream(added, deltas, dones, items, final))
    assert (response.text, response.reasoning, response.finish_reason) == ("pq", "r", "tool_calls")
    assert response.tool_calls == [ToolCall("c", "f", '{"k":1}')]
    assert [extra.value for extra in response.extras if extra.kind == "annotation"] == [NOTE]
    assert response.to_messages() == OUTPUT


def test_the_last_encrypted_reasoning_goes_back():
    body = event("output_item.done", 0, item={**THOUGHT, "encrypted_content": None}) + completed([THOUGHT])
    assert read(body).to_messages() == [THOUGHT]


def test_items_go_back_in_the_order_of_their_indexes():
    body = event("output_item.added", 0, item=THOUGHT) + event("output_item.done", 1, item=MESSAGE)
    assert read(body + event("output_item.done", 0, item=THOUGHT) + completed()).to_messages() == [THOUGHT, MESSAGE]


def test_a_message_with_two_parts():
    message = {**MESSAGE, "content": [PART, {"type": "refusal", "refusal": "no"}, PART]}
    response = read(completed([message]))
    assert (response.text, response.refusal, response.to_messages()) == ("pqpq", "no", [message])


def test_text_without_any_item():
    content = [{"type": "output_text", "text": "p", "annotations": []}]
    assert read(WRITE + completed()).to_messages() == [{"type": "message", "role": "assistant", "content": content}]


def test_only_what_the_client_runs_is_a_tool_call():
    output = [
        {"type": "custom_tool_call", "call_id": "a", "name": "sh", "input": "ls"},
        {"type": "local_shell_call", "call_id": "b", "action": {"command": ["ls"]}},
        {"type": "shell_call", "id": "s", "call_id": "c", "action": {}, "environment": {"type": "container_reference"}},
        {"type": "mcp_call", "id": "m", "name": "g", "arguments": "{}"},
    ]
    response = read(completed(output))
    assert response.tool_calls == [ToolCall("a", "sh", "ls"), ToolCall("b", "local_shell", '{"command":["ls"]}')]
    assert response.to_messages() == output


def test_incomplete_and_usage():
    usage = {"input_tokens": 9, "output_tokens": 4, "input_tokens_details": {"cached_tokens": 6}}
    ending = {"incomplete_details": {"reason": "max_output_tokens"}, "usage": usage}
    response = read(WRITE + typed("response.incomplete", response=ending))
    assert (response.finish_reason, response.usage.total_tokens, response.usage.cache_read_tokens) == ("length", 13, 6)


def test_media_is_kept():
    (extra,) = read(typed("response.audio.delta", delta="AAAA") + completed()).extras
    assert (extra.kind, extra.value["delta"]) == ("response.audio.delta", "AAAA")


@pytest.mark.parametrize("streamed", ["ab", "a", "b", ""])
def test_calls_that_share_an_id_are_told_apart_by_their_call_ids(streamed):
    calls = {id: {**CALL, "call_id": id, "arguments": f'{{"k":"{id}"}}'} for id in "ab"}
    body = b"".join(event("output_item.done", "ab".index(id), item=calls[id]) for id in streamed)
    answer = collect(iter_chat(body + completed(list(calls.values()))))
    assert sorted((call.id, call.json()) for call in answer.tool_calls) == [("a", {"k": "a"}), ("b", {"k": "b"})]
    assert answer.to_messages() == list(calls.values())


def test_a_call_whose_call_id_changes_is_found_by_its_id():
    body = event("output_item.done", 3, item=CALL) + completed([{**CALL, "call_id": "other"}])
    assert [call.id for call in collect(iter_chat(body)).tool_calls] == ["c"]
