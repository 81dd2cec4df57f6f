"""The steps that the server takes itself, such as a search and its result."""

from typing import Any

from sse_fast._json.parser import parse_or_text

MEDIA = ("image", "audio", "video", "document")


def assembled(start: dict[str, Any], deltas: list[dict[str, Any]], arguments: str) -> dict[str, Any]:
    """A delta's members replace those of the start, except that the pieces of a result join."""
    step = dict(start)
    for delta in deltas:
        step.update({name: value for name, value in delta.items() if value or name not in step})
    results = [delta["result"] for delta in deltas if delta.get("result")]
    if results and all(type(result) is str for result in results):
        step["result"] = "".join(results)
    elif results and all(type(result) is list for result in results):
        step["result"] = [item for result in results for item in result]
    return {**step, "arguments": parse_or_text(arguments.encode())} if arguments else step
