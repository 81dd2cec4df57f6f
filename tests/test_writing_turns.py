"""What a stream keeps when it is written in its own dialect, and what carries over to another."""

import random

import pytest
from support import streams, turns
from support.frames import END, block, candidate, delta, text, tool, typed
from support.turns import CALL, LINK, TEXT, TURNS, fills, finished, message, message_item, response, said, says
from support.writing import TARGETS, calls_of, check_order, frames, read_back, written

from sse_fast import ChatDecoder, ChatEncoder, ProviderError, collect, iter_chat, replay

ORIGINS = pytest.mark.parametrize("origin", TURNS)
FALLBACK = {"type": "fallback", "from": {"model": "m"}, "to": {"model": "other"}}
CUSTOM = {"type": "custom_tool_call", "id": "ctc_1", "call_id": "c", "name": "run", "input": "print(1)"}
SHELL = {"type": "local_shell_call", "id": "ls_1", "call_id": "s", "action": {"type": "exec", "command": ["ls"]}}
SAY = typed("response.output_text.delta", output_index=0, delta="Pay 1")
OWN = {
    **TURNS,
    "a custom call": delta(tool_calls=[{"index": 0, "id": "c", "custom": {"name": "run", "input": "x"}}]) + END,
    "calls with one id": tool(0, "a", "f", "{}") + tool(1, "b", "g") + tool(2, None, "h") + tool(3, "c", "i") + END,
    "a summary beside the reasoning": delta(reasoning="long", reasoning_details=[{"summary": "short"}]) + END,
    "reasoning under another name": delta(reasoning_text="hm") + END,
    "reasoning only in details": delta(reasoning_details=[{"type": "reasoning.text", "text": "hm"}]) + END,
    "a thinking part": delta(content=[{"type": "thinking", "thinking": [{"text": "hm"}]}]) + text("p") + END,
    "a signed summary": delta(content=[{"type": "reasoning", "summary": [{"text": "hm", "signature": "s"}]}])
    + text("p")
    + END,
    "an empty thinking part": delta(content=[{"type": "thinking", "thinking": []}]) + tool(0, "a", "f", "{}") + END,
    "empty reasoning": delta(reasoning_content="") + tool(0, "a", "f", "{}") + END,
    "thinking blocks": delta(thinking_blocks=[{"type": "thinking", "thinking": "t", "signature": "s"}]) + END,
    "a member named like a marker": tool(0, "a", "f", "{}") + delta(incomplete={"tool_call": 0}) + END,
    "withdrawn text": message(block(0, TEXT, says("p")), block(1, TEXT, says("q"), incomplete=True)),
    "an empty withdrawn block": message(
        block(0, turns.THINKING, turns.signs("s")), block(1, turns.THINKING, incomplete=True), reason="max_tokens"
    ),
    "a withdrawn server block": message(block(0, turns.SEARCH, fills('{"q'), incomplete=True), reason="max_tokens"),
    "a fallback after a withdrawn call": message(
        block(0, CALL, fills('{"k'), incomplete=True), block(0, FALLBACK), block(1, TEXT, says("p"))
    ),
    "a fallback after a call": message(block(0, CALL), block(1, FALLBACK), block(2, TEXT, says("p"))),
    "compaction": message(block(0, {"type": "compaction"}, {"type": "compaction_delta", "content": "c"})),
    "a paused turn": message(block(0, turns.SEARCH, fills("{}")), reason="pause_turn"),
    "a stop sequence": message(block(0, TEXT, says("p")), reason="stop_sequence", stop_sequence="END"),
    "custom and built-in calls": response(finished(0, CUSTOM), finished(1, SHELL)),
    "reasoning that finishes last": response(
        finished(1, message_item(said("p"))), finished(0, turns.reasoning_item("s"))
    ),
    "reasoning under a new id": response(
        finished(0, turns.reasoning_item("early")), output=[{**turns.reasoning_item("late"), "id": "rs_2"}]
    ),
    "corrected text": response(SAY, finished(0, message_item(said("Pay 25")))),
    "text corrected at the end": response(finished(0, message_item(said("Pay 1"))), output=[message_item(said("No"))]),
    "text that ends at the end": response(finished(0, message_item(said("Pay"))), output=[message_item(said("Pay 2"))]),
}


