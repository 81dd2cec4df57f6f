"""`install` under the openai and anthropic SDKs."""

import asyncio
import base64
import gc
import json
import random
import struct
import sys
import threading
import zlib

import pytest
from support import streams
from support.frames import DONE, SAY, START, STOP, frame, typed
from support.sdks import CALLS, check_same_chunks, counting_builds, installed, make_client, observe

import sse_fast

openai = pytest.importorskip("openai")
anthropic = pytest.importorskip("anthropic")


def chunk(delta, finish=None, **members):
    head = {"id": "c", "object": "chat.completion.chunk", "created": 1, "model": "m", **members}
    return frame({**head, "choices": [{"index": 0, "delta": delta, "finish_reason": finish}]})


WORDS = [f"w{n} é\n" for n in range(50)]
SAID = chunk({"role": "assistant"}) + b"".join(chunk({"content": word}, p="z" * n) for n, word in enumerate(WORDS))
RUNS = {
    "openai": SAID,
    "responses": b"".join(
        typed("response.output_text.delta", delta=word, sequence_number=n) for n, word in enumerate(WORDS)
    ),
    "anthropic": START
    + SAY
    + b"".join(typed("content_block_delta", index=0, delta={"type": "text_delta", "text": word}) for word in WORDS),
}
EACH = pytest.mark.parametrize("dialect", CALLS)
CHAT = CALLS["openai"][1]


@EACH
def test_generated_streams_give_the_stock_chunks(server, dialect):
    reply = server.reply(b"")
    with make_client(CALLS[dialect][0], reply.url) as client:
        for rng in map(random.Random, range(250)):
            frames = streams.values(rng, dialect)
            for _ in range(rng.randrange(3)):
                streams.change(rng, frames)
            body = streams.encode(rng, frames, DONE * (dialect == "openai"))
            at = rng.randrange(len(body))
            reply.parts = (
                body[:at] + rng.choice([b'"', b"\xff", b"\n", b"0"]) + body[at + 1 :] if rng.random() < 0.2 else body
            )
            check_same_chunks(dialect, client)


@pytest.mark.parametrize(
    "values",
    [
        [{"created": value} for value in (1, 2, 3, 2.0, "4", None, True, 10**30, 5)],
        [{"object": value} for value in ("x", "x", "y", "chat.completion.chunk", "x")],
        [{"id": value} for value in ("a", "b", "\ud800", "\ud800", "c", 1)],
        [{"error": value} for value in ("", "", "", "boom")],
        [
            {"extra": value}
            for value in (None, None, 1, "a", [1], [1, 2], [1, "a"], [], {"a": [1]}, {"a": [2, 3]}, -0.0, 0.0)
        ],
    ],
    ids=lambda values: next(iter(values[0])),
)
def test_values_that_change_how_a_chunk_is_built(server, values):
    body = b"".join(chunk({"content": "w"}, **members) for members in [values[0], *values])
    with make_client("openai", server.reply(body).url) as client:
        assert check_same_chunks("openai", client)[0]


@EACH
@pytest.mark.parametrize("kind", ["", "Async"])
def test_repeated_frames_are_not_built_again(server, dialect, kind):
    name, create = CALLS[dialect]
    url = server.reply(RUNS[dialect]).url
    stock = observe(create(make_client(name, url, kind)))
    earlier = make_client(name, url, kind).with_options(timeout=60)
    with counting_builds(name) as built, installed(name):
        assert observe(create(earlier)) == stock
    assert len(stock[0]) >= 50 and len(built) <= 4


def test_changing_a_chunk_does_not_change_later_ones(server):
    with installed("openai"), make_client("openai", server.reply(SAID).url) as client:
        for number, item in enumerate(CHAT(client)):
            assert (item.id, item.choices[0].delta.content) == ("c", WORDS[number - 1] if number else None)
            assert "usage" not in item.model_fields_set and "mine" not in item.model_extra
            item.id = item.usage = item.mine = item.choices.pop()


def test_azure_and_openais_helper_gain(server):
    url = server.reply(SAID + chunk({}, "stop") + DONE).url
    with counting_builds("openai") as built, installed():
        with openai.AzureOpenAI(api_key="unused", api_version="1", base_url=url) as azure:
            assert len(list(CHAT(azure))) == 52
        with make_client("openai", url) as client, client.chat.completions.stream(model="m", messages=[]) as helper:
            assert helper.get_final_completion().choices[0].message.content == "".join(WORDS)
        assert len(built) <= 8


def test_langchain_gains(server):
    url = server.reply(SAID + DONE).url
    model = pytest.importorskip("langchain_openai").ChatOpenAI(api_key="unused", base_url=url)
    with counting_builds("openai") as built, installed():
        assert "".join(part.content for part in model.stream("hi")) == "".join(WORDS)
    assert len(built) <= 4


def test_anthropics_helper_gains(server):
    start = typed("message_start", message={"id": "m", "content": [], "usage": {"input_tokens": 1, "output_tokens": 1}})
    client = make_client("anthropic", server.reply(RUNS["anthropic"].replace(START, start) + STOP).url)
    with (
        counting_builds("anthropic") as built,
        installed(),
        client.messages.stream(model="m", messages=[], max_tokens=1) as helper,
    ):
        assert helper.get_final_text() == "p" + "".join(WORDS)
    assert len(built) <= 6


@EACH
@pytest.mark.parametrize("kind", ["", "Async"])
@pytest.mark.parametrize("failure", ["event", "connection"])
def test_errors_are_the_sdks_own(server, dialect, kind, failure):
    name, create = CALLS[dialect]
    error = typed("error", error={"type": "overloaded_error", "message": "m"})
    url = server.reply(RUNS[dialect] + error * (failure == "event"), ending="cut").url
    stock = observe(create(make_client(name, url, kind)))
    with installed(name):
        assert observe(create(make_client(name, url, kind))) == stock
    assert len(stock[0]) >= 50 and stock[1] is not None


