"""A library's own SSE decoder and ours must agree on this before ours replaces it."""

PROBE = (
    'data: {"a":"é"}\n\n: note\n\nevent: e\r\ndata:1\r\ndata\r\nother: x\r\n\r\nretry: 7\n\nevent: bare\n\n'
    "id: 3\ndata: [DONE]\n\n\nid\ndata: x\r\rdata: cut"
).encode()
