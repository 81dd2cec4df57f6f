"""Real LangGraph graphs."""

import asyncio
import operator
from contextlib import aclosing
from typing import Annotated, TypedDict

import pytest
from support.frames import DONE, END, USAGE, delta, finish, frame, text, tool
from support.modes import MODES, drain, leave_when
from support.server import dripping

from sse_fast import Done, TextDelta, ToolCall, collect
from sse_fast.runnable import (
    ChatModel,
    Final,
    Finished,
    Message,
    NodeEnd,
    NodeStart,
    Started,
    Update,
    Value,
    from_langgraph,
    from_sse,
    to_sse,
)

graphs = pytest.importorskip("langgraph.graph")


class State(TypedDict):
    seen: Annotated[list, operator.add]


def graph_of(*edges, loop=None, **nodes):
    graph = graphs.StateGraph(State)
    for name, node in nodes.items():
        graph.add_node(name, node)
    for source, target in edges or [("__start__", name) for name in nodes]:
        graph.add_edge(source, target)
    if loop:
        graph.add_conditional_edges(loop, lambda state: loop if len(state["seen"]) < 2 else "__end__")
    return graph.compile(name="G")


def looping(second_round):
    async def count(state):
        if state["seen"]:
            await second_round()
        return {"seen": [len(state["seen"])]}

    return from_langgraph(graph_of(count=count, loop="count")).stream


@MODES
async def test_a_loop(mode):
    one, both = {"seen": [0]}, {"seen": [0, 1]}
    rounds = [NodeStart("count", 1), NodeEnd("count", 1), NodeStart("count", 2)]
    succeeding = {
        "values": [Value(one), Value(both)],
        "updates": [Update("count", one), Update("count", {"seen": [1]})],
        "messages": [Value(both)],
        "debug": [*rounds, NodeEnd("count", 2), Value(both), Final()],
        "events": [Started("G"), Value(both), Finished("G", True)],
    }[mode]
    assert await drain(looping(lambda: asyncio.sleep(0))({"seen": []}, mode)) == (succeeding, None)
    failing = {"messages": [], "debug": rounds, "events": [Started("G"), Finished("G", False)]}.get(
        mode, succeeding[:1]
    )
    assert await drain(looping(lambda: 1 / 0)({"seen": []}, mode)) == (failing, ZeroDivisionError)


@MODES
async def test_leaving_cancels_the_node(mode):
    waiting, cancelled = asyncio.Event(), asyncio.Event()

    async def wait():
        waiting.set()
        try:
            await asyncio.Event().wait()
        finally:
            cancelled.set()

    await leave_when(waiting.wait(), looping(wait)({"seen": []}, mode))
    assert cancelled.is_set()


async def test_closing_between_chunks_cancels_a_parallel_node():
    cancelled = asyncio.Event()

    async def slow(state):
        try:
            await asyncio.Event().wait()
        finally:
            cancelled.set()

    async with aclosing(
        from_langgraph(graph_of(slow=slow, quick=lambda _: {"seen": [1]})).stream({}, "updates")
    ) as chunks:
        assert await anext(chunks) == Update("quick", {"seen": [1]})
    assert cancelled.is_set()


async def test_parallel_nodes_and_ctx():
    def node(state, runtime):
        return {"seen": [runtime.context]}

    edges = [("__start__", "a"), ("__start__", "b"), (["a", "b"], "join")]
    runnable = from_langgraph(graph_of(*edges, a=node, b=node, join=node))
    chunks, _ = await drain(runnable.stream({"seen": []}, "debug", "ctx"))
    assert set(chunks[:4]) == {NodeStart("a", 1), NodeStart("b", 2), NodeEnd("a", 1), NodeEnd("b", 2)}
    assert chunks[4:] == [NodeStart("join", 3), NodeEnd("join", 3), Value({"seen": ["ctx"] * 3}), Final()]
    assert await (runnable | len).invoke({"seen": []}, "ctx") == 1


def langchain_node(url, kind, **options):
    model = pytest.importorskip("langchain_openai").ChatOpenAI(api_key="unused", base_url=url, max_retries=0, **options)

    async def ask(state):
        return {"seen": [await model.ainvoke("hi")]}

    return {"async": ask, "sync": lambda state: {"seen": [model.invoke("hi")]}, "subgraph": graph_of(ask=ask)}[kind]


@pytest.mark.parametrize("kind", ["async", "sync", "subgraph"])
async def test_langchain_tokens_become_chat_events(server, kind):
    body = delta(role="assistant", content="p") + text("q") + tool(3, "a", "f", '{"k"') + tool(3, args=":1}") + finish()
    node = langchain_node(server.reply(body + frame({"choices": [], "usage": USAGE}) + DONE).url, kind)
    chunks, error = await drain(from_sse(to_sse(from_langgraph(graph_of(ask=node)).stream({"seen": []}, "messages"))))
    *tokens, last = chunks
    response = collect(token.delta for token in tokens)
    assert (error, tokens[:2], tokens[0].node) == (None, [Message(TextDelta("p")), Message(TextDelta("q"))], "ask")
    assert (response.tool_calls, response.finish_reason) == ([ToolCall("a", "f", '{"k":1}')], "tool_calls")
    assert (response.usage.total_tokens, last.value["seen"][0]["content"]) == (5, "pq")


