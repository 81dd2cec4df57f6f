"""Where a reader puts its events."""


class Outbox:
    def append(self, event: object) -> int:
        raise NotImplementedError

    def flush(self) -> None:
        """Gives what is held back, as the stream has failed."""
