import json

import pytest
from support.cases import CASES
from support.decoding import events_of, every_way, until_error

import sse_fast


def chat_summary(events):
    try:
        response, error = sse_fast.collect(events), None
    except sse_fast.StreamError as raised:
        response, error = raised.partial, raised
    choices, usage = response.choices, response.usage
    return {
        **{name: [getattr(choice, name) for choice in choices] for name in ("text", "reasoning", "refusal")},
        "calls": [[[t.id, t.name, json.loads(t.arguments or "{}")] for t in choice.tool_calls] for choice in choices],
        "finish": [choice.finish_reason for choice in choices],
        "usage": [usage.prompt_tokens, usage.completion_tokens, usage.cache_read_tokens],
        "error": error and type(error).__name__,
        "message": getattr(error, "message", None),
        "status": getattr(error, "status", None),
    }


def framing_summary(events):
    seen, error = until_error(events)
    return {"events": [[e.event, e.data, e.id] for e in seen], "error": error and type(error).__name__}


@pytest.mark.parametrize(("group", "name"), [(group, name) for group in CASES for name in CASES[group]])
def test_case(decoders, group, name):
    body, expected = CASES[group][name]
    expected = {"error": None, **expected}
    for chunks in every_way(body):
        if group == "framing":
            got = framing_summary(events_of(decoders.SSEDecoder(), chunks))
        else:
            got = chat_summary(events_of(decoders.ChatDecoder(), chunks))
        assert {key: got[key] for key in expected} == expected
