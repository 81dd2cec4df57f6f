"""A normal stop is `tool_calls` only if a call is left that has not been withdrawn."""

import pytest
from support.frames import DONE, block, candidate, delta, finish, tool
from support.turns import CALL, call_item, fills, finished, message, response

from sse_fast import collect, iter_chat

FALLBACK = {"type": "fallback", "from": {"model": "m"}, "to": {"model": "other"}}
UNFINISHED = {"name": "f", "partialArgs": [{"jsonPath": "$.k", "stringValue": "v"}], "willContinue": True}


def ended_as(*statuses):
    return response(*(finished(n, {**call_item(f"c{n}", "{}"), "status": each}) for n, each in enumerate(statuses)))


CASES = {
    "a fallback": (message(block(0, CALL), block(1, FALLBACK)), "stop", [True]),
    "a withdrawn block": (message(block(0, CALL, fills('{"k'), incomplete=True)), "stop", [True]),
    "a call after a fallback": (
        message(block(0, CALL), block(1, FALLBACK), block(2, {**CALL, "id": "u"})),
        "tool_calls",
        [True, False],
    ),
    "a refusal": (tool(0, "a", "f", "{}") + delta(refusal="No") + finish("stop") + DONE, "stop", [True]),
    "failed and cancelled items": (ended_as("failed", "cancelled"), "stop", [True, True]),
    "a failed item beside a whole one": (ended_as("failed", "completed"), "tool_calls", [True, False]),
    "a cut item": (ended_as("incomplete"), "tool_calls", [True]),
    "cut arguments": (candidate({"functionCall": UNFINISHED}, finishReason="STOP"), "tool_calls", [True]),
}


@pytest.mark.parametrize("name", CASES)
def test_the_reason_of_a_normal_stop(name):
    body, reason, incomplete = CASES[name]
    answer = collect(iter_chat(body))
    assert (answer.finish_reason, [call.incomplete for call in answer.tool_calls]) == (reason, incomplete)