@EACH
def test_leaving_early_closes_the_connection(server, dialect):
    name, create = CALLS[dialect]
    reply = server.reply(RUNS[dialect], ending="hang")
    with installed(name), make_client(name, reply.url) as client:
        with create(client) as stream:
            assert len(list(zip(range(20), stream, strict=False))) == 20
        assert reply.client_left()
        reply.left = threading.Event()
        stream = create(client)
        for _ in range(20):
            next(stream)
        del stream
        gc.collect()
        assert reply.client_left()


@EACH
async def test_cancelling_closes_the_connection(server, dialect):
    name, create = CALLS[dialect]
    reply = server.reply(RUNS[dialect], ending="hang")
    with installed(name):
        async with make_client(name, reply.url, "Async") as client:
            stream = await create(client)
            with pytest.raises(TimeoutError):
                async with asyncio.timeout(0.2):
                    async for _ in stream:
                        pass
            assert await reply.aclient_left()


async def test_a_failing_close_does_not_hide_the_providers_error():
    http = getattr(openai._streaming, "httpx2", None) or openai._streaming.httpx

    class Body(http.AsyncByteStream):
        async def __aiter__(self):
            yield SAID + frame({"error": {"message": "m"}})

        async def aclose(self):
            raise http.CloseError("failed")

    async def failure():
        transport = http.MockTransport(lambda _: http.Response(200, stream=Body()))
        client = make_client("openai", "http://127.0.0.1", "Async", http_client=http.AsyncClient(transport=transport))
        with pytest.raises((openai.APIError, http.CloseError)) as caught:
            async for _ in await CHAT(client):
                pass
        return caught.type

    stock = await failure()
    with installed():
        assert await failure() is stock


def test_strict_validation_and_overrides_are_left_alone(server):
    url, seen = server.reply(SAID + chunk({"content": 5})).url, []

    class Mine(openai.OpenAI):
        def _process_response_data(self, **arguments):
            seen.append(arguments)
            return super()._process_response_data(**arguments)

    class Framing(openai.OpenAI):
        def _make_sse_decoder(self):
            return type("Silent", (openai._streaming.SSEDecoder,), {"decode": lambda self, line: None})()

    with installed():
        chunks, failure = observe(CHAT(make_client("openai", url, _strict_response_validation=True)))
        assert (len(chunks), failure[0]) == (51, openai.APIResponseValidationError)
        assert len(list(CHAT(Mine(api_key="unused", base_url=url)))) == len(seen) == 52
        assert list(CHAT(Framing(api_key="unused", base_url=url))) == []


def test_bedrock_keeps_its_own_framing(server, monkeypatch):
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    pytest.importorskip("boto3")

    def message(event):
        payload = json.dumps({"bytes": base64.b64encode(event.data.encode()).decode()}).encode()
        pairs = [(b":event-type", b"chunk"), (b":content-type", b"application/json"), (b":message-type", b"event")]
        headers = b"".join(
            bytes([len(name)]) + name + struct.pack(">BH", 7, len(value)) + value for name, value in pairs
        )
        prelude = struct.pack(">II", len(headers) + len(payload) + 16, len(headers))
        framed = prelude + struct.pack(">I", zlib.crc32(prelude)) + headers + payload
        return framed + struct.pack(">I", zlib.crc32(framed))

    body = b"".join(map(message, sse_fast.iter_sse(RUNS["anthropic"])))
    url = server.reply(body, content_type="application/vnd.amazon.eventstream").url
    with anthropic.AnthropicBedrock(
        aws_region="us-east-1", aws_access_key="unused", aws_secret_key="unused", base_url=url
    ) as client:
        chunks, failure = check_same_chunks("anthropic", client)
    assert (len(chunks), failure) == (53, None)


def test_install_twice_and_uninstall():
    classes = (openai.Stream, openai.AsyncStream, anthropic.Stream, anthropic.AsyncStream)
    before = [dict(vars(kind)) for kind in classes]
    with installed():
        assert sse_fast.install("openai") == ["openai"]
        assert sse_fast.install()[:2] == ["openai", "anthropic"]
        assert [dict(vars(kind)) for kind in classes] != before
    sse_fast.uninstall()
    assert [dict(vars(kind)) for kind in classes] == before


@pytest.mark.parametrize(
    "break_seam",
    [
        lambda patch: patch.delattr("openai._base_client.BaseClient._make_sse_decoder"),
        lambda patch: patch.setattr("openai._base_client.BaseClient._process_response_data", lambda self, data: data),
        lambda patch: patch.setattr("openai._streaming.SSEDecoder.decode", lambda self, line: None),
        lambda patch: patch.setattr("openai.Stream.__stream__", lambda self: iter(())),
    ],
)
def test_a_library_that_no_longer_fits(monkeypatch, break_seam):
    break_seam(monkeypatch)
    stock = anthropic.Stream.__stream__
    try:
        with pytest.raises(RuntimeError, match="does not fit this version of openai"):
            sse_fast.install("anthropic", "openai")
        assert anthropic.Stream.__stream__ is stock
        with pytest.warns(RuntimeWarning, match="openai"):
            assert sse_fast.install()[0] == "anthropic"
    finally:
        sse_fast.uninstall()


def test_unknown_and_missing_names(monkeypatch):
    with pytest.raises(ValueError, match="openai, anthropic, httpx2"):
        sse_fast.install("requests")
    monkeypatch.setitem(sys.modules, "httpx2", None)
    with pytest.raises(ImportError, match="not installed"):
        sse_fast.install("httpx2")
