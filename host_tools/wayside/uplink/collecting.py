"""Adding nodes' messages to an export, from a broker or from a file of them."""

import hashlib
import math
import os
import socket
import ssl
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import paho.mqtt.client as mqtt
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties

from wayside.errors import WaysideError
from wayside.logs.appending import Appender
from wayside.logs.dating import Record
from wayside.settings.broker import SECRETS_FILE, Broker
from wayside.tables.streams import read_lines
from wayside.text import printable
from wayside.uplink.messages import MOST_BYTES, Receiver, Unreadable
from wayside_sim.files import unwritable

_MOST_IN_FLIGHT = 500  # messages that the broker may send before it hears of any
_MOST_WAITING = 5000  # records
_QUIET_S = 0.05  # with no message for this long, those that wait are written
_DRAINED_S = 0.3  # and with none for this long, the broker has no more
_ANSWER_S = 10
_RETRY_S = 1
_NEVER_EXPIRES = 0xFFFFFFFF


class Collection:
    """An export, and beside it a file of the messages that could not be read."""

    def __init__(self, path: Path, note: Callable[[str], None]) -> None:
        self.path = path
        self.aside_path = path.with_name(f"{path.stem}.set-aside.txt")
        self.messages = self.added = self.set_aside = 0
        self.note = note
        self.waiting: list[Record] = []
        self._export = Appender(path)

    def take(self, name: str, data: bytes, receiver: Receiver) -> None:
        """It waits for `save`. One that is set aside is on the disk at once."""
        self.messages += 1
        try:
            self.waiting += receiver.records(data)
        except Unreadable as why:
            self.put_aside(f"{name[:200]} {why}", data[: 4 * MOST_BYTES].hex())

    def put_aside(self, why: str, line: str = "") -> None:
        self.set_aside += 1
        self.note(f"warning: {why}. It was set aside.")
        try:
            with self.aside_path.open("a", encoding="utf-8") as file:
                file.write(f"# {printable(why)}\n{line}\n")
                file.flush()
                os.fsync(file.fileno())
        except OSError as error:
            raise unwritable(self.aside_path, error) from None

    def save(self) -> None:
        self.added += self._export.add(self.waiting)
        self.waiting = []


def _hexadecimal_lines(path: Path) -> Iterator[tuple[str, bytes | None]]:
    for number, line in enumerate(read_lines(path), 1):
        if text := line.partition("#")[0].strip():
            data = None
            with suppress(ValueError):
                data = bytes.fromhex(text)
            yield f"{path}, line {number}", data


def collect_file(path: Path, collection: Collection) -> None:
    """From a message a line, in hexadecimal. A node may introduce itself anywhere in it."""
    if path.resolve() == collection.aside_path.resolve():
        raise WaysideError(f"{path}: is where messages are set aside. Rename it, and try again.")
    receiver, sound = Receiver(), False
    for _, data in _hexadecimal_lines(path):
        with suppress(Unreadable):
            receiver.meet(data or b"")
            sound = True
    if not sound:
        raise WaysideError(
            f"{path}: holds no message that this Wayside reads. Give a file with a message on "
            "each line, in hexadecimal, or a broker's address."
        )
    for name, data in _hexadecimal_lines(path):
        collection.take(name, data or b"", receiver)
        if len(collection.waiting) >= _MOST_WAITING:
            collection.save()
    collection.save()


def session_for(path: Path) -> str:
    """The same for each run that adds to one file on one computer."""
    place = os.fsencode(f"{socket.gethostname()}\0{path.resolve()}")
    return "wayside" + hashlib.sha256(place).hexdigest()[:16]


