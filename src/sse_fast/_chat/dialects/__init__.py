"""A folder for each dialect. Its `reading.Reader` reads frames, and its `turn.to_messages` gives a turn back."""

from typing import get_args

from sse_fast._chat.dialect import Dialect
from sse_fast._chat.names import DialectName

# The reference replaces `__import__`, which `importlib` would go around.
DIALECTS: dict[str, type[Dialect]] = {
    name: __import__(f"{__name__}.{name}.reading", fromlist=["Reader"]).Reader for name in get_args(DialectName)
}
