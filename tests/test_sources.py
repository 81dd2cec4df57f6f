"""Sync sources, with each real client against a loopback server."""

import inspect
import io
import os
import threading
import urllib.request

import pytest
from support.frames import END, SAY, START, USAGE, frame, text
from support.server import dripping

from sse_fast import (
    Done,
    MalformedStreamError,
    ProviderError,
    TextDelta,
    TransportError,
    acollect,
    aiter_chat,
    aiter_sse,
    collect,
    iter_chat,
    iter_sse,
    reference,
)
from sse_fast.runnable import ChatModel


@pytest.mark.parametrize("gzip", [False, True])
@pytest.mark.parametrize("chunked", [False, True])
def test_each_event_comes_as_it_is_sent(server, get, chunked, gzip):
    seen = threading.Event()
    reply = server.reply([text("p")[:9], text("p")[9:], seen, text("q") + END], chunked=chunked, gzip=gzip)
    events = iter_chat(get(reply.url))
    watchdog = threading.Timer(10, seen.set)
    watchdog.start()
    assert next(events) == TextDelta("p") and not seen.is_set()
    watchdog.cancel()
    seen.set()
    assert collect(events).text == "q"


@pytest.mark.parametrize("stop_at_done", [False, True])
@pytest.mark.parametrize("gzip", [False, True])
def test_the_connection_is_used_again(server, get, stop_at_done, gzip, monkeypatch):
    monkeypatch.setattr("sse_fast._sources.http.DRAIN_SECONDS", 10)
    for _ in range(3):
        done = threading.Event()
        for event in iter_chat(get(server.reply([text("p") + END, done, b": bye\n\n"], gzip=gzip).url)):
            if isinstance(event, Done):
                done.set()
                if stop_at_done:
                    break
    assert len(server.connections) == 1


@pytest.mark.parametrize("after", [lambda: (), lambda: dripping(b": hb\n\n")], ids=["silent", "keep-alives"])
def test_done_does_not_wait_for_the_server(server, get, after):
    reply = server.reply(lambda _: (part for parts in ([text("p") + END], after()) for part in parts), ending="hang")
    assert collect(iter_chat(get(reply.url))).text == "p"
    assert reply.client_left()


@pytest.mark.parametrize("ending", ["reset", "cut"])
def test_a_broken_connection(server, get, ending):
    seen = threading.Event()
    events = iter_chat(get(server.reply([frame({"choices": [], "usage": USAGE}) + text("p"), seen], ending=ending).url))
    assert next(events) == TextDelta("p")
    seen.set()
    with pytest.raises(TransportError) as caught:
        collect(events)
    assert caught.value.__cause__ is not None and caught.value.partial.usage.total_tokens == 5


@pytest.mark.parametrize("iterate", [iter_sse, iter_chat])
def test_error_statuses(server, get, iterate):
    if hasattr(get, "is_sdk"):
        pytest.skip("the SDK raises before there is a response")
    reply = server.reply(
        b'{"error":{"message":"slow down","type":"tokens"}}', status=429, content_type="application/json"
    )
    with pytest.raises(ProviderError) as caught:
        next(iterate(get(reply.url)))
    assert (caught.value.status, caught.value.message, caught.value.code, caught.value.retryable) == (
        429,
        "slow down",
        "tokens",
        True,
    )

    endless = server.reply(dripping(b"x" * 50_000), status=502)
    with pytest.raises(ProviderError) as caught:
        next(iterate(get(endless.url)))
    assert len(caught.value.body) == 65536 and endless.client_left()


@pytest.mark.parametrize("how", ["break", "close", "with", "unread", "fault"])
def test_leaving_closes_the_response(server, get, how):
    reply = server.reply(text("p") + b"data: {broken\n\n", ending="hang")
    response = get(reply.url)
    if how == "break":
        for _ in iter_chat(response):
            break
    elif how == "unread":
        iter_chat(response)
    else:
        events = iter_chat(response)
        next(events)
        if how == "close":
            events.close()
        elif how == "with":
            with events:
                pass
        else:
            with pytest.raises(MalformedStreamError):
                next(events)
        assert list(events) == []
    assert reply.client_left()


