from collections.abc import Callable, Generator
from typing import Any

from sse_fast.compat._shortcut import Begin

def chunks(stream: Any, begin: Begin, stock_loop: Callable[[Any], Generator[Any]]) -> Generator[Any]: ...
