"""Every mode for a step, a pipeline and a model: success, failure and early exit."""

import asyncio
import dataclasses
import threading
from contextlib import aclosing

import pytest
from support.frames import END, text
from support.modes import MODES, drain, leave_when

from sse_fast import (
    ChatResponse,
    Choice,
    ProviderError,
    StreamTimeoutError,
    TextDelta,
    TruncatedStreamError,
    collect,
    iter_chat,
)
from sse_fast.runnable import (
    ChatModel,
    Final,
    Finished,
    Message,
    NodeEnd,
    NodeStart,
    Pipeline,
    Runnable,
    Started,
    StreamMode,
    Update,
    Value,
)

BODY = text("p") + text("q") + END
RESPONSE = collect(iter_chat(BODY))
TOKENS = [Message(event) for event in iter_chat(BODY)]


class Step(Runnable):
    """Doubles a number. It fails on 0, and waits for ever on a negative one."""

    def __init__(self):
        self.waiting, self.cancelled = asyncio.Event(), False

    async def invoke(self, input, ctx=None):
        if input < 0:
            self.waiting.set()
            try:
                await asyncio.Event().wait()
            finally:
                self.cancelled = True
        return input * 2 + 0 // input


def increment(number):
    return number + 1


def alone(name, output, tokens=()):
    return {
        "values": [Value(output)],
        "updates": [Update(name, output)],
        "messages": [*tokens, Value(output)],
        "debug": [NodeStart(name, 1), Value(output), NodeEnd(name, 1), Final()],
        "events": [Started(name), Value(output), Finished(name, True)],
    }


def alone_failing(name, tokens=()):
    return {"messages": list(tokens), "debug": [NodeStart(name, 1)], "events": [Started(name), Finished(name, False)]}


@MODES
async def test_a_step(mode):
    assert await drain(Step().stream(2, mode)) == (alone("Step", 4)[mode], None)
    assert await drain(Step().stream(0, StreamMode(mode))) == (alone_failing("Step").get(mode, []), ZeroDivisionError)


@MODES
async def test_a_pipeline(mode):
    first = {"values": [Value(0)], "updates": [Update("increment", 0)]}
    started = [NodeStart("increment", 1), NodeEnd("increment", 1), NodeStart("Step", 2)]
    succeeding = {
        **alone("Pipeline", 4),
        "values": [Value(2), Value(4)],
        "updates": [Update("increment", 2), Update("Step", 4)],
        "debug": [*started, NodeEnd("Step", 2), Value(4), Final()],
    }
    failing = {**alone_failing("Pipeline"), **first, "debug": started}
    assert await drain((increment | Step()).stream(1, mode)) == (succeeding[mode], None)
    assert await drain((increment | Step()).stream(-1, mode)) == (failing[mode], ZeroDivisionError)


@MODES
@pytest.mark.parametrize("piped", [False, True])
async def test_leaving_cancels_the_step(mode, piped):
    step = Step()
    await leave_when(step.waiting.wait(), (increment | step if piped else step).stream(-5, mode))
    assert step.cancelled and len(asyncio.all_tasks()) == 1


@MODES
async def test_a_model(server, mode):
    async with pytest.importorskip("httpx").AsyncClient() as client:
        model = ChatModel(lambda url: client.stream("GET", url))
        assert await drain(model.stream(server.reply(BODY).url, mode)) == (
            alone("ChatModel", RESPONSE, TOKENS)[mode],
            None,
        )
        failing = alone_failing("ChatModel", TOKENS[:1]).get(mode, [])
        assert await drain(model.stream(server.reply(text("p")).url, mode)) == (failing, TruncatedStreamError)

        sent = threading.Event()
        reply = server.reply(lambda _: (sent.set(), text("p"))[1], ending="hang")
        await leave_when(asyncio.to_thread(sent.wait), model.stream(reply.url, mode))
        assert await reply.aclient_left()


@pytest.mark.parametrize("nested", [False, True])
@pytest.mark.parametrize("how", ["break", "aclose"])
async def test_tokens_come_from_inside_a_pipeline_as_they_arrive(server, nested, how):
    reply = server.reply(text("p"), ending="hang")
    async with pytest.importorskip("aiohttp").ClientSession() as session:
        model = ChatModel(session.get, name="writer")

        async def wrapper(url):
            return await model.invoke(url)

        chunks = (
            str.strip | ChatModel(lambda url: ChatResponse(id=url)) | (lambda r: r.id) | (wrapper if nested else model)
        ).stream(reply.url, "messages")
        await anext(chunks)
        token = await anext(chunks)
        assert (token, token.node) == (TOKENS[0], "writer")
        if how == "aclose":
            await chunks.aclose()
        del chunks
        assert await reply.aclient_left()


