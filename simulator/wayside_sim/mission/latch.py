"""A simulated board's real-time clock and power latch."""

from wayside_node.energy.ledger import AWAKE
from wayside_node.power.chips import Chip
from wayside_node.power.latch import FADING_MS
from wayside_node.settings import NO_PIN, Settings
from wayside_sim.mission.board import NEVER_US, SimBoard
from wayside_sim.mission.scenario import Latching
from wayside_sim.mission.supply import Supply

SAMPLING_MS = 120  # from power to the first sample, on the emulated Pico
_DAY_S = 86_400


class SimRtc(Chip):
    """It was set when the mission began, and it keeps perfect time."""

    def __init__(self, board: SimBoard, utc_s: int) -> None:
        self.rings_us = NEVER_US
        self._board = board
        self._zero_s = utc_s

    def read(self) -> int:
        return self._zero_s + self._board.now_us // 1_000_000

    def set(self, utc_s: int) -> None:
        self._zero_s += utc_s - self.read()

    def wake_at(self, utc_s: int) -> None:
        self.rings_us = (utc_s - self._zero_s) * 1_000_000

    def alarm_s(self) -> int:
        if self.rings_us == NEVER_US:
            return -1
        return (self._zero_s + self.rings_us // 1_000_000) % _DAY_S

    def alarmed(self) -> bool:
        return self._board.now_us >= self.rings_us

    def cancel(self) -> None:
        self.rings_us = NEVER_US


class SimLatch:
    """To the firmware it is a `boards.latch.Latch`. The mission asks it when the board boots."""

    def __init__(
        self, board: SimBoard, rtc: SimRtc, supply: Supply, settings: Settings, times: Latching
    ) -> None:
        self.off = False
        self.wakes = 0
        self._board, self._rtc, self._supply, self._settings = board, rtc, supply, settings
        self._boot_us = times.boot_ms * 1000
        self._powered_us = 0
        self._muted = self.was_triggered = False
        board.backlog_blocks = max(2, settings.backlog_blocks)

    def on_ms(self) -> int:
        return (self._board.now_us - self._powered_us) // 1000

    def release(self, muted: bool) -> None:
        self._muted = muted and self._settings.mute_pin != NO_PIN
        self._muted |= self._settings.wake != "pin"
        self._board.power_off_us = self._board.now_us + FADING_MS * 1000

    def hold(self) -> None:
        """The node also calls this as `PowerOff` unwinds its step, when it is too late."""
        self.off = self._board.now_us >= self._board.power_off_us
        self._board.power_off_us = NEVER_US

    def wait(self, until_us: int) -> bool:
        """Stay off until that time. True if a trigger or the alarm switches it on before."""
        board = self._board
        board.catch_up()
        on_us = min(self._rtc.rings_us, NEVER_US if self._muted else board.coming.start_us)
        off_us = max(0, min(on_us, until_us) - board.now_us)
        self._supply.off_us += off_us
        board.now_us += off_us
        self.wakes += on_us < until_us
        return on_us < until_us

    def boot(self) -> int:
        """Pass the time of a boot, sampling for most of it. Returns its microseconds."""
        board = self._board
        self.off = False
        self._powered_us = board.now_us
        board.catch_up()
        board.worked(AWAKE, SAMPLING_MS * 1000)
        board.triggered()
        self.was_triggered = board.triggered()  # its level now, and no edge before
        if self._settings.backlog_pins:
            board.sampling_early, board.sampling_since_us = True, board.now_us
            for sensor in self._settings.rails:
                board.power(sensor, True)
        board.worked(AWAKE, self._boot_us - SAMPLING_MS * 1000)
        board.triggered()  # the pin has had no handler, so its edges until now are lost
        return self._boot_us