class Subscription:
    """A lasting session, in which the broker keeps each message until it is on the disk here."""

    def __init__(self, broker: Broker, password: str, ca_file: Path | None, session: str) -> None:
        self._broker = broker
        self._client = client = mqtt.Client(
            CallbackAPIVersion.VERSION2, session, protocol=mqtt.MQTTv5, manual_ack=True
        )
        if broker.user:
            client.username_pw_set(broker.user, password or None)
        if broker.tls:
            try:
                client.tls_set_context(ssl.create_default_context(cafile=ca_file))
            except OSError:
                raise WaysideError(f"{ca_file}: is not a file of certificates in PEM.") from None
        client.on_connect, client.on_subscribe = self._connected, self._subscribed
        client.on_message = lambda _client, _data, message: self._arrived.append(message)
        self._arrived: list[mqtt.MQTTMessage] = []
        self._listening = False
        self._unanswered = 0  # requests to subscribe

    def _connected(self, _client: Any, _data: Any, _flags: Any, reason: Any, _more: Any) -> None:
        if reason.is_failure and reason.getName() in ("Server unavailable", "Server busy"):
            raise ConnectionError(reason.getName())
        if reason.is_failure:
            raise WaysideError(
                f"{self._broker}: refused the connection ({reason}). It must speak MQTT 5. Check "
                f"the user, as in mqtts://USER@HOST, and broker_password in {SECRETS_FILE}."
            )
        self._subscribe()

    def _subscribe(self) -> None:
        self._client.subscribe(f"{self._broker.topic}/+/log", qos=1)
        self._unanswered += 1

    def _subscribed(self, _client: Any, _data: Any, _id: Any, reasons: Any, _more: Any) -> None:
        if reasons[0].value != 1:
            raise WaysideError(
                f"{self._broker}: will not keep {self._broker.topic}/+/log for this user "
                f"({reasons[0]}). Allow it to subscribe with QoS 1."
            )
        self._listening = True
        self._unanswered -= 1

    def collect(self, collection: Collection, seconds: float | None = None) -> None:
        """For so long, or until Ctrl-C. Once it has been connected, it outlasts any break."""
        ends_s = math.inf if seconds is None else time.monotonic() + seconds
        connected_once = told = False
        while True:
            try:
                self._serve(collection, ends_s)
                return
            except ssl.SSLCertVerificationError as error:
                raise WaysideError(
                    f"{self._broker}: its certificate was refused ({error.verify_message}). Check "
                    "the name, or give its authority's certificate with --ca-file."
                ) from None
            except OSError as error:
                why = error.strerror or str(error)
                if not (connected_once := connected_once or self._listening):
                    raise WaysideError(
                        f"{self._broker}: cannot be reached ({why}). Check that the broker runs, "
                        "its port, and mqtt:// or mqtts://."
                    ) from None
                if self._listening or not told:
                    collection.note(f"warning: {self._broker} was lost ({why}). Trying again.")
                told = True
            if time.monotonic() + _RETRY_S >= ends_s:
                return
            time.sleep(_RETRY_S)

    def _serve(self, collection: Collection, ends_s: float) -> None:
        client, broker = self._client, self._broker
        self._listening, self._unanswered = False, 0
        asked = Properties(PacketTypes.CONNECT)
        asked.SessionExpiryInterval, asked.ReceiveMaximum = _NEVER_EXPIRES, _MOST_IN_FLIGHT
        client.connect(broker.host, broker.port, _ANSWER_S, clean_start=False, properties=asked)
        answer_by_s = time.monotonic() + _ANSWER_S
        heard_s, unsaved = math.inf, []
        try:
            # Whatever the time, it first takes all that the broker has kept.
            while self._unanswered or time.monotonic() < max(ends_s, heard_s + _DRAINED_S):
                status = client.loop(_QUIET_S)
                arrived, self._arrived = self._arrived, []
                for message in arrived:
                    # Each bundle introduces its own node, so nothing is kept between them.
                    name = f"A message on {message.topic}"
                    collection.take(name, bytes(message.payload), Receiver())
                    unsaved.append((message.mid, message.qos))
                if status:
                    collection.save()  # a broker that has crashed may not send them again
                    raise ConnectionError(mqtt.error_string(status).rstrip("."))
                busy = bool(unsaved)
                full = len(unsaved) >= _MOST_IN_FLIGHT or len(collection.waiting) >= _MOST_WAITING
                if full or not arrived:
                    self._settle(collection, unsaved)
                    if busy and time.monotonic() >= ends_s - _ANSWER_S:
                        self._subscribe()  # its answer follows what a slow broker still holds
                if not self._listening and not busy and time.monotonic() > answer_by_s:
                    raise TimeoutError(f"no answer in {_ANSWER_S} s")
                if self._listening and (busy or heard_s == math.inf):
                    heard_s = time.monotonic()
        finally:
            client.disconnect()

    def _settle(self, collection: Collection, unsaved: list[tuple[int, int]]) -> None:
        collection.save()
        for number, qos in unsaved:
            self._client.ack(number, qos)
        unsaved.clear()