async def test_models_that_do_not_stream_or_must_not(server):
    url = server.reply(
        b'{"choices":[{"message":{"role":"assistant","content":"p"}}]}', content_type="application/json"
    ).url
    quiet = langchain_node(url, "async", disable_streaming=True, tags=["nostream"])
    graph = graph_of(whole=langchain_node(url, "async", disable_streaming=True), quiet=quiet)
    *tokens, _ = (await drain(from_langgraph(graph).stream({"seen": []}, "messages")))[0]
    assert [(type(token.delta), token.node) for token in tokens] == [(TextDelta, "whole"), (Done, "whole")]


@pytest.mark.parametrize("kind", ["async", "sync"])
async def test_leaving_closes_a_langchain_models_connection(server, kind):
    reply = server.reply(dripping(delta(role="assistant", content="p")))
    async with aclosing(from_langgraph(graph_of(ask=langchain_node(reply.url, kind))).stream({}, "messages")) as chunks:
        assert await anext(chunks) == Message(TextDelta("p"))
    assert await reply.aclient_left()


async def test_a_slow_reader_holds_a_langchain_model_back():
    from langchain_core.language_models import FakeListChatModel

    made = []

    class Counting(FakeListChatModel):
        async def _astream(self, *arguments, **options):
            async for chunk in super()._astream(*arguments, **options):
                made.append(chunk)
                yield chunk

    async def ask(state):
        await Counting(responses=["x" * 500]).ainvoke("hi")

    async with aclosing(from_langgraph(graph_of(ask=ask)).stream({}, "messages")) as chunks:
        await anext(chunks)
        await asyncio.sleep(0.2)
        assert len(made) <= 34


async def test_our_own_model_in_a_node():
    async def ask(state):
        return {"seen": [(await ChatModel(lambda _: text("p") + END).invoke(None)).text]}

    chunks, _ = await drain(from_langgraph(graph_of(ask=ask)).stream({}, "messages"))
    assert (len(chunks), chunks[0], chunks[-1]) == (3, Message(TextDelta("p")), Value({"seen": ["p"]}))


@pytest.mark.parametrize("mode", ["values", "messages", "debug", "events"])
async def test_a_paused_graph_does_not_look_finished(mode):
    from langgraph.types import interrupt

    async def late(state):
        await asyncio.sleep(0.02)
        return {"seen": ["late"]}

    graph = from_langgraph(graph_of(a=lambda _: interrupt("a?"), b=lambda _: interrupt("b?"), late=late))
    chunks, error = await drain(from_sse(to_sse(graph.stream({"seen": []}, mode))))
    last = [chunk.value for chunk in chunks if isinstance(chunk, Value)][-1]
    assert (error, last["seen"]) == (None, ["late"])
    assert sorted(pause["value"] for pause in last["__interrupt__"]) == ["a?", "b?"]


@pytest.mark.parametrize("limit", [24, 25])
async def test_the_recursion_limit_holds_in_messages_mode(limit):
    from langgraph.errors import GraphRecursionError

    rounds = []

    async def again(state):
        rounds.append(state)
        assert len(rounds) <= limit

    graph = from_langgraph(graph_of(again=again, loop="again"), {"recursion_limit": limit})
    assert await drain(graph.stream({"seen": []}, "messages")) == ([], GraphRecursionError)


async def answer_of(graph):
    *tokens, _ = (await drain(from_langgraph(graph).stream({"seen": []}, "messages")))[0]
    return collect(token.delta for token in tokens)


async def test_two_calls_at_one_index(server):
    body = delta(role="assistant") + tool(0, "a", "f", '{"k"') + tool(0, "b", None, '{"n"') + tool(0, None, "g", ":2}")
    body += tool(0, "a", "f", ":1}") + END
    response = await answer_of(graph_of(ask=langchain_node(server.reply(body).url, "async")))
    assert response.tool_calls == [ToolCall("a", "f", '{"k":1}'), ToolCall("b", "g", '{"n":2}')]


@pytest.mark.parametrize("tier", ["default", "flex", "priority"])
async def test_usage_details_in_every_service_tier(server, tier):
    usage = {
        **USAGE,
        "prompt_tokens_details": {"cached_tokens": 2},
        "completion_tokens_details": {"reasoning_tokens": 1},
    }
    body = (
        delta(role="assistant", content="p") + finish() + frame({"choices": [], "usage": usage, "service_tier": tier})
    )
    response = await answer_of(graph_of(ask=langchain_node(server.reply(body + DONE).url, "async")))
    assert (response.usage.cache_read_tokens, response.usage.reasoning_tokens) == (2, 1)


async def test_a_graph_inside_a_node_gives_each_token_once(server):
    inner = graph_of(ask=langchain_node(server.reply(delta(role="assistant", content="p") + END).url, "async"))

    async def outer(state):
        return await from_langgraph(inner).invoke(state)

    assert (await answer_of(graph_of(outer=outer))).text == "p"


def test_a_graph_that_is_not_compiled():
    with pytest.raises(TypeError, match="compile"):
        from_langgraph(graphs.StateGraph(State))
