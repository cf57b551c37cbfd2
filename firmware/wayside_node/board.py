"""Everything that the node's core takes from a board, real or simulated."""

from wayside_node.compat import const

TYPE_CHECKING = False
if TYPE_CHECKING:
    from array import array
    from collections.abc import Callable, Sequence
    from typing import Any

    from wayside_node.model import Model
    from wayside_node.power.chips import Chip
    from wayside_node.store.storage import Storage
    from wayside_node.uplink.radio import Radio

# Half of the RP2040's longest watchdog timeout: an expiry during sleep can hang the chip.
SLEEP_SLICE_MS = const(4000)
UNKNOWN_MV = const(0)
SECRETS_FILE = "uplink.json"


class Stream:
    """Sound from the ADC or from I2S, a block at a time: 12-bit counts, channels interleaved."""

    overruns = 0
    # How long before `next_block` returned its block had ended. A backlog makes it large.
    behind_ms = 0
    deaf = False  # whether it knows that no microphone answers

    def next_block(self) -> "array[int]":
        """Idle until a block is full. It stays valid until the next one is full."""
        raise NotImplementedError

    def close(self) -> None:
        raise NotImplementedError


class Board:
    """A method with a body is optional: the body is a board that lacks the part."""

    kind = "board"
    unique_id = "0"
    # The longest single `sleep`. A board without a watchdog may raise it.
    sleep_slice_ms = SLEEP_SLICE_MS
    clock_hz = 0  # what it runs at now, if it knows
    storage: "Storage"
    # Only on a board that has them:
    rtc: "Chip"
    latch: "Any"  # as `boards.latch.Latch`
    # True while a stream that began before the boot is waiting for `open_stream` to claim it.
    sampling_early = False
    # Called with each vehicle's fields, as on the console. It may return microjoules to charge.
    on_result: "Callable[[dict[str, Any]], int | None] | None" = None
    # Called with each quarter of an hour's message, for a radio of the user's. Likewise.
    on_quarter: "Callable[[bytes], int | None] | None" = None
    callback_blocks = False  # whether `on_result` takes real time, in which samples may be lost

    def attach(self, model: "Model", warn: "Callable[[str, str], None]") -> None:
        """Called once at boot. `warn(code, text)` reports a fault that the board contained."""

    # Time. Both counters wrap at 2^30.

    def ticks_ms(self) -> int:
        raise NotImplementedError

    def ticks_us(self) -> int:
        raise NotImplementedError

    def sleep(self, duration_ms: int, wake: bool) -> None:
        """Sleep at low power, until the trigger if `wake`. It may return early for any reason."""
        raise NotImplementedError

    def wait(self, duration_ms: int) -> None:
        """Stay awake for the whole of this time, feeding the watchdog: a warm-up, a window."""
        raise NotImplementedError

    def feed(self) -> None:
        """Feed the watchdog. Call it at least every four seconds."""

    # Sensors

    def triggered(self) -> bool:
        """Whether the trigger is active, or has been at any time since the last call."""
        raise NotImplementedError

    def power(self, sensor: str, on: bool) -> None:
        """Switch a sensor's rail. A sensor without one is always on."""

    def rails_off(self) -> None:
        """Switch off every rail and close any stream."""

    def read(self, sensor: str, attribute: int) -> int:
        """The model's reading of an attribute, or MISSING, from a sensor that is warm."""
        raise NotImplementedError

    def reserve_stream(self, pins: "Sequence[int]", rate_hz: int, block_samples: int) -> None:
        """Claim a stream's memory at boot, while a model can still give way to it."""

    def open_stream(self, pins: "Sequence[int]", rate_hz: int, block_samples: int) -> Stream:
        """Sample each pin `rate_hz` times a second; a block has `block_samples` of each."""
        raise NotImplementedError

    # Supply

    def supply_mv(self) -> int:
        """The battery's voltage, or UNKNOWN_MV."""
        return UNKNOWN_MV

    def on_usb(self) -> bool:
        return False

    # Telling the world

    def listened_to(self) -> bool:
        """Whether anything could read the console. If not, the node formats no lines."""
        return False

    def write(self, data: bytes, asked: bool) -> bool:
        """Send to the console; False if it was dropped.

        It never stalls, unless the line was `asked` for: then someone is there to read it.
        """
        return False

    def read_byte(self) -> int:
        """The next byte typed at the console, or -1."""
        return -1

    def led(self, on: bool) -> None:
        """Light the LED, where that costs no more than the LED."""

    def open_radio(self, deadline_ms: int) -> "Radio":
        """For a node with an uplink. No step of the radio's takes longer than the deadline."""
        raise NotImplementedError

    def secrets(self) -> bytes:
        """The JSON of SECRETS_FILE: the uplink's passwords and certificates."""
        raise NotImplementedError

    # Health

    def reset_cause(self) -> str:
        """Why the board started: "power", "reset", "unplugged", "watchdog" or "crash"."""
        return "power"

    def free_heap(self) -> int:
        """Bytes, or 0 where the question has no meaning."""
        return 0
