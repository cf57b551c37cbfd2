"""What the uplink takes from a board's radio, real or simulated."""


class Failure(Exception):
    """A step that failed. Its text is for the log, and never holds a password."""


class Radio:
    """Each call is one step, which ends by its deadline and keeps the watchdog fed."""

    def join(self, network: str, password: str) -> None:
        """Power the radio, and join the network."""
        raise NotImplementedError

    def leave(self) -> None:
        """Close any connection, and power the radio down. It never fails."""
        raise NotImplementedError

    def utc_s(self, host: str, port: int) -> int:
        """The time, from a time server."""
        raise NotImplementedError

    def connect(self, host: str, port: int, authorities: "list[bytes]", utc_s: int) -> None:
        """With `authorities`, by TLS: one of those certificates must vouch for `host` now."""
        raise NotImplementedError

    def exchange(self, data: bytes, answer_bytes: int) -> bytes:
        """Send all of `data`, and read so many bytes."""
        raise NotImplementedError
