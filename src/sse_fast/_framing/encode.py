"""Events to bytes."""


def encode_event(data: str, event: str | None = None, id: str | None = None, retry: int | None = None) -> bytes:
    """One event in wire form. No text can forge a field or another event; CR and CRLF in `data` read back as LF."""
    if not isinstance(data, str):
        raise TypeError(f"data must be str, not {type(data).__name__}")
    head = ""
    if event is not None:
        head += _field("event", event)
    if id is not None:
        if "\0" in id:
            raise ValueError("id must not contain NUL: readers ignore such an id")
        head += _field("id", id)
    if retry is not None:
        if type(retry) is not int or retry < 0:
            raise ValueError(f"retry must be a whole number of milliseconds, not {retry!r}")
        head += f"retry: {retry}\n"
    if "\r" in data:
        data = data.replace("\r\n", "\n").replace("\r", "\n")
    lines = data.replace("\n", "\ndata: ")
    return f"{head}data: {lines}\n\n".encode()


def envelope(event: str | None = None) -> tuple[bytes, bytes]:
    """What goes before and after one line of data to make it an event."""
    before, _, after = encode_event("\0", event).rpartition(b"\0")
    return before, after


def _field(name: str, value: str) -> str:
    if "\n" in value or "\r" in value:
        raise ValueError(f"{name} must not contain a line end: {value!r}")
    return f"{name}: {value}\n"
