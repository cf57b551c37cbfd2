"""The Wi-Fi chip of the Pico W and the Pico 2 W. No emulator has it, and no board has run this."""

import time

import machine
import network  # type: ignore[import-not-found]

from wayside_node.compat import const
from wayside_node.uplink.radio import Failure
from wayside_node.uplink.sockets import Sockets

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

_POLL_MS = const(100)
_GRACE_S = const(15)  # beyond a step's deadline: lwIP gives up on a name within this
_REFUSALS = {-1: "could not be joined", -2: "was not found", -3: "refused the password"}


class Wifi(Sockets):
    """Looking up a name and checking a certificate can each outlast the watchdog, in one call.

    So while the radio is on a timer feeds it, until a step is overdue.
    """

    def __init__(self, feed: "Callable[[], None]", deadline_ms: int) -> None:
        super().__init__(feed, deadline_ms)
        self._left_s = 0
        self._timer: Any = None
        self._wlan: Any = None

    def begin_step(self) -> None:
        super().begin_step()
        self._left_s = self._deadline_ms // 1000 + _GRACE_S

    def _tick(self, timer: "Any") -> None:
        """It runs as a hard interrupt, so it must not allocate."""
        if self._left_s:
            self._left_s -= 1
            self._feed()

    def join(self, name: str, password: str) -> None:
        self.begin_step()
        self._timer = machine.Timer(period=1000, callback=self._tick, hard=True)
        self._wlan = wlan = network.WLAN(network.STA_IF)
        wlan.active(True)
        wlan.connect(name, password or None)
        while not wlan.isconnected():  # looking up a name before this can hang for good
            try:
                self.check_deadline(f"The network {name}")
            except Failure:
                # Only now, since the driver reports a failure and then tries again by itself.
                refusal = _REFUSALS.get(wlan.status(), "gave no address")
                raise Failure(f"The network {name} {refusal}")
            time.sleep_ms(_POLL_MS)  # type: ignore[attr-defined]

    def set_clock(self, utc_s: int) -> None:
        """Each time, since this clock stands still in a light sleep."""
        year, month, day, hour, minute, second, weekday = time.gmtime(utc_s)[:7]
        machine.RTC().datetime((year, month, day, weekday, hour, minute, second, 0))

    def leave(self) -> None:
        super().leave()
        if self._wlan:
            time.sleep_ms(_POLL_MS)  # type: ignore[attr-defined]  # for the last packets to go
            self._wlan.deinit()  # `active(False)` would leave the chip powered
        if self._timer:
            self._timer.deinit()
        self._wlan = self._timer = None
