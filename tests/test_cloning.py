"""The chunks that `install` makes from what earlier streams have shown, against those of the stock SDKs.

SSE_FAST_CLONING_SEEDS sets how many generated streams each SDK reads.
"""

import copy
import gc
import os
import pickle
import random
import tracemalloc
import typing
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest
from support import streams
from support.frames import frame, typed
from support.sdks import CALLS, counting_builds, glance, installed, make_client, observe

openai = pytest.importorskip("openai")
anthropic = pytest.importorskip("anthropic")

SEEDS = int(os.environ.get("SSE_FAST_CLONING_SEEDS", "25"))
RUN = 12  # So many equal frames give a pattern.
EACH = pytest.mark.parametrize("dialect", ["openai", "responses", "anthropic"])
SCALARS = {
    str: [*streams.WORDS, "", "1", "2.0", "true", "text", "stop", "2026-01-01T00:00:00Z"],
    int: [0, 1, 2, -7, 10**14, 2**53 + 1, 10**30],
    float: [0.0, -0.0, 1.0, 0.5, -1e-7, 1e22, 3],
    bool: [True, False],
}
ODD = [*streams.VALUES, *streams.ODD_WORDS, 1.0, "1", [0.5, 1], [None], {"k": ["\ud800"]}, {"\udc00": 1}, float("inf")]


class Reader:
    """Reads bodies through one SDK, and counts the chunks that it builds itself while it is sped up."""

    def __init__(self, server, dialect, built):
        self.name, self.create = CALLS[dialect]
        self.reply, self.built = server.reply(b""), built
        self.client = make_client(self.name, self.reply.url)

    def check(self, *parts, create=None):
        """Compares with the stock SDK, and gives the count."""
        self.reply.parts, create = b"".join(parts), create or self.create
        self.stock = observe(create(self.client))
        self.built.clear()
        with installed(self.name):
            assert observe(create(self.client)) == self.stock
            count = len(self.built)
            assert glance(create(self.client)) == self.stock
        return count


@contextmanager
def reading(server, dialect="openai"):
    """The counting builder is a new function, so nothing is known of it yet."""
    with counting_builds(CALLS[dialect][0]) as built:
        reader = Reader(server, dialect, built)
        with reader.client:
            yield reader


def chat(content="w", **members):
    head = {"id": "c", "object": "chat.completion.chunk", "created": 1, "model": "m", **members}
    return frame({**head, "choices": [{"index": 0, "delta": {"content": content}}]})


def created(**members):
    return typed("response.created", sequence_number=0, response={"id": "r", **members})


def example(rng, annotation, depth=0):
    """A value that an SDK's annotation allows."""
    origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
    if origin is typing.Annotated or hasattr(annotation, "__value__"):
        return example(rng, getattr(annotation, "__value__", None) or arguments[0], depth)
    if origin is typing.Literal:
        return rng.choice(arguments)
    if origin is list or origin is dict:
        values = [example(rng, arguments[-1], depth + 1) for _ in range(rng.randrange(3) if depth < 7 else 0)]
        return values if origin is list else {f"k{rng.randrange(9)}": value for value in values}
    if arguments:
        return example(rng, rng.choice(arguments), depth)
    if fields := getattr(annotation, "model_fields", None):
        chosen = [(name, field) for name, field in fields.items() if field.is_required() or rng.random() < 0.3]
        return {field.alias or name: example(rng, field.annotation, depth + 1) for name, field in chosen}
    if annotation is type(None):
        return None
    return copy.deepcopy(rng.choice(SCALARS.get(annotation, streams.VALUES)))


def variant(rng, value):
    """A copy with a few other values, most of them of the same type."""
    value = copy.deepcopy(value)
    for _ in range(rng.randrange(4)):
        if places := list(streams.places(value)):
            container, key = rng.choice(places)
            if rng.random() < 0.2:
                container[key] = copy.deepcopy(rng.choice(ODD))
            elif key != "type" and type(container[key]) in SCALARS:
                container[key] = rng.choice(SCALARS[type(container[key])])
    return value


def chunk_type(dialect):
    from openai.types import chat, responses

    kinds = {"openai": chat.ChatCompletionChunk, "responses": responses.ResponseStreamEvent}
    return kinds.get(dialect, anthropic.types.RawMessageStreamEvent)


def check_variants(reader, rng, originals):
    """Reads two streams of runs of variants, and gives how many chunks they had and how many the SDK built."""
    chunks = built = 0
    for _ in range(2):
        frames = []
        for value in originals:
            frames += [copy.deepcopy(value) for _ in range(rng.choice([0, RUN]))]
            frames += [variant(rng, value) for _ in range(rng.randint(1, 7))]
        if rng.random() < 0.3:
            streams.change(rng, frames)
        built += reader.check(streams.encode(rng, frames))
        chunks += len(reader.stock[0])
    return chunks, built


@EACH
def test_variants_of_what_the_sdk_declares(server, dialect):
    with reading(server, dialect) as reader:
        counts = [
            check_variants(reader, rng, [example(rng, chunk_type(dialect)) for _ in range(2)])
            for rng in map(random.Random, range(SEEDS))
        ]
    chunks, built = map(sum, zip(*counts, strict=True))
    assert built < 0.5 * chunks


@EACH
@pytest.mark.filterwarnings("ignore:Pydantic serializer warnings")
def test_the_sdk_builds_nothing_of_a_stream_like_earlier_ones(server, dialect):
    rng = random.Random(1)
    body = streams.encode(rng, streams.values(rng, dialect)).replace(b"\\ud", b"\\u0")
    with reading(server, dialect) as reader:
        counts = [reader.check(body) for _ in range(4)]
        assert counts[0] > 0 == counts[-1]
        stock = list(reader.create(reader.client))
        with installed(reader.name):
            ours = list(reader.create(reader.client))
    assert ours == stock == pickle.loads(pickle.dumps(ours))
    assert [chunk.to_json() for chunk in ours] == [chunk.to_json() for chunk in stock]


