"""Responses messages that overlap, or that the server never finishes, each keep their own content."""

import random

import pytest
from support.decoding import read
from support.frames import typed
from support.turns import finished, message_item, said
from support.writing import check_order, pieces

from sse_fast import ChatResponse, ProviderError, collect, encode_chat, iter_chat

NOTE = {"type": "url_citation", "url": "u", "title": "t", "start_index": 0, "end_index": 1}


def message(rng, number):
    contents = [
        [said(f"text {number}")],
        [said(f"cited {number}", annotations=[{**NOTE, "url": f"u{number}"}])],
        [said(f"first {number}"), said(f", second {number}")],
        [{"type": "refusal", "refusal": f"no {number}"}],
    ]
    return message_item(*rng.choice(contents), id=f"msg_{number}")


def events_of(rng, index, item):
    """Any but the deltas may be left out."""
    place = {"output_index": index, "item_id": item["id"]}
    events = [typed("response.output_item.added", output_index=index, item={**item, "content": []})] * rng.randrange(2)
    for number, part in enumerate(item["content"]):
        member, where = "text" if "text" in part else "refusal", {**place, "content_index": number}
        events += [typed(f"response.{part['type']}.delta", **where, delta=each) for each in pieces(rng, part[member])]
        for annotation in part.get("annotations", ()):
            events.append(typed("response.output_text.annotation.added", **where, annotation=annotation))
        events += [typed(f"response.{part['type']}.done", **where, **{member: part[member]})] * rng.randrange(2)
    return events + [finished(index, item)] * rng.randrange(2)


def interleaved(rng, queues):
    events, at = [], 0
    while queues := [queue for queue in queues if queue]:
        at = rng.randrange(len(queues)) if rng.random() < 0.3 else min(at, len(queues) - 1)
        events.append(queues[at].pop(0))
    return events


def contents(items):
    def of(item, member):
        return [part[member] for part in item["content"] if part.get(member)]

    return [("".join(of(item, "text")), "".join(of(item, "refusal")), of(item, "annotations")) for item in items]


@pytest.mark.parametrize("has_output", [True, False])
def test_each_message_keeps_its_own_content(has_output):
    for seed in range(150):
        rng = random.Random(seed)
        items = [message(rng, number) for number in range(rng.randint(2, 3))]
        events = interleaved(rng, [events_of(rng, index, item) for index, item in enumerate(items)])
        body = b"".join([*events, typed("response.completed", response={"id": "r", "output": items * has_output})])
        response = read(body)
        saved = ChatResponse.from_dict(response.to_dict())
        copies = [b"".join(encode_chat(use(iter_chat(body)), "responses")) for use in (iter, list)]
        written = [collect(iter_chat(copy)) for copy in copies]
        for copy in copies:
            check_order(copy, "responses")
        for turn in (*(each.to_messages() for each in (response, saved, *written)), response.to_body()["output"]):
            assert sorted(contents(turn)) == sorted(contents(items)), seed
        if has_output:
            assert response.to_messages() == items, seed


def delta(index, text):
    return typed("response.output_text.delta", output_index=index, delta=text)


def test_a_correction_of_overlapping_text_is_collected_but_cannot_be_written():
    items = [message_item(said("one"), id="a"), message_item(said("TWO"), id="b")]
    events = [delta(0, "o"), delta(1, "t"), delta(0, "ne"), delta(1, "wo")]
    body = b"".join([*events, typed("response.completed", response={"output": items})])
    assert read(body).to_messages() == items
    with pytest.raises(ProviderError, match="UnwritableError"):
        collect(iter_chat(encode_chat(iter_chat(body), "responses")))