@pytest.mark.parametrize("name", OWN)
def test_its_own_dialect_keeps_the_turn(name):
    source = collect(iter_chat(OWN[name]))
    copies = [
        read_back(iter_chat(OWN[name]), source.dialect),
        read_back(list(iter_chat(OWN[name])), source.dialect),
        read_back(replay(source), source.dialect, source=source),
        collect(replay(source.to_body())),
    ]
    for copy in copies:
        assert copy.to_messages() == source.to_messages()
        assert copy.text == source.text
        reason = "finish_reason" if source.dialect == "openai" else "raw_finish_reason"
        assert getattr(copy, reason) == getattr(source, reason)
        assert (copy.usage.total_tokens, copy.usage.cost_usd) == (source.usage.total_tokens, source.usage.cost_usd)


@pytest.mark.parametrize("kind", ["container", "stop_sequence", "logprobs", "annotations"])
def test_its_own_dialect_keeps_what_is_no_part_of_the_turn(kind):
    def values(answer):
        return [extra.value for extra in answer.extras if extra.kind == kind]

    source = next(answer for answer in map(collect, map(iter_chat, OWN.values())) if values(answer))
    assert values(read_back(replay(source), source.dialect, source=source)) == values(source)


def test_unparsed_logprobs_are_written_as_parsed_ones_are():
    parsed = list(iter_chat(turns.OPENAI))
    assert len([event.value for event in parsed if getattr(event, "kind", None) == "logprobs"]) == 2
    first, second = (frames(written(events, "openai")) for events in (parsed, list(iter_chat(turns.OPENAI))))
    assert [frame["choices"] for frame in first] == [frame["choices"] for frame in second]


def test_generated_responses_streams_keep_their_content():
    for seed in range(100):
        rng = random.Random(seed)
        body = streams.encode(rng, streams.values(rng, "responses"))
        source = collect(iter_chat(body))
        copy = read_back(iter_chat(body), "responses")
        assert (copy.text, copy.reasoning, copy.tool_calls) == (source.text, source.reasoning, source.tool_calls), seed


@ORIGINS
@TARGETS
@pytest.mark.parametrize("is_told", [True, False])
def test_the_answer_carries_over(origin, target, is_told):
    decoder = ChatDecoder()
    encoder = ChatEncoder(target, source=decoder if is_told else None)
    body = b"".join(map(encoder.encode, decoder.feed(TURNS[origin])))
    if is_told or origin != target:
        check_order(body.replace(b'"early"', b'"one"'), target)
    for copy in (collect(iter_chat(body)), collect(replay(collect(iter_chat(TURNS[origin])).to_body(target)))):
        assert (copy.reasoning, copy.text, calls_of(copy)) == ("hm", "It is sunny.", turns.CALLS)
        assert (copy.finish_reason, copy.usage.prompt_tokens, copy.usage.completion_tokens) == ("tool_calls", 50007, 9)
    assert (collect(iter_chat(body)).id == decoder.id) is is_told


def test_extras_are_told_by_their_shape_where_the_source_is_unknown():
    source = collect(iter_chat(turns.ANTHROPIC))
    assert read_back((event for event in replay(source)), "anthropic").to_messages() == source.to_messages()
    source = collect(iter_chat(turns.RESPONSES))
    output = frames(written((event for event in iter_chat(turns.RESPONSES)), "responses"))[-1]["response"]["output"]
    assert [item["id"] for item in output[:4]] == [item["id"] for item in source.to_messages()[:4]]
    assert output[0]["encrypted_content"] == "one"


@ORIGINS
def test_web_citations_carry_over(origin):
    source = collect(iter_chat(TURNS[origin]))
    expected = [{"type": "url_citation", "url_citation": {**LINK, "start_index": 6, "end_index": 11}}]
    for answer in (read_back(iter_chat(TURNS[origin]), "openai"), source):
        assert answer.to_body("openai")["choices"][0]["message"]["annotations"] == expected
    for answer in (read_back(iter_chat(TURNS[origin]), "responses"), source):
        parts = [part for item in answer.to_body("responses")["output"] for part in item.get("content", ())]
        cited = [part["text"][one["start_index"] : one["end_index"]] for part in parts for one in part["annotations"]]
        assert cited == ["sunny"]


def test_signatures_reach_an_openai_client():
    def messages(body):
        streamed = read_back(iter_chat(body), "openai").to_messages()[0]
        return streamed, collect(iter_chat(body)).to_body("openai")["choices"][0]["message"]

    for turn in messages(turns.ANTHROPIC):
        assert [one.get("signature") or one["data"] for one in turn["reasoning_details"]] == ["one", "two", "sealed"]
    part = {"functionCall": {"name": "f"}, "thoughtSignature": "s"}
    for turn in messages(candidate(part, finishReason="STOP")):
        assert turn["tool_calls"][0]["extra_content"] == {"google": {"thought_signature": "s"}}


