from collections.abc import Callable
from typing import Any

class Reader: ...

class BlockingReader(Reader):
    def __init__(
        self, stream: Any, parser: Any, timeout: float | None, translate: Callable[[OSError], Exception]
    ) -> None: ...
