"""What a framer knows of the layer above it."""


class Receiver:
    """Takes the frames of one stream. Once it has `ended`, it is given nothing more."""

    def __init__(self) -> None:
        self.ended = False

    def frame(self, raw: bytes, bare: bool) -> bool:
        """Reads `raw` if it is whole JSON, and says whether it was. A `bare` one came with no framing around it."""
        raise NotImplementedError

    def end_marker(self) -> None:
        raise NotImplementedError

    def failure(self, report: bytes) -> None:
        """The framing says that this is an error. It raises."""
        raise NotImplementedError

    def check_for_failure(self, raw: bytes) -> None:
        """Raises if `raw`, which follows a broken frame, is a whole report of an error."""
        raise NotImplementedError

    def skipped(self, raw: bytes, in_event: bool) -> None:
        """Something that is no JSON was passed over: an event's data, or a line that is no field."""
        raise NotImplementedError

    def broken(self, problem: str, raw: bytes) -> None:
        """A frame cannot be read. It raises, unless the receiver is content to go on."""
        raise NotImplementedError

    def finish(self, inside_line: bool) -> None:
        """The input has ended between frames."""
        raise NotImplementedError


class Framer:
    """Cuts bytes into frames. Where the reads are cut changes nothing."""

    def feed(self, data: bytes) -> None:
        raise NotImplementedError

    def finish(self) -> None:
        raise NotImplementedError
