from collections.abc import Generator
from typing import Any

class Waiter:
    def __await__(self) -> Generator[Any]: ...
