"""Drives a decoder for the drop-ins. Unlike `iter_sse`, it closes nothing and lets the source's errors through."""

from __future__ import annotations

import codecs
from collections.abc import AsyncGenerator, AsyncIterable, Iterable, Iterator
from typing import Any, TypeVar

from sse_fast._framing.lines import LineDecoder

_Event = TypeVar("_Event")


def read(decoder: LineDecoder[_Event], chunks: Iterable[bytes]) -> Iterator[_Event]:
    feed = decoder.feed
    for chunk in chunks:
        yield from feed(chunk)
    yield from decoder.finish()


async def aread(decoder: LineDecoder[_Event], chunks: AsyncIterable[bytes]) -> AsyncGenerator[_Event, None]:
    feed = decoder.feed
    async for chunk in chunks:
        for event in feed(chunk):
            yield event
    for event in decoder.finish():
        yield event


def is_utf8(encoding: str | None) -> bool:
    return codecs.lookup(encoding or "utf-8").name == "utf-8"


def utf8_chunks(response: Any) -> Iterable[bytes]:
    """The body of an httpx response, honouring its charset as the originals do."""
    chunks: Iterable[bytes] = (
        response.iter_bytes() if is_utf8(response.encoding) else map(str.encode, response.iter_text())
    )
    return chunks


def async_utf8_chunks(response: Any) -> AsyncIterable[bytes]:
    chunks: AsyncIterable[bytes] = (
        response.aiter_bytes()
        if is_utf8(response.encoding)
        else (text.encode() async for text in response.aiter_text())
    )
    return chunks
