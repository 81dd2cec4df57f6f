"""`install` and `accelerate` under the SDKs."""

import asyncio
import gc
import random
import subprocess
import sys
import threading

import pytest
from support import aws, streams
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


@pytest.mark.parametrize("name", ["openai", "anthropic"])
async def test_a_decoder_that_a_subclass_sets_late_is_used(server, name):
    sdk = pytest.importorskip(name)

    class Shouting(sdk._streaming.SSEDecoder):
        def decode(self, line):
            return super().decode(line.replace("quiet", "LOUD"))

    class Mine(sdk.AsyncStream[object]):
        def __init__(self, **arguments):
            super().__init__(**arguments)
            self._decoder = Shouting()

    url = server.reply(typed("message_start", word="quiet") * 4).url
    with installed(name):
        async with make_client(name, url, "Async") as client:
            response = await client._client.send(client._client.build_request("GET", url), stream=True)
            words = [item["word"] async for item in Mine(cast_to=object, response=response, client=client)]
    assert words == ["LOUD"] * 4


def one_frame_a_chunk(body):
    return [part + b"\n\n" for part in body.split(b"\n\n") if part]


@pytest.mark.parametrize("dialect", ["openai", "anthropic"])
@pytest.mark.parametrize("kind", ["", "Async"])
@pytest.mark.parametrize("ending", ["end", "cut", "hang", "error", "not UTF-8"])
def test_the_short_path_under_an_sdk(server, dialect, kind, ending):
    name, create = CALLS[dialect]
    last = {"error": typed("error", error={"type": "overloaded_error", "message": "m"}), "not UTF-8": b"data: \xff\n\n"}
    reply = server.reply([*one_frame_a_chunk(RUNS[dialect]), last.get(ending, b"")])
    reply.ending = ending if ending in ("cut", "hang") else "end"
    options = {"timeout": 0.15} if ending == "hang" else {}
    stock = observe(create(make_client(name, reply.url, kind, **options)))
    with counting_builds(name) as built, installed():
        assert observe(create(make_client(name, reply.url, kind, **options))) == stock
    assert len(stock[0]) >= 50 and len(built) <= 4 and (stock[1] is None) == (ending == "end")


WORD = chunk({"content": "word"})
ODD_PARTS = {
    "after a name": [b"event: thread.run\n", WORD],
    "after an id": [b"id: 1\n", WORD, b"\n"],
    "after a retry": [b"retry: 1\n", WORD, b"\n"],
    "after data": [b"data: 1\n", WORD],
    "inside a comment": [b": ", WORD],
    "after a CR": [WORD[:-2] + b"\r\r", WORD, b"\n"],
    "without its blank line": [WORD[:-1], WORD],
    "with more after it": [WORD[:-2] + b"1\n\n"],
    "twice": [WORD + WORD],
    "in another field": [WORD.replace(b"data", b"date")],
    "with a line end": [WORD.replace(b"word", b"wo\nrd")],
    "not UTF-8": [WORD.replace(b"word", b"w\xffrd")],
    "not ASCII": [WORD.replace(b"word", "wö\u2028\U0001f600".encode())],
    "with half a character": [WORD.replace(b"word", b"w\xed\xa0\xbd")],
    "empty": [b"data: \n\n"],
}


@pytest.mark.parametrize("kind", ["", "Async"])
@pytest.mark.parametrize("odd", ODD_PARTS)
def test_a_part_that_only_looks_like_a_repeated_frame(server, kind, odd):
    run = [chunk({"content": f"w{n}"}) for n in range(20)]
    url = server.reply([*run, *ODD_PARTS[odd], *run, DONE]).url
    stock = observe(CHAT(make_client("openai", url, kind)))
    with installed():
        assert observe(CHAT(make_client("openai", url, kind))) == stock
    assert len(stock[0]) >= 20


async def test_openai_keeps_its_connection_and_count_on_the_short_path(server):
    url = server.reply(one_frame_a_chunk(SAID + DONE)).url
    with installed():
        async with make_client("openai", url, "Async") as client:
            for _ in range(2):
                stream = await CHAT(client)
                assert len([item async for item in stream]) == 51
                assert stream.response.num_bytes_downloaded == len(SAID + DONE)
    stock_connections = 1 if hasattr(openai._streaming, "drain_response_async") else 2
    assert len(server.connections) == stock_connections


