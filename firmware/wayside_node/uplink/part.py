"""The part that sends the log's quarters and the node's health to an MQTT broker."""

import json
from binascii import a2b_base64, crc32

from wayside_node.compat import const
from wayside_node.energy.effort import SHUTDOWN
from wayside_node.energy.ledger import AWAKE, RADIO
from wayside_node.errors import WaysideError
from wayside_node.part import Part
from wayside_node.settings import Record
from wayside_node.store import frames
from wayside_node.store.quarters import HOUR_S, QUARTER_S
from wayside_node.uplink.message import bundle, introduction, message
from wayside_node.uplink.mqtt import Client
from wayside_node.uplink.outbox import CURSOR_NUMBERS, Outbox
from wayside_node.uplink.radio import Failure

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from wayside_node.node import Node
    from wayside_node.uplink.home_assistant import HomeAssistant
    from wayside_node.uplink.radio import Radio

_DAY_S = const(86_400)
_FIRST_S = const(30)  # after a boot: long enough for `flash` to have finished with the node
_SPREAD_S = const(240)  # so that a town's nodes do not all call at once
_MOST_DOUBLINGS = const(3)
_MOST_BLOCKS = const(400)  # in one call: over a month
_DRIFT_S = const(2)
_OWN_NUMBERS = const(2)  # saved before the cursors


class Link(Record):
    """node.toml's [uplink]. The passwords and the certificates are in the board's `secrets`."""

    network = host = user = ""
    port = 8883
    tls = home_assistant = True
    topic = "wayside"
    every_s = 3600
    deadline_s = 20
    time_host = ""
    time_port = 123
    radio_uw = 0  # on top of the board's own


