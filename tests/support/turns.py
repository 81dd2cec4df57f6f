"""Streams that have what a next turn needs, as each provider sends them."""

from .frames import DONE, block, delta, finish, frame, text, tool, typed

LINK = {"url": "https://example.org", "title": "Example"}
CITATION = {"type": "web_search_result_location", **LINK, "cited_text": "c", "encrypted_index": "e"}
SEARCH = {"type": "server_tool_use", "id": "s", "name": "web_search", "input": {}}
FOUND = {"type": "web_search_tool_result", "tool_use_id": "s", "content": []}
CALL = {"type": "tool_use", "id": "t", "name": "f", "input": {}, "caller": {"type": "direct"}}
THINKING = {"type": "thinking", "thinking": "", "signature": ""}
TEXT = {"type": "text", "text": ""}


def says(value):
    return {"type": "text_delta", "text": value}


def fills(value):
    return {"type": "input_json_delta", "partial_json": value}


def signs(value):
    return {"type": "signature_delta", "signature": value}


def message(*blocks, reason="end_turn", **ending):
    usage = {"input_tokens": 50000, "output_tokens": 1, "cache_read_input_tokens": 7}
    return (
        typed("message_start", message={"id": "msg_1", "model": "m", "usage": usage})
        + b"".join(blocks)
        + typed("message_delta", delta={"stop_reason": reason, **ending}, usage={"output_tokens": 9})
        + typed("message_stop")
    )


ANTHROPIC = message(
    block(0, THINKING, {"type": "thinking_delta", "thinking": "hm"}, signs("one")),
    block(1, THINKING, signs("two")),
    block(2, {"type": "redacted_thinking", "data": "sealed"}),
    block(3, SEARCH, fills('{"query":'), fills('"é"}')),
    block(4, FOUND),
    block(5, TEXT, says("It is ")),
    block(6, TEXT, {"type": "citations_delta", "citation": CITATION}, says("sunny")),
    block(7, TEXT, says(".")),
    block(8, CALL),
    block(9, {**CALL, "id": "u"}, fills('{"k":'), fills("1}")),
    reason="tool_use",
    container={"id": "c", "expires_at": "2030-01-01T00:00:00Z"},
)


def _detail(value, **members):
    return [{"type": "reasoning.text", "text": value, "index": 0, **members}]


def _scores(token):
    return frame({"choices": [{"delta": {}, "logprobs": {"content": [_score(token)]}}]})


def _score(token):
    return {"token": token, "logprob": -0.5, "bytes": [1], "top_logprobs": []}


OPENAI = (
    frame({"id": "chatcmpl-1", "model": "m", "choices": []})
    + delta(reasoning="h", reasoning_details=_detail("h"))
    + delta(reasoning="m", reasoning_details=_detail("m"))
    + delta(reasoning_details=_detail("", signature="one"))
    + text("It is sunny.")
    + _scores("It")
    + _scores("é\u2028")
    + delta(annotations=[{"type": "url_citation", "url_citation": {**LINK, "start_index": 6, "end_index": 11}}])
    + delta(tool_calls=[{"index": 0, "id": "t", "function": {"name": "f"}, "extra_content": {"google": {"s": "g"}}}])
    + tool(1, None, "f", '{"k":')
    + tool(1, None, None, "1}")
    + finish("tool_calls")
    + frame({"choices": [], "usage": {"prompt_tokens": 50007, "completion_tokens": 9, "cost": 0.5}})
    + DONE
)


def said(value, **members):
    return {"type": "output_text", "text": value, "annotations": [], **members}


def message_item(*parts, id="msg_1"):
    return {"type": "message", "id": id, "role": "assistant", "status": "completed", "content": list(parts)}


def reasoning_item(seal, *texts):
    summary = [{"type": "summary_text", "text": each} for each in texts]
    return {"type": "reasoning", "id": "rs_1", "summary": summary, "encrypted_content": seal}


def call_item(id, arguments):
    return {"type": "function_call", "id": f"fc_{id}", "call_id": id, "name": "f", "arguments": arguments}


def finished(index, item):
    return typed("response.output_item.done", output_index=index, item=item)


def response(*events, output=()):
    usage = {"input_tokens": 50007, "output_tokens": 9}
    opening = typed("response.created", response={"id": "resp_1", "model": "m"})
    return opening + b"".join(events) + typed("response.completed", response={"output": output, "usage": usage})


_ANNOTATION = {"type": "url_citation", **LINK, "start_index": 0, "end_index": 5}
_ITEMS = [
    reasoning_item("early", "h", "m"),
    {"type": "web_search_call", "id": "ws_1", "status": "completed", "action": {"type": "search", "query": "q"}},
    {**message_item(said("It is ", logprobs=[_score("It")])), "phase": "commentary"},
    message_item(said("sunny", annotations=[_ANNOTATION]), said("."), id="msg_2"),
    {**call_item("t", "{}"), "namespace": "n"},
    call_item("u", '{"k":1}'),
]
RESPONSES = response(*map(finished, range(6), _ITEMS), output=[reasoning_item("one", "h", "m"), *_ITEMS[1:]])

# All three say the same: the reasoning "hm", the text "It is sunny." with a citation on "sunny", and two calls.
TURNS = {"openai": OPENAI, "anthropic": ANTHROPIC, "responses": RESPONSES}
CALLS = [("f", {}), ("f", {"k": 1})]