@pytest.mark.parametrize("kind", ["", "Async"])
@pytest.mark.parametrize("name", ["groq", "cerebras.cloud.sdk", "together"])
def test_other_sdks_that_are_generated_alike(server, name, kind):
    body = SAID.replace(b'"model":"m"', b'"model":"m","system_fingerprint":"f"') + DONE
    url = server.reply(one_frame_a_chunk(body)).url
    options = {"warm_tcp_connection": False} if "cerebras" in name else {}
    stock = observe(CHAT(make_client(name, url, kind, **options)))
    with counting_builds(name) as built, installed(name.replace(".", "-"), "httpx", "httpx2"):
        assert observe(CHAT(make_client(name, url, kind, **options))) == stock
    assert len(stock[0]) == 51 and len(built) <= 4


@EACH
@pytest.mark.parametrize("kind", ["", "Async"])
def test_accelerate_changes_one_client_and_its_copies(server, dialect, kind):
    name, create = CALLS[dialect]
    url = server.reply(one_frame_a_chunk(RUNS[dialect])).url
    with counting_builds(name) as built:
        client = make_client(name, url, kind)
        assert sse_fast.accelerate(sse_fast.accelerate(client)) is client
        copied = sse_fast.accelerate(make_client(name, url, kind)).with_options(timeout=60)
        seen = [observe(create(client)), observe(create(copied))]
        assert len(built) <= 8
        assert seen == [observe(create(make_client(name, url, kind)))] * 2 and len(built) > 50


def test_accelerate_under_a_raw_response_and_beside_install(server):
    url = server.reply(one_frame_a_chunk(SAID)).url
    with counting_builds("openai") as built, sse_fast.accelerate(make_client("openai", url)) as client:
        stream = client.chat.completions.with_raw_response.create(model="m", messages=[], stream=True).parse()
        assert type(stream) is openai.Stream and type(stream.response.stream._stream).__name__ == "ShortSyncStream"
        assert len(list(stream)) == 51
        with installed():
            assert len(list(CHAT(client))) == len(list(CHAT(sse_fast.accelerate(make_client("openai", url))))) == 51
    assert len(built) <= 12
    with pytest.raises(TypeError, match="not object"):
        sse_fast.accelerate(object())


def test_install_waits_for_the_program_to_import_a_library():
    script = """if True:
        import importlib.util, sys, sse_fast
        finders = list(sys.meta_path)
        assert {"openai", "anthropic", "httpx"} <= set(sse_fast.install())
        assert importlib.util.find_spec("anthropic")
        assert not {"openai", "anthropic", "httpx", "httpx2", "asyncio"} & set(sys.modules)
        import anthropic
        http = sys.modules.get("httpx2") or sys.modules["httpx"]
        assert hasattr(anthropic.Stream.__stream__, "stock_loop") and "openai" not in sys.modules
        assert hasattr(http.HTTPTransport.handle_request, "__wrapped__")
        assert type(anthropic.__loader__) is type(anthropic.__spec__.loader) is type(sse_fast.__loader__)
        sse_fast.uninstall()
        import httpx
        assert not hasattr(httpx.HTTPTransport.handle_request, "__wrapped__") and sys.meta_path == finders
    """
    assert subprocess.run([sys.executable, "-W", "error::RuntimeWarning", "-c", script]).returncode == 0


@pytest.mark.parametrize(
    "seam",
    [
        "httpcore._sync.http11.HTTP11Connection._receive_event",
        "httpcore._backends.sync.SyncStream.read",
        "anyio._backends._asyncio.SocketStream.receive",
        "h11._readers.ChunkedReader.__call__",
    ],
)
def test_an_http_client_that_no_longer_fits(monkeypatch, seam):
    httpx = pytest.importorskip("httpx")
    client, stock = httpx.AsyncClient() if "anyio" in seam else httpx.Client(), httpx.HTTPTransport.handle_request
    monkeypatch.setattr(seam, lambda self, *arguments: None)
    for speed_up in (lambda: sse_fast.install("httpx"), lambda: sse_fast.accelerate(client)):
        with pytest.raises(RuntimeError, match="does not fit this version of httpx"):
            speed_up()
    assert httpx.HTTPTransport.handle_request is stock


def test_bedrock_keeps_its_own_framing(server, monkeypatch):
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    pytest.importorskip("boto3")

    body = b"".join(aws.chunk(event.data.encode()) for event in sse_fast.iter_sse(RUNS["anthropic"]))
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
    with pytest.raises(ValueError, match="generated like openai"):
        sse_fast.install("json")
    monkeypatch.setitem(sys.modules, "httpx2", None)
    with pytest.raises(ImportError, match="not installed"):
        sse_fast.install("httpx2")
