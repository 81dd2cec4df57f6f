"""The stand-ins for httpx-sse, sseclient-py and httpx2's `EventSource`, against the originals."""

import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.decoding import cut
from support.originals import check_drop_ins, fields, response, without_bom
from support.sdks import installed

from sse_fast.compat import httpx_sse, sseclient
from sse_fast.compat._shortcut import BytesDecoder

httpx = pytest.importorskip("httpx")
httpx2 = pytest.importorskip("httpx2")
original_httpx_sse = pytest.importorskip("httpx_sse")
original_sseclient = pytest.importorskip("sseclient")

ASCII = [
    b"data",
    b"data: ",
    b"event: ",
    b"id: ",
    b"retry: ",
    b":",
    b" ",
    b"\n",
    b"\n\n",
    b"\r",
    b"\r\n",
    b"7",
    b"-",
    b"_",
    b"\0",
]
OTHERS = [b"\xef\xbb\xbf", "é٣\u2028".encode(), b"\xe6\x97", b"\x0b"]
BODY = b'id: 1\ndata: {"a":1}\n\nevent: e\nretry: 5\n\ndata: \xc3\xa9\n\n'


@st.composite
def reads(draw, pieces):
    body = b"".join(draw(st.lists(st.sampled_from(pieces), max_size=25)))
    return [chunk for chunk in cut(body, draw(st.lists(st.integers(0, len(body)), max_size=4))) if chunk]


@settings(max_examples=600)
@given(reads(ASCII + OTHERS))
def test_generated_streams(chunks):
    check_drop_ins(chunks)


@settings(max_examples=300)
@given(reads([piece for piece in ASCII if b"\r" not in piece]), st.integers(0, 30))
def test_httpx2s_limit(chunks, limit):
    check_drop_ins(chunks, limit)


@settings(max_examples=400)
@given(reads(ASCII + OTHERS))
def test_the_framing_put_under_the_sdks(chunks):
    stock = pytest.importorskip("openai._streaming").SSEDecoder()
    assert fields(BytesDecoder().iter_bytes(chunks)) == fields(stock.iter_bytes(iter(without_bom(chunks))))


@pytest.mark.parametrize("cuts", [[], [1], [2, 3]])
def test_the_first_event_after_a_byte_order_mark_is_kept(cuts):
    chunks = cut(b"\xef\xbb\xbfdata: first\n\ndata: second\n\n", cuts)
    with installed("httpx2"):
        for events in (
            httpx_sse.EventSource(response(httpx, chunks)).iter_sse(),
            httpx2.EventSource(response(httpx2, chunks)),
            sseclient.SSEClient(chunks).events(),
            BytesDecoder().iter_bytes(chunks),
        ):
            assert [event.data for event in events] == ["first", "second"]


@pytest.mark.parametrize("http", [httpx, httpx2])
async def test_connect_sse(server, http):
    reply, headers = server.reply(BODY, gzip=True), {"x-mine": "1"}
    with httpx.Client() as client, original_httpx_sse.connect_sse(client, "GET", reply.url) as source:
        expected = fields(source.iter_sse())
    with http.Client() as client, httpx_sse.connect_sse(client, "POST", reply.url, headers=headers, json=[1]) as source:
        assert fields(source.iter_sse()) == expected and source.response.status_code == 200
    async with http.AsyncClient() as client, httpx_sse.aconnect_sse(client, "GET", reply.url) as source:
        events = [event async for event in source.aiter_sse()]
    assert fields(events) == expected and events[0].json() == {"a": 1}
    sent = reply.headers[1]
    assert (sent["accept"], sent["cache-control"], sent["x-mine"], reply.requests[1]) == (
        "text/event-stream",
        "no-store",
        "1",
        [1],
    )


@pytest.mark.parametrize("http", [httpx, httpx2])
def test_errors_are_the_clients_own(server, http):
    with http.Client() as client:
        with httpx_sse.connect_sse(client, "GET", server.reply(b"", content_type="text/html").url) as source:
            with pytest.raises(http.TransportError, match="text/html") as caught:
                next(source.iter_sse())
            assert caught.type is httpx_sse.SSEError
        with httpx_sse.connect_sse(client, "GET", server.reply(BODY, ending="cut").url) as source:
            assert fields(source.iter_sse())[1] == "RemoteProtocolError"


def test_other_charsets():
    chunks = ["data: é\n\n".encode("latin-1")]
    source = httpx_sse.EventSource(response(httpx, chunks, "text/event-stream; charset=latin-1"))
    assert next(source.iter_sse()).data == next(sseclient.SSEClient(chunks, "latin-1").events()).data == "é"


@pytest.mark.parametrize(
    "arguments", [{}, {"event": "e", "data": "d", "id": "i", "retry": 0}, {"event": "", "retry": 5}]
)
def test_events_made_by_hand(arguments):
    assert fields([httpx_sse.ServerSentEvent(**arguments)]) == fields([original_httpx_sse.ServerSentEvent(**arguments)])
    assert fields([sseclient.Event(**arguments)]) == fields([original_sseclient.Event(**arguments)])


def test_sseclient_over_requests(server):
    requests, reply = pytest.importorskip("requests"), server.reply(BODY, ending="hang")
    client = sseclient.SSEClient(requests.get(reply.url, stream=True))
    assert vars(next(client.events())) == {"id": "1", "event": "message", "data": '{"a":1}', "retry": None}
    client.close()
    assert reply.client_left()


async def test_httpx2_async(server):
    async def events():
        async with httpx2.AsyncClient() as client, client.stream("GET", server.reply(BODY).url) as reply:
            return [event async for event in httpx2.EventSource(reply)]

    stock = await events()
    with installed("httpx2"):
        assert await events() == stock and len(stock) == 3


def test_the_originals_are_not_needed():
    script = "import sys; sys.modules.update(httpx_sse=None, sseclient=None, httpx=None)\n"
    script += "import sse_fast.compat.httpx_sse, sse_fast.compat.sseclient"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
