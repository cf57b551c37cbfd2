"""The simulated node's radio. It reaches a real broker only if the scenario is `publishing`."""

import socket
import ssl
from collections.abc import Callable
from dataclasses import dataclass, field

from wayside_node.errors import WaysideError
from wayside_node.node import Node
from wayside_node.uplink.mqtt import CONNACK, CONNECT, PUBACK, PUBLISH
from wayside_node.uplink.radio import Failure, Radio


@dataclass(eq=False)
class Publishing:
    """The node's messages go to the broker that its settings name."""

    secrets: bytes = field(repr=False)
    """What `flash` would give the board."""
    first_utc_s: int
    collected: bool = False
    """Whether the broker had a subscriber, when it was last reached."""
    fault: str = ""
    """Why the last call failed, if it did."""
    _reached: bool = False

    def follow(self, node: Node) -> None:
        """A broker that was never reached is a mistake, and one that goes away later is not."""
        uplink, error = node.uplink, node.journal.last_error
        if not (uplink and uplink.calls):
            return
        self._reached |= uplink.calls > uplink.failures
        self.collected = uplink.collected
        self.fault = error.partition(": ")[2] if uplink.failures else ""
        if not self._reached:
            raise WaysideError(f"--publish: {self.fault}")


class SimRadio(Radio):
    """Joining takes a whole call's time, by `spend`. A broker within takes everything."""

    def __init__(self, spend: Callable[[], None], now_utc_s: Callable[[], int]) -> None:
        self._spend, self._now_utc_s = spend, now_utc_s
        self._answer = b""

    def join(self, network: str, password: str) -> None:
        self._spend()

    def leave(self) -> None:
        pass

    def utc_s(self, host: str, port: int) -> int:
        """The simulation's own time: no time server is asked."""
        return self._now_utc_s()

    def connect(self, host: str, port: int, authorities: list[bytes], utc_s: int) -> None:
        pass

    def exchange(self, data: bytes, answer_bytes: int) -> bytes:
        if data[:1] == bytes([CONNECT]):
            self._answer = bytes([CONNACK, 3, 0, 0, 0])
        elif data and data[0] & ~1 == PUBLISH:
            at = 2 + next(size for size, byte in enumerate(data[1:]) if byte < 128)
            at += 2 + int.from_bytes(data[at : at + 2], "big")
            self._answer = bytes([PUBACK, 2]) + data[at : at + 2]
        answer, self._answer = self._answer[:answer_bytes], self._answer[answer_bytes:]
        return answer


class PublishingRadio(SimRadio):
    """The same, over this computer's network."""

    def __init__(
        self, spend: Callable[[], None], now_utc_s: Callable[[], int], deadline_ms: int
    ) -> None:
        super().__init__(spend, now_utc_s)
        self._deadline_s = deadline_ms / 1000
        self._socket = socket.socket()

    def leave(self) -> None:
        self._socket.close()

    def connect(self, host: str, port: int, authorities: list[bytes], utc_s: int) -> None:
        self._socket.close()
        try:
            self._socket = socket.create_connection((host, port), self._deadline_s)
            self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            if authorities:
                context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
                context.load_verify_locations(cadata=b"".join(authorities))
                self._socket = context.wrap_socket(self._socket, server_hostname=host)
        except ssl.SSLCertVerificationError as error:
            why = error.verify_message.rstrip(".")
            raise Failure(f"The broker's certificate was refused: {why}") from None
        except OSError as error:
            why = error.strerror or str(error)
            raise Failure(f"{host}, port {port}, cannot be reached: {why}") from None

    def exchange(self, data: bytes, answer_bytes: int) -> bytes:
        answer = b""
        try:
            self._socket.sendall(data)
            while len(answer) < answer_bytes:
                if not (more := self._socket.recv(answer_bytes - len(answer))):
                    raise Failure("The broker closed the connection")
                answer += more
        except TimeoutError:
            raise Failure(f"The broker did not answer in {self._deadline_s:g} s") from None
        except OSError as error:
            raise Failure(f"The connection broke: {error.strerror}") from None
        return answer
