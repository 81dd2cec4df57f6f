"""Bytes in memory to events, beside every peer."""

from functools import cache

import inputs
import peers
import pytest
import pyximport

from sse_fast import reference

pyximport.install()
READS = pytest.mark.parametrize("read", ["frame", "1400 B", "16 KiB", "byte"])
MOST_SINGLE_BYTES = 400_000


def reads_of(source, read):
    """The input that is timed, which is a first part of it when read by the byte, and its reads."""
    if read == "byte":
        source = inputs.Input(source.streams[: max(len(source.streams) // 20, 1)], source.dialect)
        if sum(len(stream.body) for stream in source.streams) > MOST_SINGLE_BYTES:
            pytest.skip("too large to read by the byte")
    return source, [inputs.cut(stream.body, read) for stream in source.streams]


def read_right(request, source, readers, is_right):
    """Generated streams must be read right by all. Of a user's own, those that a peer misreads are left out."""
    if not request.config.getoption("streams"):
        return source

    def passes(stream):
        try:
            return all(is_right(run, stream) for reader, run in readers.items() if not reader.startswith("sse-fast"))
        except Exception:
            return False

    if not (streams := list(filter(passes, source.streams))):
        pytest.skip("the peers misread every one of these streams")
    return inputs.Input(streams, source.dialect)


@cache
def data_in(stream):
    return peers.data(peers.fed(reference.SSEDecoder(), [stream.body]))


@READS
@pytest.mark.parametrize("reader", peers.EVENT_READERS)
def test_events(request, label, name, source, read, reader):
    source = read_right(request, source, peers.EVENT_READERS, lambda run, stream: run([stream.body]) == data_in(stream))
    source, streams = reads_of(source, read)
    run = peers.EVENT_READERS[reader]
    assert list(map(run, streams)) == list(map(data_in, source.streams))
    label("events", f"{name}, by {read}", reader, source.frames)(lambda: [len(run(chunks)) for chunks in streams])


def test_floor(label, name, source):
    import floor

    timed = label("events", f"{name}, by 16 KiB", "floor", source.frames)
    assert timed(lambda: sum(floor.data_lines(stream.body) for stream in source.streams)) == source.frames


@READS
@pytest.mark.parametrize("reader", peers.chat_readers("openai"))
def test_chat(request, label, name, source, read, reader):
    if source.dialect not in peers.TYPED:
        pytest.skip("no chat stream that a peer reads")
    readers = peers.chat_readers(source.dialect)
    source = read_right(request, source, readers, lambda run, stream: "".join(run([stream.body])) == stream.said)
    source, streams = reads_of(source, read)
    run = readers[reader]
    assert ["".join(run(chunks)) for chunks in streams] == [stream.said for stream in source.streams]
    label("chat", f"{name}, by {read}", reader, source.frames)(lambda: [len(run(chunks)) for chunks in streams])
