"""A radio's steps on MicroPython's sockets, none of which is left to block."""

import errno
import os
import select
import socket
import struct
import time

from wayside_node.compat import const, ticks_since
from wayside_node.uplink.radio import Failure, Radio

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

_POLL_MS = const(200)
_TIME_MS = const(3000)  # a later answer would set the clock wrong
_NTP_BYTES = const(48)
_NTP_1970_S = 2_208_988_800


class Sockets(Radio):
    """A subclass joins and leaves the network."""

    def __init__(self, feed: "Callable[[], None]", deadline_ms: int) -> None:
        self._feed = feed
        self._deadline_ms = deadline_ms
        self._began = 0
        self._socket: Any = None
        self._stream: Any = None  # the socket, or TLS over it

    def begin_step(self) -> None:
        self._began = time.ticks_ms()  # type: ignore[attr-defined]
        self._feed()

    def check_deadline(self, who: str, most_ms: int = 0) -> None:
        self._feed()
        most_ms = min(most_ms or self._deadline_ms, self._deadline_ms)
        if ticks_since(time.ticks_ms(), self._began) >= most_ms:  # type: ignore[attr-defined]
            raise Failure(f"{who} did not answer in {most_ms // 1000} s")

    def set_clock(self, utc_s: int) -> None:
        """Set the clock that certificates are checked by, where the system does not."""

    def leave(self) -> None:
        for each in (self._stream, self._socket):
            try:
                if each:
                    each.close()
            except OSError:
                pass
        self._stream = self._socket = None

    def _open(self, host: str, port: int, kind: int) -> None:
        Sockets.leave(self)
        self.begin_step()
        try:
            # lwIP prints a warning if it is asked for any other kind. The address is the same.
            address = socket.getaddrinfo(host, port, socket.AF_INET, socket.SOCK_STREAM)[0][-1]
        except OSError:
            raise Failure(f"The name {host} was not found")
        self.begin_step()
        self._stream = self._socket = socket.socket(socket.AF_INET, kind)
        self._socket.setblocking(False)
        try:
            self._socket.connect(address)
        except OSError as error:
            if error.errno != errno.EINPROGRESS:
                raise Failure(f"{host} cannot be reached: {error}")

    def _await(self, event: int, who: str, most_ms: int = 0) -> int:
        poll: Any = select.poll()
        poll.register(self._stream, event)
        while True:
            self.check_deadline(who, most_ms)
            for _, happened in poll.poll(_POLL_MS):
                return int(happened)

    def utc_s(self, host: str, port: int) -> int:
        """Not `ntptime`, which takes any answer for the time, and fails after 2036."""
        self._open(host, port, socket.SOCK_DGRAM)
        token = os.urandom(8)  # the server sends it back
        try:
            self._socket.send(b"\x23" + bytes(39) + token)
            self._await(select.POLLIN, "The time server", _TIME_MS)
            answer = self._socket.recv(_NTP_BYTES)
        except OSError as error:
            raise Failure(f"The time server cannot be reached: {error}")
        sound = len(answer) == _NTP_BYTES and answer[24:32] == token
        if not sound or answer[0] >> 6 == 3 or not 1 <= answer[1] <= 15:
            raise Failure("The time server does not know the time")
        seconds, fraction = struct.unpack_from(">IB", answer, 40)
        return int((seconds - _NTP_1970_S) % (1 << 32) + (fraction >> 7))

    def connect(self, host: str, port: int, authorities: "list[bytes]", utc_s: int) -> None:
        self._open(host, port, socket.SOCK_STREAM)
        if self._await(select.POLLOUT, "The broker") & (select.POLLERR | select.POLLHUP):
            raise Failure(f"No broker listens at {host}, port {port}")
        if not authorities:
            return
        import tls  # type: ignore[import-not-found]

        self.set_clock(utc_s)
        context = tls.SSLContext(tls.PROTOCOL_TLS_CLIENT)
        context.verify_mode = tls.CERT_REQUIRED
        for certificate in authorities:
            context.load_verify_locations(certificate)
        # A handshake at once would have no deadline. The first write makes it, and sends nothing
        # of its own until the certificate has passed.
        self._stream = context.wrap_socket(
            self._socket, server_hostname=host, do_handshake_on_connect=False
        )

    def exchange(self, data: bytes, answer_bytes: int) -> bytes:
        self.begin_step()
        answer = b""
        try:
            while data:
                data = data[self._stream.write(data) or 0 :]
                if data:
                    self._await(select.POLLOUT, "The broker")
            while len(answer) < answer_bytes:
                more = self._stream.read(answer_bytes - len(answer))
                if more is None:
                    self._await(select.POLLIN, "The broker")
                elif more:
                    answer += more
                else:
                    raise Failure("The broker closed the connection")
        except ValueError as error:  # how MicroPython refuses a certificate
            raise Failure("The broker's certificate was refused: " + " ".join(str(error).split()))
        except OSError as error:
            raise Failure(f"The connection broke: {error}")
        return answer