@pytest.mark.parametrize(("name", "field"), [("a thinking part", "content"), ("a signed summary", "content.summary")])
def test_reasoning_in_content_parts_is_written_as_text_and_says_once_where_it_belongs(name, field):
    deltas = [frame["choices"][0]["delta"] for frame in frames(written(iter_chat(OWN[name]), "openai"))]
    for members in (deltas, [collect(iter_chat(OWN[name])).to_body()["choices"][0]["message"]]):
        assert "".join(each.get("content", "") for each in members) == "p"
        assert "".join(each.get("reasoning_content", "") for each in members) == "hm"
        assert [each["reasoning_field"] for each in members if "reasoning_field" in each] == [field]


@pytest.mark.parametrize("other", ["role", "content.other", "reasoning", 1])
def test_only_two_places_for_reasoning_are_honoured(other):
    body = delta(reasoning_content="hm") + delta(reasoning_field=other) * 4
    answer = collect(iter_chat(body + END))
    assert answer.reasoning_field == "reasoning_content"
    assert [(extra.kind, extra.value) for extra in answer.extras] == [("reasoning_field", other)]
    assert collect(iter_chat(body + delta(reasoning_field="content") + END)).reasoning_field == "content"


def test_reasoning_stays_out_of_the_text_after_think_tags():
    body = text("<think>hm</think>p") + END
    streamed = read_back(iter_chat(body, think_tags=True), "openai")
    for answer in (streamed, collect(replay(collect(iter_chat(body, think_tags=True)).to_body()))):
        assert (answer.reasoning, answer.text, answer.extras) == ("hm", "p", [])


@pytest.mark.parametrize("target", ["openai", "responses"])
@pytest.mark.parametrize("name", ["withdrawn text", "a fallback after a withdrawn call", "a fallback after a call"])
def test_what_anthropic_withdraws_is_no_whole_answer_elsewhere(target, name):
    try:
        copy = read_back(iter_chat(OWN[name]), target)
    except ProviderError as error:
        assert error.code == "UnwritableError"
    else:
        assert copy.finish_reason == "incomplete"
        assert [call.incomplete for call in copy.tool_calls] == [True]
    assert collect(replay(collect(iter_chat(OWN[name])).to_body(target))).text == "p"


def test_responses_corrects_the_open_part_and_arguments():
    arguments = typed("response.function_call_arguments.delta", output_index=1, delta='{"k":1}')
    added = typed("response.output_item.added", output_index=1, item=turns.call_item("c", ""))
    body = response(SAY, finished(0, message_item(said("Pay 25"))), added, arguments, output=[])
    body = body.replace(arguments, arguments + finished(1, turns.call_item("c", '{"k":2}')))
    copy = read_back((event for event in iter_chat(body)), "responses")
    assert (copy.text, calls_of(copy)) == ("Pay 25", [("f", {"k": 2})])


def test_anthropic_gives_the_prompt_count_first():
    assert frames(written(iter_chat(turns.ANTHROPIC), "anthropic"))[0]["message"]["usage"]["input_tokens"] == 50000


def test_a_body_shares_nothing_with_the_response():
    source = collect(iter_chat(turns.ANTHROPIC))
    source.to_body()["container"].clear()
    assert source.to_body()["container"]["id"] == "c"


def test_a_dialect_that_cannot_be_written():
    with pytest.raises(ValueError, match="one of openai, anthropic, responses, not 'gemini'"):
        collect(iter_chat(candidate({"text": "p"}, finishReason="STOP"))).to_body()


def test_a_call_that_the_server_ran_is_none_for_the_client():
    body = response(finished(0, CUSTOM)).replace(b'"model":"m"', b'"model":"m","tools":[{"type":"x_search"}]')
    source = collect(iter_chat(body))
    copy = read_back(iter_chat(body), "responses")
    assert copy.to_messages() == source.to_messages() == [CUSTOM]
    assert copy.tool_calls == collect(replay(source.to_body())).tool_calls == []


def test_items_that_share_an_id_are_told_apart():
    items = [{**turns.call_item(id, "{}"), "id": "same"} for id in "ab"]
    body = written(iter_chat(response(*map(finished, range(2), items))), "responses")
    assert len({item["id"] for item in frames(body)[-1]["response"]["output"]}) == 2
    assert [call.id for call in collect(iter_chat(body)).tool_calls] == ["a", "b"]
