"""Plays a model for the README's example: it answers every POST with sample.sse, one event at a time.

python examples/server.py
"""

import sys
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

HOST, PORT = "127.0.0.1", 8642
SAMPLE = Path(__file__).with_name("sample.sse").read_bytes()


class Model(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        self.rfile.read(int(self.headers.get("content-length", 0)))
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.end_headers()
        with suppress(ConnectionError):  # The client may leave before the end.
            for line in SAMPLE.splitlines(keepends=True):
                self.wfile.write(line)
                if line.isspace():
                    time.sleep(0.03)


def main() -> None:
    try:
        server = ThreadingHTTPServer((HOST, PORT), Model)
    except OSError as error:
        sys.exit(f"cannot listen on port {PORT}: {error}")
    print(f"serving http://{HOST}:{PORT}/v1", flush=True)
    with server, suppress(KeyboardInterrupt):
        server.serve_forever()


if __name__ == "__main__":
    main()
