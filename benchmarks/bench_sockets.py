"""The client's CPU time on live streams over TLS, where each token is a read of its own."""

import asyncio
import gc
import inspect
import resource
import time
from contextlib import AsyncExitStack, ExitStack

import live_readers as readers
import pytest
from token_server import TokenServer, words

import sse_fast

pytestmark = pytest.mark.benchmark(timer=time.process_time)
OURS = "sse-fast"  # The same reader as "stock", after `install()`.
PASSES = 4


def row(reader, **peers):
    return {OURS: reader, "stock": reader, **peers}


LOOPS = {"aiohttp loop": readers.aiohttp_loop, "pyreqwest loop": readers.pyreqwest_loop}
ASYNC = {
    "openai SDK": row(readers.openai_sdk, **{"stock on aiohttp": readers.openai_sdk_on_aiohttp}),
    "aiter_chat on httpx2": row(readers.aiter_chat, **LOOPS),
}
SYNC = {
    "openai SDK, sync": row(readers.sync_openai_sdk),
    "iter_chat on httpx2": row(readers.iter_chat, **{"requests loop": readers.requests_loop}),
}
OTHERS = {"anthropic SDK": row(readers.anthropic_sdk), "aiter_chat on httpx": row(readers.aiter_chat_on_httpx)}
PROGRAMS = {
    "langchain-openai": row(readers.langchain),
    "pydantic-ai": row(readers.pydantic_ai),
    "openai-agents": row(readers.openai_agents),
    "LiteLLM": row(readers.litellm),
    "mistralai": row(readers.mistralai),
}


def cases(*tables):
    """Each table is its name, its rows, and the other arguments of its test."""
    return [
        pytest.param(table, name, column, reader, *others, id=f"{table}-{name}-{column}")
        for table, rows, *others in tables
        for name, columns in rows.items()
        for column, reader in columns.items()
    ]


@pytest.fixture(scope="module", params=range(PASSES))
def server(tmp_path_factory):
    """Each pass times every side, so that a slow spell of the machine does not fall on one side alone."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, 4096), hard))
    running = TokenServer(tmp_path_factory.mktemp("certificates"))
    yield running
    running.process.kill()


class SyncStreams:
    def __init__(self, opening, stack):
        self.tokens = stack.enter_context(opening)

    def open(self, count):
        """Returns once each stream has given its first token."""
        self.streams = [self.tokens() for _ in range(count)]
        self.taken = [next(stream) for stream in self.streams]

    def follow(self, server, steps):
        for _ in range(steps):
            server.step()
            self.taken += map(next, self.streams)

    def finish(self):
        for stream in self.streams:
            self.taken += stream


class AsyncStreams:
    def __init__(self, opening, stack, loop_factory):
        self.run = stack.enter_context(asyncio.Runner(loop_factory=loop_factory)).run
        closing = AsyncExitStack()
        self.read = self.run(closing.enter_async_context(opening))
        stack.callback(lambda: self.run(closing.aclose()))

    def took(self, token):
        self.taken.append(token)
        if len(self.taken) == self.wanted:
            self.all_taken.set_result(None)

    async def one_more_each(self):
        self.wanted, self.all_taken = len(self.taken) + self.count, asyncio.get_running_loop().create_future()
        await self.all_taken

    def open(self, count):
        async def start():
            self.tasks = asyncio.gather(*(self.read(self.took) for _ in range(count)))
            self.tasks.add_done_callback(lambda _: self.all_taken.cancel())  # A reader has failed, or all are done.
            async with asyncio.timeout(30):
                await self.one_more_each()

        self.count, self.taken = count, []
        self.run(start())

    def follow(self, server, steps):
        async def take_steps():
            for _ in range(steps):
                server.step()
                await self.one_more_each()

        self.run(take_steps())

    def finish(self):
        async def end():
            await self.tasks

        self.run(end())


@pytest.fixture
def streams(server, table, column, reader, monkeypatch):
    monkeypatch.setenv("LITELLM_LOCAL_MODEL_COST_MAP", "True")  # It would download one.
    monkeypatch.setenv("LANGSMITH_TRACING", "false")
    with ExitStack() as stack:
        if column == OURS:
            sse_fast.install()
            stack.callback(sse_fast.uninstall)
        loop_factory = pytest.importorskip("uvloop").new_event_loop if "uvloop" in table else None
        opening = reader(server)
        is_sync = inspect.isgenerator(opening.gen)
        opened = SyncStreams(opening, stack) if is_sync else AsyncStreams(opening, stack, loop_factory)
        gc.collect()
        gc.freeze()  # Collections in the timed part look at the streams' objects, and not at all of pytest's.
        stack.callback(gc.unfreeze)
        yield opened


@pytest.mark.parametrize(
    ("table", "title", "column", "reader", "count", "tokens", "rounds"),
    cases(
        ("100 streams", ASYNC | OTHERS | SYNC, 100, 60, 2),
        ("100 streams on uvloop", ASYNC, 100, 60, 1),
        ("1,000 streams", ASYNC, 1000, 20, 1),
        ("programs, 100 streams", PROGRAMS, 100, 30, 1),
    ),
)
def test_many_streams(label, server, streams, table, title, column, count, tokens, rounds):
    """From each stream's first token to its last."""

    def setup():
        server.expect("in step", tokens)
        streams.open(count)

    def teardown():
        server.step()
        streams.finish()
        assert streams.taken == [word for word in words(tokens) for _ in range(count)]

    timed = label(f"live, {table} (µs a token)", title, column, count * (tokens - 1))
    timed.pedantic(lambda: streams.follow(server, tokens - 1), setup=setup, teardown=teardown, rounds=rounds)


@pytest.mark.parametrize(("table", "title", "column", "reader"), cases(("1 stream", ASYNC | SYNC)))
def test_one_stream(label, server, streams, table, title, column):
    """From the first token to the end. The process sleeps between tokens, and waking is counted."""
    server.expect("paced", 200)
    timed = label(f"live, {table} (µs a token)", title, column, 199)
    timed.pedantic(streams.finish, setup=lambda: streams.open(1), rounds=2)
    assert streams.taken == words(200)


UNSTREAMED = {
    "openai SDK": row(readers.openai_sdk_unstreamed),
    "openai SDK, sync": row(readers.sync_openai_sdk_unstreamed),
}


@pytest.mark.parametrize(
    ("table", "title", "column", "reader", "manner", "tokens", "rounds"),
    cases(
        ("requests of 20 tokens", ASYNC | SYNC, "paced", 20, 10),
        ("requests of 500 tokens", ASYNC | SYNC, "paced", 500, 1),
        ("unstreamed, with a length", UNSTREAMED, "with a length", 500, 400),
        ("unstreamed, chunked", UNSTREAMED, "chunked", 500, 400),
    ),
)
def test_whole_requests(label, server, streams, table, title, column, manner, tokens, rounds):
    """One at a time, from a client that has made one before."""

    def request():
        streams.open(1)
        streams.finish()

    server.expect(manner, 2)
    request()
    server.expect(manner, tokens)
    label(f"live, {table} (µs a request)", title, column, 1).pedantic(request, rounds=rounds)
    assert "".join(streams.taken) == "".join(words(tokens))