@pytest.mark.parametrize("nested", [False, True])
async def test_a_slow_reader_holds_the_model_back(nested):
    chunks = iter([text("p")] * 1000)
    model = ChatModel(lambda _: chunks)
    async with aclosing((Step() | (model.invoke if nested else model)).stream(1, "messages")) as stream:
        await anext(stream)
        await asyncio.sleep(0.05)
        assert 1000 - chunks.__length_hint__() <= (17 if nested else 1)


async def test_models_side_by_side_in_one_step():
    models = [ChatModel(lambda _: [text("w") * 100 + END], name=name) for name in "ab"]

    async def both(input):
        return len(await asyncio.gather(*(model.invoke(input) for model in models)))

    *tokens, last = (await drain((Step() | both).stream(1, "messages")))[0]
    assert last == Value(2) and sorted(token.node for token in tokens) == ["a"] * 101 + ["b"] * 101


@pytest.mark.parametrize("stream", [False, True])
async def test_a_model_on_an_sdk(server, stream):
    whole = b'{"choices":[{"index":0,"message":{"content":"pq"},"finish_reason":"stop"}]}'
    reply = server.reply(BODY) if stream else server.reply(whole, content_type="application/json")
    async with pytest.importorskip("openai").AsyncOpenAI(api_key="unused", base_url=reply.url) as client:
        model = ChatModel(lambda messages: client.chat.completions.create(model="m", messages=messages, stream=stream))
        assert await model.invoke([]) == RESPONSE


async def test_a_finished_response_is_replayed_and_an_error_has_what_arrived():
    response = ChatResponse(choices=[Choice("p")])
    chunks, _ = await drain(ChatModel(lambda _: response).stream(None, "messages"))
    assert (chunks[0], chunks[-1]) == (Message(TextDelta("p")), Value(response))
    with pytest.raises(ProviderError) as caught:
        await ChatModel(lambda _: text("p") + b"error: m\n").invoke(None)
    assert caught.value.partial.text == "p"


@MODES
async def test_ctx_is_passed_down(mode):
    async def named(input, *, ctx):
        ctx.append("named")

    seen = []
    model = ChatModel(lambda input, ctx: (ctx.append("model"), BODY)[1])
    await drain((named | (model | (lambda input, other: other.append("second"))) | repr).stream(1, mode, seen))
    assert seen == ["named", "model", "second"]


def test_an_unknown_mode():
    with pytest.raises(ValueError, match="values, updates, messages, debug, events"):
        Step().stream(1, "tokens")


def test_chunks_are_immutable_and_have_an_output():
    chunks = [
        Value[int](1),
        Update("n", 2),
        *alone_failing("n")["events"],
        NodeStart("n", 1),
        NodeEnd("n", 1),
        Final(),
        TOKENS[0],
    ]
    assert [chunk.output for chunk in chunks] == [1, 2, *[None] * 6]
    with pytest.raises(dataclasses.FrozenInstanceError):
        chunks[0].value = 2


async def test_a_model_takes_whatever_replay_takes():
    gemini = [{"candidates": [{"content": {"parts": [{"text": "p"}]}, "finishReason": "STOP"}]}]
    for body in ('{"choices":[{"message":{"content":"p"},"finish_reason":"stop"}]}', gemini):
        assert (await ChatModel(lambda given: given).invoke(body)).text == "p"


@MODES
async def test_no_mode_skips_the_invoke_of_a_subclass(mode):
    class Shouting(ChatModel):
        async def invoke(self, input, ctx=None):
            return (await super().invoke(input, ctx)).text.upper()

    class Doubling(Pipeline):
        async def invoke(self, input, ctx=None):
            return await super().invoke(input, ctx) * 2

    model = Shouting(lambda _: BODY)
    assert await drain(model.stream(None, mode)) == (alone("Shouting", "PQ", TOKENS)[mode], None)
    for step, output in [(repr | model, "PQ"), (Doubling(model), "PQPQ"), (Doubling(model) | str.lower, "pqpq")]:
        chunks, _ = await drain(step.stream(None, mode))
        assert [chunk.output for chunk in chunks if chunk.output][-1] == output


async def test_a_models_deadlines_include_its_request(server):
    with pytest.raises(StreamTimeoutError, match=r"first_event_timeout=0\.02 "):
        await ChatModel(lambda _: asyncio.Event().wait(), first_event_timeout=0.02).invoke(None)
    with pytest.raises(StreamTimeoutError, match=r"idle_timeout=0\.02 "):
        await ChatModel(lambda _: asyncio.StreamReader(), idle_timeout=0.02).invoke(None)
    reply = server.reply(text("p"), ending="hang")
    async with pytest.importorskip("aiohttp").ClientSession() as session:
        with pytest.raises(StreamTimeoutError, match="idle_timeout") as caught:
            await ChatModel(session.get, first_event_timeout=60, idle_timeout=0.02).invoke(reply.url)
        assert caught.value.partial.text == "p" and await reply.aclient_left()
    with pytest.raises(ValueError, match="idle_timeout"):
        ChatModel(repr, idle_timeout=0)
