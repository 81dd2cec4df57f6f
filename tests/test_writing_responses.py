"""Responses written as Responses: each fragment as it comes, under the provider's own ids."""

import random

import pytest
from support.frames import typed
from support.sdks import make_client
from support.turns import LINK, call_item, finished, message_item, reasoning_item, response, said
from support.writing import check_order, frames, pieces, read_back, written

from sse_fast import ChatDecoder, ChatEncoder, collect, iter_chat

CITED = {"type": "url_citation", **LINK, "start_index": 0, "end_index": 1}
SCORE = {"token": "t", "logprob": -0.5, "bytes": [1], "top_logprobs": []}
SEARCH = {"type": "web_search_call", "id": "ws_1", "status": "completed", "action": {"type": "search", "query": "q"}}
ITEMS = [
    reasoning_item("sealed", "First thought", "Second thought"),
    SEARCH,
    {**message_item(said("Looking it up", logprobs=[SCORE])), "phase": "commentary"},
    {
        "type": "reasoning",
        "id": "rs_2",
        "summary": [],
        "content": [{"type": "reasoning_text", "text": "Plain thought"}],
    },
    {**call_item("t", '{"city":"Oslo"}'), "namespace": "n"},
    {"type": "custom_tool_call", "id": "ctc_1", "call_id": "c", "name": "run", "input": "print(1)"},
    message_item(said("It is sunny", annotations=[CITED]), said(" and warm"), id="msg_2"),
]
STREAMS = {
    "output_text": "output_text",
    "summary_text": "reasoning_summary_text",
    "reasoning_text": "reasoning_text",
    "function_call": "function_call_arguments",
    "custom_tool_call": "custom_tool_call_input",
}


def events_of(rng, index, item):
    """All the events of one item, without those that only repeat its parts."""
    place = {"output_index": index, "item_id": item["id"]}
    blanks = {"content": [], "summary": [], "arguments": "", "input": ""}
    opening = {name: blanks.get(name, value) for name, value in item.items()}
    events = [typed("response.output_item.added", output_index=index, item=opening)]
    for number, part in enumerate(item.get("content") or item.get("summary") or [item] * ("call_id" in item)):
        where = {**place, "summary_index" if part["type"] == "summary_text" else "content_index": number}
        scores = part.get("logprobs", [])
        for piece in pieces(rng, part.get("text") or part.get("arguments") or part["input"]):
            events.append(typed(f"response.{STREAMS[part['type']]}.delta", **where, delta=piece, logprobs=scores))
            scores = []
        for annotation in part.get("annotations", ()):
            events.append(typed("response.output_text.annotation.added", **where, annotation=annotation))
    return [*events, finished(index, item)]


def stream_of(items, seed=0):
    rng = random.Random(seed)
    return [event for index, item in enumerate(items) for event in events_of(rng, index, item)]


def deltas_in(body):
    places = ("type", "item_id", "output_index", "summary_index", "delta")
    return [[frame.get(name) for name in places] for frame in frames(body) if frame.get("delta")]


def check_same_turn(body):
    source, copy = collect(iter_chat(body)), written(iter_chat(body), "responses")
    for answer in (collect(iter_chat(copy)), read_back(list(iter_chat(body)), "responses")):
        assert answer.to_messages() == source.to_messages()
        assert (answer.text, answer.reasoning, answer.tool_calls) == (source.text, source.reasoning, source.tool_calls)
    check_order(copy, "responses")
    return copy


def test_each_delta_is_written_before_the_next_frame_is_read():
    decoder = ChatDecoder()
    encoder = ChatEncoder("responses", source=decoder)
    for frame in stream_of(ITEMS):
        part = b"".join(map(encoder.encode, decoder.feed(frame)))
        assert deltas_in(part) == deltas_in(frame)
        assert (b"annotation.added" in part) == (b"annotation.added" in frame)


def test_any_order_of_items_keeps_its_deltas_and_its_turn():
    for seed in range(200):
        rng = random.Random(seed)
        items = rng.sample(ITEMS, rng.randint(1, len(ITEMS)))
        body = response(*stream_of(items, seed), output=rng.choice([items, []]))
        assert deltas_in(check_same_turn(body)) == deltas_in(body), seed


