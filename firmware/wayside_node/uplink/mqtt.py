"""As much of MQTT 5 as publishing takes. It subscribes to nothing.

Version 5, because only there does a broker say that it refused a message, or had no one for it.
"""

import struct

from wayside_node.compat import const
from wayside_node.uplink.radio import Failure

TYPE_CHECKING = False
if TYPE_CHECKING:
    from wayside_node.uplink.radio import Radio

CONNECT = const(0x10)
CONNACK = const(0x20)
PUBLISH = const(0x32)  # at least once
PUBACK = const(0x40)
_DISCONNECT = const(0xE0)
_CLEAN_START = const(0x02)
_KEEP_ALIVE_S = const(120)
_NO_SUBSCRIBER = const(0x10)
_FIRST_ERROR = const(0x80)
_MOST_ANSWER_BYTES = const(1024)
_REASONS = {
    0x01: "it does not speak MQTT 5",
    0x84: "it does not speak MQTT 5",
    0x86: "the user or the password is wrong",
    0x87: "the user or the password is wrong, or has no right to it",
    0x97: "its quota is used up",
}


def _field(text: str) -> bytes:
    data = text.encode()
    return struct.pack(">H", len(data)) + data


def _packet(kind: int, body: bytes) -> bytes:
    head, size = [kind], len(body)
    while size > 127:
        head.append(size & 127 | 128)
        size >>= 7
    return bytes(head + [size]) + body


def _refusal(what: str, reason: int) -> Failure:
    return Failure(f"The broker refused {what}: {_REASONS.get(reason, 'reason %d' % reason)}")


class Client:
    """Making one signs in, over a radio that is connected."""

    def __init__(self, radio: "Radio", name: str, user: str, password: str) -> None:
        self._radio = radio
        self._number = 0
        flags, fields = _CLEAN_START, _field(name)
        if user:
            flags, fields = flags | 0x80, fields + _field(user)
        if user and password:
            flags, fields = flags | 0x40, fields + _field(password)
        head = _field("MQTT") + struct.pack(">BBHB", 5, flags, _KEEP_ALIVE_S, 0)
        answer = self._ask(_packet(CONNECT, head + fields), CONNACK)
        if answer[1]:
            raise _refusal("the node", answer[1])

    def publish(self, topic: str, payload: bytes, retain: bool = False) -> bool:
        """It returns once the broker has it. False if the broker had no subscriber for it."""
        self._number = self._number % 0xFFFF + 1
        number = struct.pack(">H", self._number)
        body = _field(topic) + number + b"\0" + payload
        answer = self._ask(_packet(PUBLISH | retain, body), PUBACK)
        if answer[:2] != number:
            raise Failure("The broker acknowledged another message")
        reason = answer[2] if len(answer) > 2 else 0
        if reason >= _FIRST_ERROR:
            raise _refusal(topic, reason)
        return reason != _NO_SUBSCRIBER

    def close(self) -> None:
        self._radio.exchange(_packet(_DISCONNECT, b""), 0)

    def _ask(self, packet: bytes, wanted: int) -> bytes:
        kind, size = self._radio.exchange(packet, 2)
        if size > 127:
            size += (self._radio.exchange(b"", 1)[0] << 7) - 128
        if kind == _DISCONNECT and size:
            raise _refusal("to go on", self._radio.exchange(b"", 1)[0])
        if kind != wanted or not 2 <= size <= _MOST_ANSWER_BYTES:
            raise Failure("The answer is not MQTT's. Check the port, and mqtt:// or mqtts://")
        return self._radio.exchange(b"", size)
