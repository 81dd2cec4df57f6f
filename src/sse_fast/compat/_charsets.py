"""Brings a body in another charset to the UTF-8 that the decoders read."""

import codecs
from collections.abc import AsyncIterable, Iterable
from typing import Any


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
