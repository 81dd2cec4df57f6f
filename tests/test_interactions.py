"""Gemini's Interactions API."""

import pytest
from support.decoding import read
from support.frames import frame

from sse_fast import MalformedStreamError, ProviderError, TruncatedStreamError, collect, replay

USAGE = {"total_input_tokens": 5, "total_tool_use_tokens": 10, "total_output_tokens": 2, "total_thought_tokens": 7}
CITATION = {"type": "url_citation", "url": "u", "start_index": 0, "end_index": 1}
IMAGE = {"type": "image", "mime_type": "image/png", "data": "AAAA"}
CALL = {"type": "function_call", "id": "a", "name": "f", "arguments": {}}


def event(kind, **members):
    return frame({"event_type": kind, **members}, kind)


def step(index, start, *deltas, unit="step"):
    middle = b"".join(event(f"{unit}.delta", index=index, delta=delta) for delta in deltas)
    return event(f"{unit}.start", index=index, **{unit: start}) + middle + event(f"{unit}.stop", index=index)


def text(value):
    return {"type": "text", "text": value}


def summary(value):
    return {"type": "thought_summary", "content": text(value)}


def end(status="completed", **members):
    return event("interaction.completed", interaction={"id": "i", "status": status, "usage": USAGE, **members})


START = event("interaction.created", interaction={"id": "i", "model": "m", "status": "in_progress"})
SAY = step(0, {"type": "model_output"}, text("p"))
SIGN = {"type": "thought_signature", "signature": "c2ln"}
SEARCH = {"type": "google_search_call", "arguments": {"queries": ["q"]}, "signature": "c2ln"}
EVERYTHING = (
    START
    + step(0, {"type": "thought"}, summary("r"), summary("s"), SIGN)
    + step(1, {"type": "thought"}, SIGN)
    + step(2, {"type": "google_search_call", "id": "s", "signature": ""}, SEARCH)
    + step(
        3, {"type": "code_execution_result", "call_id": "s"}, *[{"type": "code_execution_result", "result": "1"}] * 2
    )
    + step(4, {"type": "model_output", "content": [text("o")]}, text("p"))
    + step(5, {"type": "model_output"}, text("q"), {"type": "text_annotation_delta", "annotations": [CITATION]}, IMAGE)
    + step(6, {**CALL, "signature": ""}, *({"type": "arguments_delta", "arguments": each} for each in ('{"k"', ":1}")))
    + end("requires_action")
)
STEPS = [
    {"type": "thought", "summary": [text("rs")], "signature": "c2ln"},
    {"type": "thought", "signature": "c2ln"},
    {**SEARCH, "id": "s"},
    {"type": "code_execution_result", "call_id": "s", "result": "11"},
    {"type": "model_output", "content": [text("op"), {**text("q"), "annotations": [CITATION]}, IMAGE]},
    {**CALL, "arguments": {"k": 1}},
]
BODY = {"id": "i", "model": "m", "status": "requires_action", "steps": STEPS, "usage": USAGE}


def test_every_kind_of_step():
    response = read(EVERYTHING)
    assert (response.dialect, response.id, response.model) == ("interactions", "i", "m")
    assert (response.text, response.reasoning, response.finish_reason) == ("opq", "rs", "tool_calls")
    assert (response.usage.prompt_tokens, response.usage.completion_tokens) == (15, 9)
    assert response.to_messages() == STEPS
    assert collect(replay(BODY)) == response


def test_the_sdks_types():
    types = pytest.importorskip("google.genai.interactions")
    response = read(EVERYTHING)
    request = types.CreateModelInteraction.model_validate({"model": "m", "input": response.to_messages()})
    assert request.model_dump(mode="json", by_alias=True, exclude_none=True)["input"] == STEPS
    assert collect(replay(types.Interaction.model_validate(BODY))) == response


def test_the_first_version():
    whole = [{**CALL, "id": id, "arguments": {"k": 1}} for id in "ab"]
    response = read(
        event("interaction.start", interaction={"id": "i"})
        + step(0, {"type": "thought"}, summary("r"), SIGN, unit="content")
        + step(1, {"type": "text"}, {**text("p"), "annotations": [CITATION]}, unit="content")
        + step(2, {"type": "function_call"}, *whole, unit="content")
        + event("interaction.complete", interaction={"id": "i", "status": "requires_action"})
    )
    thought, said = {**STEPS[0], "summary": [text("r")]}, {**text("p"), "annotations": [CITATION]}
    assert response.to_messages() == [thought, {"type": "model_output", "content": [said]}, *whole]
    body = {"object": "interaction", "id": "i", "status": "requires_action", "outputs": [thought, said, *whole]}
    assert collect(replay(body)) == response


def test_a_stored_interaction_gives_only_its_answer():
    asked = {"type": "user_input", "content": [text("?")]}
    steps = [asked, {"type": "model_output", "content": [text("old")]}, asked, *STEPS]
    assert collect(replay({**BODY, "steps": steps})).to_messages() == STEPS


def test_steps_in_the_last_event_count_once():
    steps = [{"type": "model_output", "content": [text("p")]}]
    assert read(START + end(steps=steps)).text == read(START + SAY + end(steps=steps)).text == "p"


def test_a_call_that_an_agent_has_run_must_not_run_again():
    result = {"type": "function_result", "call_id": "a", "result": "1"}
    response = read(START + step(0, CALL) + step(1, result) + end())
    assert (response.finish_reason, response.tool_calls[0].incomplete) == ("stop", True)
    assert response.to_messages() == [CALL, result]


@pytest.mark.parametrize("status", ["incomplete", "budget_exceeded", "requires_continuation"])
def test_an_answer_that_was_cut_short(status):
    response = read(START + step(0, CALL) + end(status, continuation_token="t"))
    assert (response.finish_reason, response.tool_calls[0].incomplete, response.to_messages()) == ("length", True, [])
    assert (response.extras[0].kind, response.extras[0].value) == ("continuation_token", "t")


@pytest.mark.parametrize(
    ("last", "message"),
    [
        (end("failed", errors=[{"message": "m"}]), "^m"),
        (end("cancelled"), "cancelled"),
        (event("interaction.cancelled"), "cancelled"),
        (event("interaction.status_update", status="failed"), "failed"),
        (event("error", error={"message": "m"}), "^m"),
        (event("error"), "reported an error"),
        (step(1, {"type": "model_output", "error": {"code": 13, "message": "m"}}) + end(), "^m"),
    ],
)
def test_failures(last, message):
    with pytest.raises(ProviderError, match=message) as caught:
        read(START + SAY + last)
    assert caught.value.partial.text == "p"


@pytest.mark.parametrize(
    "rest",
    [
        end("in_progress"),
        event("interaction.status_update", status="idle") + SAY,
        event("interaction.status_update", status="pondering"),
        event("interaction.created", interaction={"status": "completed"}),
    ],
)
def test_one_that_is_still_running_is_not_whole(rest):
    with pytest.raises(TruncatedStreamError):
        read(START + rest)


def test_usage_so_far_outlives_a_cut():
    with pytest.raises(TruncatedStreamError) as caught:
        read(START + event("step.delta", delta=text("p"), metadata={"total_usage": USAGE}))
    assert caught.value.partial.usage.raw == USAGE


@pytest.mark.parametrize("id", ["i", "j", ""])
def test_a_retry_spliced_on(id):
    with pytest.raises(MalformedStreamError, match="second response"):
        read(START + SAY + event("interaction.created", interaction={"id": id}) + SAY + end())
