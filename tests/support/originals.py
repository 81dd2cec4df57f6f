"""Reads a body through each SSE library, or through our stand-in for it."""

import codecs

import pytest

from support.sdks import installed


def fields(events):
    seen = []
    try:
        seen.extend((event.event, event.data, event.id, event.retry, str(event)) for event in events)
    except Exception as error:
        return seen, type(error).__name__, str(error)
    return seen


def response(http, chunks, content_type="text/event-stream"):
    request = http.Request("GET", "http://127.0.0.1")
    return http.Response(200, headers={"content-type": content_type}, content=iter(chunks), request=request)


def without_bom(chunks):
    """The originals take a byte order mark for part of the first line, and so lose that line."""
    body = b"".join(chunks)
    return [body[3:]] if body.startswith(codecs.BOM_UTF8) else chunks


def check_drop_ins(chunks, limit=None):
    from sse_fast.compat import httpx_sse, sseclient

    httpx, httpx2 = pytest.importorskip("httpx"), pytest.importorskip("httpx2")
    original = fields(pytest.importorskip("httpx_sse").EventSource(response(httpx, without_bom(chunks))).iter_sse())
    for http in (httpx, httpx2):
        assert fields(httpx_sse.EventSource(response(http, chunks)).iter_sse()) == original

    original = fields(pytest.importorskip("sseclient").SSEClient(chunks).events())
    assert fields(sseclient.SSEClient(chunks).events()) == original

    original = fields(httpx2.EventSource(response(httpx2, without_bom(chunks)), limit))
    with installed("httpx2"):
        assert fields(httpx2.EventSource(response(httpx2, chunks), limit)) == original