def test_content_types(server, get):
    body = b'{"choices":[{"message":{"content":"p"}}]}'
    reply = server.reply(body, content_type="application/json")
    with pytest.raises(MalformedStreamError, match="application/json"):
        next(iter_sse(get(reply.url)))
    assert collect(iter_chat(get(reply.url))).text == "p"
    for content_type in ("Text/Event-Stream; charset=latin-1", None):
        assert next(iter_sse(get(server.reply("data: é\n\n".encode(), content_type=content_type).url))).data == "é"


@pytest.mark.parametrize("client", ["httpx", "requests", "urllib3", "urllib"])
def test_responses_that_were_not_asked_to_stream(server, client):
    url = server.reply(text("p") + END).url
    response = urllib.request.urlopen(url) if client == "urllib" else pytest.importorskip(client).request("GET", url)
    assert collect(iter_chat(response)).text == "p"


def test_a_redirect_is_no_empty_stream(server):
    httpx = pytest.importorskip("httpx")
    with pytest.raises(MalformedStreamError, match="307"):
        list(iter_sse(httpx.get(server.reply(b"", status=307, content_type=None).url)))


def test_an_sdk_stream(server):
    client = pytest.importorskip("openai").OpenAI(api_key="unused", base_url=server.reply(text("p") + END).url)
    with client:
        assert collect(iter_chat(client.chat.completions.create(model="m", messages=[], stream=True))).text == "p"


@pytest.mark.parametrize("buffering", [0, -1])
def test_a_pipe_is_read_as_it_fills_and_left_open(buffering):
    reader, writer = os.pipe()
    with open(reader, "rb", buffering) as pipe:
        events = iter_sse(pipe)
        os.write(writer, b"id: 3\rdata: p\r\r")
        assert (next(events).data, events.last_event_id) == ("p", "3")
        os.close(writer)
        assert list(events) == [] and not pipe.closed


def test_only_what_is_asked_for_is_pulled():
    chunks = iter([text("p") * 2, END, text("never")])
    events = iter_chat(chunks)
    assert chunks.__length_hint__() == 3
    assert next(events) == next(events) and chunks.__length_hint__() == 2
    assert len(list(events)) == 1 and chunks.__length_hint__() == 1


def test_plain_bytes_and_wrong_sources():
    assert collect(iter_chat(text("p") + END)).text == "p"
    for wrong in ("data: p\n\n", ["data: p\n\n"], io.StringIO("data: p\n\n")):
        with pytest.raises(TypeError, match="not str"):
            list(iter_sse(wrong))


def test_an_interrupt_passes_through_and_is_no_clean_end():
    def source():
        raise KeyboardInterrupt
        yield

    events = iter_chat(source())
    with pytest.raises(KeyboardInterrupt):
        next(events)
    with pytest.raises(TransportError):
        next(events)


@pytest.mark.parametrize("how", ["close", "fault"])
def test_what_is_known_so_far_outlasts_the_stream(server, get, how):
    events = iter_chat(get(server.reply(START + SAY, ending="cut").url))
    assert (events.id, events.model, events.dialect, events.usage.total_tokens) == (None, None, None, 0)
    assert next(events) == TextDelta("p")
    if how == "close":
        events.close()
    else:
        with pytest.raises(TransportError):
            next(events)
    assert (events.id, events.dialect, events.usage.prompt_tokens) == ("m", "anthropic", 5)


async def test_think_tags_on_each_chat_interface():
    body = frame({"model": "x", "choices": [{"delta": {"content": "<think>hm</think>p"}}]}) + END
    events = aiter_chat(body, think_tags=True)
    model = ChatModel(lambda _: body, think_tags=True)
    for response in (collect(iter_chat(body, think_tags=True)), await acollect(events), await model.invoke(None)):
        assert (response.reasoning, response.text) == ("hm", "p")
    assert events.model == "x"


@pytest.mark.parametrize(
    ("decoder", "iterate"),
    [
        (reference.ChatDecoder, iter_chat),
        (reference.ChatDecoder, aiter_chat),
        (reference.SSEDecoder, iter_sse),
        (reference.SSEDecoder, aiter_sse),
    ],
)
def test_the_signatures_name_the_decoders_options(decoder, iterate):
    def defaults(function):
        return {name: parameter.default for name, parameter in inspect.signature(function).parameters.items()}

    expected = {**defaults(decoder), "first_event_timeout": None, "idle_timeout": None}
    assert defaults(iterate) == {"source": inspect.Parameter.empty, **expected}
