"""A chunk that the caller has dropped may become a later one. Nothing that the caller did to it or kept of it shows."""

import gc
import sysconfig
import weakref

import pytest
from support.frames import frame
from support.sdks import CALLS, anatomy, installed, make_client

pytest.importorskip("openai")
COUNT = 12


def token(number):
    choice = {"index": 0, "delta": {"content": f"word {number}"}, "logprobs": {"content": []}, "note": [number]}
    return frame({"id": "c", "object": "chat.completion.chunk", "created": number, "choices": [choice], "pad": "x"})


@pytest.fixture
def open_stream(server):
    with make_client("openai", server.reply(b"".join(map(token, range(COUNT)))).url) as client:
        yield lambda: CALLS["openai"][1](client)


def move_to_end(members, name):
    members[name] = members.pop(name)


def change_class(model):
    object.__setattr__(model, "__class__", type("Other", (type(model),), {}))


class OtherDict(dict):
    pass


CHANGES = {
    "a field": lambda chunk: setattr(chunk, "id", "other"),
    "a field that was not set": lambda chunk: setattr(chunk.choices[0].delta, "role", "user"),
    "a field to its default": lambda chunk: setattr(chunk.choices[0].delta, "role", None),
    "a field to an equal value": lambda chunk: setattr(chunk.choices[0], "index", 0.0),
    "a field less": lambda chunk: delattr(chunk, "usage"),
    "an extra": lambda chunk: setattr(chunk, "pad", "other"),
    "an extra more": lambda chunk: setattr(chunk.choices[0].delta, "mine", 1),
    "an extra for another": lambda chunk: chunk.model_extra.update(mine=chunk.model_extra.pop("pad")),
    "inside an extra": lambda chunk: chunk.choices[0].note.append(1),
    "a name for another": lambda chunk: chunk.model_fields_set.symmetric_difference_update({"id", "usage"}),
    "the order": lambda chunk: move_to_end(vars(chunk), "id"),
    "a longer list": lambda chunk: chunk.choices[0].logprobs.content.append(1),
    "a shorter list": lambda chunk: chunk.choices.clear(),
    "a tuple for a list": lambda chunk: setattr(chunk, "choices", tuple(chunk.choices)),
    "a model for another": lambda chunk: setattr(chunk.choices[0], "delta", chunk.choices[0].logprobs),
    "itself inside": lambda chunk: chunk.choices.__setitem__(0, chunk),
    "the class": lambda chunk: change_class(chunk.choices[0].delta),
    "private state": lambda chunk: object.__setattr__(chunk, "__pydantic_private__", {"mine": 1}),
    "no extras at all": lambda chunk: object.__delattr__(chunk, "__pydantic_extra__"),
    "the type of the fields": lambda chunk: object.__setattr__(chunk, "__dict__", OtherDict(vars(chunk), mine=1)),
}
PARTS = {
    "the chunk": lambda chunk: chunk,
    "its fields": vars,
    "its extras": lambda chunk: chunk.model_extra,
    "its names": lambda chunk: chunk.model_fields_set,
    "a list": lambda chunk: chunk.choices,
    "an empty list": lambda chunk: chunk.choices[0].logprobs.content,
    "a model": lambda chunk: chunk.choices[0].delta,
}


def read(stream, use):
    seen = []
    for chunk in stream:
        seen.append(anatomy(chunk, []))
        use(chunk)
    return seen


@pytest.mark.skipif(sysconfig.get_config_var("Py_GIL_DISABLED"), reason="nothing is reused without the GIL")
def test_dropped_chunks_are_used_again(open_stream):
    places, others = set(), []

    def crowd_out(chunk):
        places.add(id(chunk))
        others.extend(chunk.model_construct() for _ in range(50))  # They would take the place of one that was freed.

    with installed("openai"):
        list(open_stream())
        assert len(read(open_stream(), crowd_out)) == COUNT and len(places) <= 3


@pytest.mark.parametrize("change", CHANGES)
def test_a_change_never_shows_in_a_later_chunk(open_stream, change):
    stock = read(open_stream(), CHANGES[change])
    with installed("openai"):
        assert read(open_stream(), CHANGES[change]) == stock


@pytest.mark.parametrize("part", PARTS)
def test_what_is_kept_is_never_changed_or_given_again(open_stream, part):
    def kept():
        parts = [PARTS[part](chunk) for chunk in open_stream()]
        assert len(set(map(id, parts))) == COUNT
        return anatomy(parts, [])

    stock = kept()
    with installed("openai"):
        assert kept() == stock


@pytest.mark.parametrize("part", ["the chunk", "its names", "a model"])
def test_a_weak_reference_never_leads_to_a_later_chunk(open_stream, part):
    references = []
    with installed("openai"):
        for chunk in open_stream():
            assert all(reference() is not PARTS[part](chunk) for reference in references)
            references.append(weakref.ref(PARTS[part](chunk)))
    assert len(references) == COUNT


def test_a_chunk_that_refers_to_its_stream_is_collected(open_stream):
    with installed("openai"), open_stream() as stream:
        for _ in range(COUNT - 2):
            next(stream).origin = stream
    reference = weakref.ref(stream)
    del stream
    gc.collect()
    assert reference() is None