class Uplink(Part):
    """Each quarter goes in two calls, since a broker that crashes forgets what it had just taken.

    So there are two cursors: what has been sent once, and what has been sent twice.
    """

    kind = frames.UPLINK
    deafens = True

    def __init__(self, node: "Node") -> None:
        self._node = node
        self._link = link = Link(node.settings.uplink, "settings: uplink.")
        self._journal = journal = node.journal
        self._outbox = Outbox(node.board, journal)
        self._topic = link.topic + "/" + node.board.unique_id
        self._once = self._twice = [0] * CURSOR_NUMBERS
        self.calls = self.failures = 0  # since the boot, and since the last that worked
        self.collected = False  # whether the broker had a subscriber, at the last call
        self._time_due_s = 0
        self.due_s = node.meter.uptime_s + _FIRST_S
        self._assistant: HomeAssistant | None = None
        if link.home_assistant:
            from wayside_node.uplink import home_assistant

            own = (node.board.unique_id, node.settings, node.model.classes)
            self._assistant = home_assistant.HomeAssistant(*own)
            journal.totals.on_packed = self._assistant.add

    def save(self) -> "list[int]":
        counts = self._assistant.counts if self._assistant else []
        return [self.failures, self._journal.log.identity] + self._once + self._twice + counts

    def resume(self, saved: "list[int]", woke: bool) -> None:
        middle = _OWN_NUMBERS + CURSOR_NUMBERS
        end = middle + CURSOR_NUMBERS
        if len(saved) < end:
            return
        self._once, self._twice = saved[_OWN_NUMBERS:middle], saved[middle:end]
        assistant = self._assistant
        same = saved[1] == self._journal.log.identity
        if assistant and same and len(saved) == end + len(assistant.counts):
            assistant.counts = saved[end:]
        # If the call itself brought the node down, it must not do so again at once.
        if saved[0] > 0 and self._node.board.reset_cause() in ("watchdog", "crash"):
            self.failures = saved[0]
            self.due_s += self._wait_s(self.failures)

    def status(self) -> "dict[str, int]":
        return {"uplink_failures": self.failures}

    def _wait_s(self, failures: int) -> int:
        """Longer after each failure, and on a battery that affords only part of the listening."""
        thrift = max(1, 50 // max(self._node.pacing.percent, 1))
        backoff = 1 << min(max(failures - 1, 0), _MOST_DOUBLINGS)
        return min(self._link.every_s * max(thrift, backoff), _DAY_S)

    def _plan(self) -> None:
        """The next call comes just after the last quarter that it can take is complete."""
        node, totals = self._node, self._journal.totals
        wait_s = self._wait_s(self.failures)
        after_s = totals.late_s + 1 + crc32(node.board.unique_id.encode()) % _SPREAD_S
        grid_s = QUARTER_S if wait_s % HOUR_S else HOUR_S
        latest_s = node.meter.uptime_s + wait_s - after_s
        self.due_s = totals.end_after(latest_s - grid_s, grid_s) + after_s

    def run(self) -> None:
        node, journal = self._node, self._journal
        if journal.stage == SHUTDOWN and "shutdown" not in (journal.news or ()):
            self._plan()  # it has said its last
            return
        self.failures += 1  # until it has worked, in case the node does not live to say so
        self._plan()
        node.flush()
        if not journal.writable:  # the radio would brown the board out
            return
        self.calls += 1
        radio = node.board.open_radio(self._link.deadline_s * 1000)
        node.meter.charge(AWAKE)
        try:
            self._call(radio)
        except Failure as failure:
            journal.warn("uplink", f"{failure}.")
        except (OSError, MemoryError) as error:
            journal.warn("uplink", f"The radio failed: {error!r}.")
        finally:
            radio.leave()
            self._charge()
        self._plan()
        node.flush()

    def _charge(self) -> None:
        meter = self._node.meter
        meter.ledger.charge_time(RADIO, self._link.radio_uw, meter.charge(RADIO))

    def _call(self, radio: "Radio") -> None:
        link = self._link
        keys = self._keys()
        authorities = [a2b_base64(text) for text in keys.get("authorities", ()) if link.tls]
        if link.tls and not authorities:
            raise Failure("It has no certificate to check the broker's by. Flash the node again")
        radio.join(link.network, keys.get("wifi_password", ""))
        self._take_time(radio)
        zero_s = self._journal.zero_s
        if authorities and not zero_s:
            raise Failure("It cannot check the broker's certificate until it knows the time")
        radio.connect(link.host, link.port, authorities, zero_s + self._node.meter.uptime_s)
        name = "wayside-" + self._node.board.unique_id
        client = Client(radio, name, link.user, keys.get("broker_password", ""))
        self.collected = self._send_log(client)
        self.failures = 0
        self._journal.mended("uplink")
        if self._assistant:
            self._send_sensors(client, self._assistant)
        elif not self.collected:
            self._journal.warn("uplink", "Nobody collects its messages. Run `wayside collect`.")
        client.close()

    def _keys(self) -> "dict[str, Any]":
        """Read for each call, so that nothing that lasts holds a password."""
        try:
            return json.loads(self._node.board.secrets())
        except (OSError, ValueError):
            raise Failure("Its passwords are missing. Flash the node again")

    def _take_time(self, radio: "Radio") -> None:
        node, link, meter = self._node, self._link, self._node.meter
        if not link.time_host or meter.uptime_s < self._time_due_s:
            return
        try:
            utc_s = radio.utc_s(link.time_host, link.time_port)
            self._charge()
            if abs(utc_s - self._journal.zero_s - meter.uptime_s) >= _DRIFT_S:
                node.set_time(utc_s)
        except (Failure, WaysideError) as failure:
            self._journal.warn("time", str(failure).rstrip(".") + ".")
            return
        self._journal.mended("time")
        self._time_due_s = meter.uptime_s + _DAY_S

    def _publish(self, client: Client, identity: int, messages: "list[bytes]") -> bool:
        about = introduction(identity, self._outbox.identity_text(identity))
        return client.publish(self._topic + "/log", bundle(about + messages))

    def _send_log(self, client: Client) -> bool:
        """False if the broker has no subscriber, in which case the cursors wait for one."""
        node, journal = self._node, self._journal
        origin = (journal.log.identity, journal.log.boot, journal.zero_s)
        more = [node.pacing.days_left, self._wait_s(0)]
        news = journal.news or {}
        records = list(news.values()) + [journal.beat(node.watch.early_wakes, more)]
        health = [message(each[0], origin, each[frames.RECORD_HEADER_BYTES :]) for each in records]
        heard = self._publish(client, origin[0], health)
        news.clear()
        if not heard:
            return False
        before = self._once
        for count, (origin, block, quarters, cursor) in enumerate(self._outbox.after(self._twice)):
            for quarter in quarters:
                block.add(quarter, quarter.ends_s)
            totals = [message(frames.QUARTERS, origin, block.data)]
            if count == _MOST_BLOCKS or not self._publish(client, origin[0], totals):
                break
            self._once, self._twice = max(self._once, cursor), min(before, cursor)
        return True

    def _send_sensors(self, client: Client, assistant: "HomeAssistant") -> None:
        node, topic = self._node, self._topic + "/state"
        for place, sensor in assistant.discovery(topic, 3 * self._wait_s(0)):
            client.publish(place, sensor, True)
        client.publish(topic, assistant.state(node.gauge.supply_mv, node.pacing.days_left), True)
        assistant.sent()