@pytest.mark.parametrize(
    "frames",
    [
        [chat(created=value) for value in (1, 2.0, 2.5, "3", "x", True, None, 10**30)],
        [chat(value) for value in ("a", "", "\ud800", None, 1, ["a"], [{"\ud800": 1}], [{"a": 1}])],
        [chat(service_tier=value) for value in ("auto", "flex", "other", "")],
        [chat(error=value) for value in (None, "", {}, "boom")],
        [chat(extra=value) for value in (None, 0, -0.0, "\udc00", [], {"a": ["\ud800"]}, {"a": [1]})],
        [chat(**{name: ["id"]}) for name in ("extra", "_extra", "_fields_set")],
        [chat(a=1, b=2).replace(b'"b"', name) for name in (b'"b"', b'"a"', b'"\\u0061"', b'"created"')],
        [created(temperature=value) for value in (1, 1.0, 2**53 + 1, 2**53 + 2, "1", True)],
        [created(metadata=value) for value in ({}, {"a": "1"}, {"a": 1}, {"a": "1", "b": 1}, {"\ud800": "1"})],
        [created(metadata={"a": 1, "b": "x"}).replace(b'"b"', name) for name in (b'"b"', b'"a"')],
        [
            created(text={"format": {"type": "json_schema", "name": "n", key: {"a": 1}}})
            for key in ("schema", "schema_")
        ],
        [
            typed("response.output_item.done", item={"type": kind, "text": {"format": {"type": form, "strict": value}}})
            for kind, form in [("other", "json_schema"), *[("configuration_update", f) for f in ("x", "json_schema")]]
            for value in (True, 1)
        ],
    ],
)
def test_no_frame_teaches_anything_false_of_another(server, frames):
    for first in frames:
        with reading(server, "responses" if first.startswith(b"event:") else "openai") as reader:
            reader.check(first)
            reader.check(*[first * RUN + other for other in frames])
            reader.check(*reversed(frames))


def test_the_sdks_loop_decides_anew_for_each_name_and_request(server):
    def wrapping(client):
        kind, options = chunk_type("openai"), {"synthesize_event_and_data": True}
        return client.post("/", cast_to=kind, options=options, stream=True, stream_cls=openai.Stream[kind])

    with reading(server) as reader:
        reader.check(chat() * 4)
        assert reader.check(chat() * RUN, (b"event: thread.x\n" + chat()) * 2) == 2
        if "synthesize_event_and_data" in openai._models.FinalRequestOptions.model_fields:
            assert reader.check(chat() * 4, create=wrapping) == 4
    with reading(server, "anthropic") as reader:
        values = [{"type": "content_block_stop", "index": 0}, {"type": "other", "index": 0}, {"index": 0}]
        for name in (None, "ping", "completion", "message_stop", "error"):
            reader.check(*[frame(value, name) * RUN for value in values])
            reader.check(*[frame(value, each) * RUN for value in values for each in ("content_block_stop", name)])


def test_a_shape_has_none_of_a_users_own_names(server):
    def request(word):
        tool = {"type": "function", "name": word, "strict": True, "parameters": {word: {"enum": [word] * len(word)}}}
        return created(model=word, metadata={word: word}, tools=[tool], undeclared={word: word})

    with reading(server, "responses") as reader:
        assert (reader.check(request("secret")), reader.check(request("other"))) == (1, 0)


def test_no_value_outlives_its_stream(server):
    def body(size):
        text = "s" * size
        return chat(text, id=text, service_tier=text, extra={"k": text}) * RUN

    with reading(server) as reader, installed("openai"):
        reader.reply.parts = chat()
        list(reader.create(reader.client))
        reader.reply.parts = body(7000) + body(200_000)
        tracemalloc.start()
        try:
            assert len(list(reader.create(reader.client))) == 2 * RUN and len(reader.built) == 2
            reader.built.clear()
            gc.collect()
            places = [tracemalloc.Filter(True, f"*/{folder}/*") for folder in ("compat", "openai")]
            kept = tracemalloc.take_snapshot().filter_traces(places).traces
        finally:
            tracemalloc.stop()
    assert kept and max(trace.size for trace in kept) < 7000


def test_short_strings_are_not_cached_either(server):
    with reading(server) as reader, installed("openai"):
        reader.reply.parts = chat("a secret", extra={"k": "a secret"})
        chunks = [chunk for _ in range(3) for chunk in reader.create(reader.client)]
    assert len({id(text) for chunk in chunks for text in (chunk.choices[0].delta.content, chunk.extra["k"])}) == 6


def test_a_flood_of_shapes_pushes_out_the_old_ones(server):
    with reading(server) as reader:
        assert (reader.check(chat()), reader.check(chat())) == (1, 0)
        for stream in range(14):
            reader.check(*[chat(**{f"{stream}.{n}.{k}": k for k in range(300)}) for n in range(4)])
        assert (reader.check(chat()), reader.check(chat())) == (1, 0)


def test_threads_share_plans_and_no_values(server):
    def body(number):
        return b"".join(chat(f"{number}.{n}", **{f"x{n // 4}": [number]}) for n in range(24))

    def read(url):
        with make_client("openai", url) as client:
            return [observe(CALLS["openai"][1](client)) for _ in range(3)]

    urls = [server.reply(body(number)).url for number in range(6)]
    stock = [read(url) for url in urls]
    with counting_builds("openai") as built, installed("openai"), ThreadPoolExecutor(6) as pool:
        assert list(pool.map(read, urls)) == stock
    assert len(built) < 6 * 24