def test_a_decoder_that_is_far_ahead_gives_the_same_events():
    body, decoder = response(*stream_of(ITEMS)), ChatDecoder()
    ahead = written(list(decoder.feed(body)), "responses", source=decoder)
    assert frames(ahead)[2:-1] == frames(written(iter_chat(body), "responses"))[2:-1]


def test_items_that_overlap_keep_their_turn():
    for seed in range(300):
        rng = random.Random(seed)
        items = rng.sample([ITEMS[0], SEARCH, *ITEMS[3:]], rng.randint(2, 4))
        strands = [events_of(rng, index, item) for index, item in enumerate(items)]
        events = [strand.pop(0) for strand in strands]
        while strands := [strand for strand in strands if strand]:
            events.append(rng.choice(strands).pop(0))
        body = response(*events, output=items)
        source, copy = collect(iter_chat(body)), written(iter_chat(body), "responses")
        check_order(copy, "responses")
        answer = collect(iter_chat(copy))
        assert sorted(answer.to_messages(), key=repr) == sorted(source.to_messages(), key=repr), seed
        assert (answer.text, sorted(answer.reasoning)) == (source.text, sorted(source.reasoning)), seed


def test_text_does_not_wait_for_reasoning_that_finishes_last():
    *thinking, thought = events_of(random.Random(0), 0, ITEMS[0])
    body = response(*thinking, *events_of(random.Random(0), 1, ITEMS[2]), thought)
    assert deltas_in(check_same_turn(body)) == deltas_in(body)


def test_only_the_item_after_a_missing_index_waits():
    rng = random.Random(5)
    waiting, following = events_of(rng, 1, ITEMS[0]), events_of(rng, 2, ITEMS[2])
    copy = check_same_turn(response(*waiting, *following))
    expected = ["First thought", "Second thought", *(delta[-1] for delta in deltas_in(b"".join(following)))]
    assert [delta[-1] for delta in deltas_in(copy)] == expected and len(expected) > 3


def test_an_item_whose_id_changes_in_every_event_waits_for_its_last():
    events = [event.replace(b"msg_1", b"msg_%d" % n) for n, event in enumerate(stream_of([ITEMS[2]]), 10)]
    assert [delta[-1] for delta in deltas_in(check_same_turn(response(*events)))] == ["Looking it up"]


@pytest.mark.parametrize("final", ["Pay 1 now", "Pay 25"])
@pytest.mark.parametrize("where", ["item", "response"])
def test_text_that_was_written_is_extended_or_corrected(final, where):
    *events, last = stream_of([message_item(said("Pay 1"))])
    item = message_item(said(final))
    check_same_turn(response(*events, finished(0, item) if where == "item" else last, output=[item]))


def test_a_call_is_not_finished_before_the_end():
    events = stream_of([ITEMS[4], ITEMS[2]])
    cut = written(iter_chat(b"".join(events)), "responses")
    assert deltas_in(cut) == deltas_in(b"".join(events))
    assert b".done" not in cut and frames(cut)[-1]["type"] == "error"
    events = [event for event in events if b'"arguments":"{' not in event]
    copy = read_back(iter_chat(response(*events, finished(0, {**ITEMS[4], "status": "incomplete"}))), "responses")
    assert [call.incomplete for call in copy.tool_calls] == [True]


def test_a_long_id_is_not_repeated_with_every_token():
    long = "x" * 50_000
    added, *_, last = stream_of([message_item(said("p" * 100), id=long)])
    body = response(added, typed("response.output_text.delta", output_index=0, delta="p") * 100, last)
    assert len(check_same_turn(body)) < 10 * len(long)


@pytest.mark.parametrize("renamed", [False, True])
def test_the_sdk_reads_it(server, renamed):
    events = stream_of(ITEMS)
    if renamed:  # The SDK would refuse the source, whose ids change as the items are finished.
        events = [event.replace(b'"id":"', b'"id":"new_') if b"item.done" in event else event for event in events]
    reply = server.reply(written(iter_chat(response(*events)), "responses"))
    with (
        make_client("openai", reply.url, _strict_response_validation=True) as client,
        client.responses.stream(model="m", input="") as stream,
    ):
        snapshots = [event.snapshot for event in stream if event.type == "response.output_text.delta"]
        answer = stream.get_final_response()
    assert len(set(snapshots)) > 3 and snapshots[-1] == " and warm"
    assert [item.id.removeprefix("new_") for item in answer.output] == [item["id"] for item in ITEMS]
    assert answer.output[2].phase == "commentary"
