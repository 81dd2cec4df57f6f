"""What each way of calling adds to the decoder."""

import asyncio
import json
import subprocess
import sys

import inputs
import peers
import pytest
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessageChunk
from langchain_core.output_parsers import StrOutputParser
from langchain_core.outputs import ChatGenerationChunk
from langchain_core.prompts import ChatPromptTemplate

from sse_fast import ChatDecoder, ChatResponse, TextDelta, acollect, aiter_chat, collect, iter_chat, iter_sse
from sse_fast.runnable import ChatModel, Message, from_sse, to_sse


async def arriving(items):
    for item in items:
        yield item


async def passed_on(items):
    async for item in items:
        yield item


async def exhaust(items):
    async for _ in items:
        pass


def iterate(events):
    for _ in events:
        pass


def feed(chunks):
    decoder = ChatDecoder()
    for chunk in chunks:
        for _ in decoder.feed(chunk):
            pass
    decoder.finish()


SYNC = {
    "iter_chat": lambda chunks: iterate(iter_chat(chunks)),
    "think_tags": lambda chunks: iterate(iter_chat(chunks, think_tags=True)),
    "idle_timeout": lambda chunks: iterate(iter_chat(chunks, idle_timeout=10)),
    "feed": feed,
    "collect": lambda chunks: collect(iter_chat(chunks)),
    "to_dict": lambda chunks: collect(iter_chat(chunks)).to_dict(),
    "from_dict": lambda chunks: ChatResponse.from_dict(collect(iter_chat(chunks)).to_dict()),
}
ASYNC = {
    "aiter_chat": lambda chunks: exhaust(aiter_chat(arriving(chunks))),
    "acollect": lambda chunks: acollect(aiter_chat(arriving(chunks))),
    "async source alone": lambda chunks: exhaust(arriving(chunks)),
    "async source and one bare generator": lambda chunks: exhaust(passed_on(arriving(chunks))),
}


@pytest.mark.parametrize("way", [*SYNC, *ASYNC])
@pytest.mark.parametrize("size", ["long", "short"])
def test_ways_to_read(label, size, way):
    source = inputs.GENERATORS[size]()
    streams = [inputs.cut(stream.body, "frame") for stream in source.streams]
    assert asyncio.run(ASYNC["acollect"](streams[0])).text == SYNC["collect"](streams[0]).text == source.streams[0].said

    async def read_all():
        for chunks in streams:
            await ASYNC[way](chunks)

    timed = label("interfaces", size, f"sse-fast {way}" if " " not in way else way, source.frames)
    with asyncio.Runner() as runner:
        timed(lambda: [SYNC[way](chunks) is None for chunks in streams] if way in SYNC else runner.run(read_all()))


@pytest.mark.parametrize("reader", ["sse-fast", "httpx-sse and json"])
def test_events_as_json(label, reader):
    source = inputs.GENERATORS["long"]()
    chunks = inputs.cut(source.streams[0].body, "frame")[:-1]
    readers = {
        "sse-fast": lambda: [event.json()["id"] for event in iter_sse(chunks)],
        "httpx-sse and json": lambda: [json.loads(data)["id"] for data in peers.EVENT_READERS["httpx-sse"](chunks)],
    }
    assert label("event.json()", "long", reader, len(chunks))(readers[reader]) == readers["httpx-sse and json"]()


@pytest.mark.parametrize("option", ["", "--events", "--raw", "--json"])
def test_the_command(label, tmp_path, option):
    """The whole process, start-up included."""
    frames = inputs.cut(inputs.GENERATORS["long"]().streams[0].body, "frame")
    (tmp_path / "long.sse").write_bytes(b"".join(frames[1:-3] * 200 + frames[-3:]))
    command = [sys.executable, "-m", "sse_fast", tmp_path / "long.sse", *filter(None, [option])]
    timed = label("command", "200,000 frames", f"sse-fast {option}".strip(), 200_000)
    assert len(timed(subprocess.run, command, capture_output=True, check=True).stdout) > 200_000


class Recited(BaseChatModel):
    """A LangChain model that gives ready tokens, so it decodes nothing."""

    words: list[str]
    _llm_type = property(lambda self: "recited")

    def _generate(self, *arguments, **options):
        raise NotImplementedError

    async def _astream(self, *arguments, **options):
        for word in self.words:
            yield ChatGenerationChunk(message=AIMessageChunk(word))


@pytest.mark.parametrize("column", ["sse-fast", "sse-fast over SSE", "langchain-core"])
def test_messages_mode(label, column):
    """A prompt step, a model and a parser."""
    stream = inputs.GENERATORS["long"]().streams[0]
    chunks = inputs.cut(stream.body, "frame")
    words = peers.said(iter_chat(chunks))
    ours = "Answer: {}".format | ChatModel(lambda prompt: arriving(chunks)) | (lambda response: response.text)
    theirs = ChatPromptTemplate.from_template("Answer: {q}") | Recited(words=words) | StrOutputParser()

    async def read():
        if column == "langchain-core":
            return [word async for word in theirs.astream({"q": "?"})]
        items = ours.stream("?", "messages") if column == "sse-fast" else from_sse(to_sse(ours.stream("?", "messages")))
        return [item.delta.text async for item in items if type(item) is Message and type(item.delta) is TextDelta]

    with asyncio.Runner() as runner:
        assert "".join(label("messages mode", "long", column, len(words))(lambda: runner.run(read()))) == stream.said
