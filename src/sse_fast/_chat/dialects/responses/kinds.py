"""The kinds of output item and event that the reader and the turn treat apart."""

from typing import Any

TEXT, REFUSAL, REASONING, SUMMARY, CALL = range(5)  # The fields of an item that come in deltas.
# No finished item repeats these events.
MEDIA = ("response.audio.delta", "response.audio.transcript.delta", "response.image_generation_call.partial_image")
# The member that holds the arguments: as text, for the user's own tools,
NAMED_CALLS = {"function_call": "arguments", "custom_tool_call": "input"}
# and as JSON, for built-in tools that the client runs unless the item says otherwise.
BUILT_IN_CALLS = {
    "apply_patch_call": "operation",
    "computer_call": "action",
    "local_shell_call": "action",
    "shell_call": "action",
    "tool_search_call": "arguments",
}
# The reader adds these to an item, for the turn.
PLACE_MEMBERS = ("output_index", "replaces")
_LABELS = ("type", "id", "call_id", "status", "execution", "caller", "created_by")


def is_run_by_client(item: dict[str, Any]) -> bool:
    """For an item that is not one of the user's own tools."""
    kind, execution, environment = str(item.get("type")), item.get("execution"), item.get("environment")
    if not item.get("call_id") or kind.endswith("_output"):
        return False
    is_hosted = type(environment) is dict and environment.get("type") != "local"
    return execution == "client" or (kind in BUILT_IN_CALLS and execution != "server" and not is_hosted)


def arguments_of(item: dict[str, Any]) -> Any:
    if item["type"] in BUILT_IN_CALLS:
        return item.get(BUILT_IN_CALLS[item["type"]]) or item.get("actions")
    return item.get("arguments") or {name: value for name, value in item.items() if name not in _LABELS}


def names_of(tools: list[Any]) -> set[str]:
    """The names of the request's tools, also in namespaces. `tool_search` stands for that built-in one."""
    listed = [tool for tool in tools if type(tool) is dict]
    listed += [tool for each in listed if type(each.get("tools")) is list for tool in each["tools"]]
    named = {str(tool.get("name")) for tool in listed if type(tool) is dict}
    return named | {"tool_search" for tool in listed if type(tool) is dict and tool.get("type") == "tool_search"}


def without_place(item: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in item.items() if name not in PLACE_MEMBERS}


def without_arguments(item: dict[str, Any]) -> dict[str, Any]:
    arguments = NAMED_CALLS.get(str(item.get("type")))
    return {name: value for name, value in without_place(item).items() if value is not None and name != arguments}


def without_text(item: dict[str, Any]) -> dict[str, Any]:
    """A message, less what other events give. One with several parts stays whole, to say where each ends."""
    content = item.get("content")
    parts = [part for part in content if type(part) is dict] if type(content) is list else []
    if len(parts) != 1:
        return without_place(item)
    blanks = {"text": "", "refusal": "", "annotations": [], "logprobs": []}
    return {**without_place(item), "content": [{name: blanks.get(name, value) for name, value in parts[0].items()}]}
