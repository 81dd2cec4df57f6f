from typing import Any

from sse_fast._transport.readers import Reader

class AsyncioReader(Reader):
    def __init__(self, network_stream: Any, stream: Any, socket_stream: Any, timeout: float | None) -> None: ...
