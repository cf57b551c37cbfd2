"""An emulated Raspberry Pi Pico, and the bench around it."""

import base64
import json
import subprocess
import tempfile
import threading
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any, Literal, Self

from wayside_node.errors import WaysideError
from wayside_sim.files import write_atomically
from wayside_sim.runtimes import disk
from wayside_sim.runtimes.cache import claimed
from wayside_sim.runtimes.errors import ScriptError
from wayside_sim.runtimes.image import load_firmware
from wayside_sim.runtimes.parts import (
    Latch,
    Microphones,
    PicoStatus,
    PinChange,
    PowerChange,
    Rtc,
    SleepState,
)
from wayside_sim.runtimes.toolkit import find_node, find_rp2040js

CYCLE_COUNTER = 0x40070000  # `machine.mem32` here counts cycles, modulo 2**29
PICO_MPY_FLAGS = 0x1306  # its `sys.implementation._mpy`: .mpy 6.3 for armv6m
_VSYS_CHANNEL = 3
_FOREVER_MS = 1e9
_NO_MICROPHONES = Microphones(halves=(None, None))
_RAW_PROMPT = "raw REPL; CTRL-B to exit\r\n>"

UsbState = Literal["open", "unread", "closed", "unplugged"]


def _vsys_counts(volts: float) -> int:
    return min(max(round(volts / 3 / 3.3 * 4096), 0), 4095)


def _text(latin1: str) -> str:
    return latin1.encode("latin-1").decode(errors="replace").replace("\r\n", "\n")


class Pico:
    """A Pico with `files` on its flash, just powered up, with a battery and a USB port.

    Time stands still except in `run` and `execute`, so a run repeats to the cycle. After `serve`
    it runs by itself instead. The file `flash`, if named, keeps the flash from one use to the
    next; `files` and `serial_number` apply only when it is new. `reference` leaves every
    instruction to rp2040js, which is many times slower.
    """

    def __init__(
        self,
        files: Mapping[str, bytes] | None = None,
        *,
        flash: str | Path | None = None,
        uf2: str | Path | None = None,
        serial_number: bytes = b"emulated",
        reference: bool = False,
        usb: UsbState = "open",
        latch: Latch | None = None,
        rtc: Rtc | None = None,
        microphones: Microphones | None = None,
    ) -> None:
        program = [find_node(), Path(__file__).with_name("emulator") / "main.mjs", find_rp2040js()]
        firmware = load_firmware(uf2)
        self._lock = threading.Lock()
        self._serving = False
        with ExitStack() as stack:
            if flash is None:
                folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="wayside-"))
                flash = Path(folder, "flash.bin")
            else:
                stack.enter_context(claimed(Path(flash)))
            self._flash = Path(flash).absolute()
            self._lay_flash(firmware, files or {}, serial_number)
            self._process = subprocess.Popen(
                [*program, self._flash, "reference" if reference else "fast"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
            )
            self._cleanup = stack.pop_all()
        try:
            parts = {"latch": latch, "rtc": rtc, "microphones": microphones or _NO_MICROPHONES}
            self._ask("start", usb=usb, **{name: p and asdict(p) for name, p in parts.items()})
        except BaseException:
            self.close()
            raise

    def _lay_flash(self, firmware: bytes, files: Mapping[str, bytes], number: bytes) -> None:
        content = b""
        if not self._flash.exists():
            content = disk.new_flash(files, number)
        elif self._flash.is_file() and self._flash.stat().st_size == disk.FLASH_BYTES:
            content = self._flash.read_bytes()
        if not disk.is_flash(content):
            raise WaysideError(
                f"{self._flash}: is not an emulated Pico's flash of format 1. Name a new file."
            )
        write_atomically(self._flash, firmware + content[len(firmware) :])

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._process.kill()
        with suppress(OSError, ValueError):
            self._process.communicate()
        self._cleanup.close()

    def _ask(self, request: str, **details: object) -> Any:
        assert self._process.stdin
        assert self._process.stdout
        with self._lock:
            with suppress(OSError):  # the empty answer below reports it
                self._process.stdin.write(json.dumps({"request": request, **details}).encode())
                self._process.stdin.write(b"\n")
                self._process.stdin.flush()
            line = self._process.stdout.readline()
        if not line:
            raise WaysideError("The emulated Pico stopped. Check it with: wayside doctor")
        answer = json.loads(line)
        if "error" in answer:
            raise WaysideError(f"The emulated Pico could not {request}: {answer['error']}")
        return answer["value"]

    def _run(
        self, ms: float, until: str | None, timeout_s: float, stop_at_reset: bool = False
    ) -> tuple[str, str]:
        if self._serving:
            raise WaysideError("This Pico runs by itself. Talk to it through its port.")
        ran = self._ask("run", ms=ms, until=until, timeoutS=timeout_s, stopAtReset=stop_at_reset)
        if ran["stop"] == "timeout":
            reason = f"it was still running after {timeout_s:g} s"
            raise ScriptError("pico", reason, _text(ran["text"]))
        if ran["stop"] == "fault":
            raise ScriptError("pico", f"a hard fault: {ran['fault']}", _text(ran["text"]))
        return ran["text"], ran["stop"]

    def run(self, ms: float, until: str | None = None, timeout_s: float = 600) -> str:
        """Let `ms` of emulated time pass, and return what the board printed.

        It stops early after the text `until`, and when the power is cut during a write.
        """
        wanted = None if until is None else until.encode().decode("latin-1")
        return _text(self._run(ms, wanted, timeout_s)[0])

    def write(self, data: str | bytes) -> None:
        """Type on the serial port."""
        raw = data.encode() if isinstance(data, str) else data
        self._ask("write", data=raw.decode("latin-1"))

    def execute(self, script: str, timeout_s: float = 600) -> str:
        """Interrupt what is running and run `script`. Returns its output; raises `ScriptError`."""
        for _ in range(10):  # a Ctrl-C during start-up is lost
            self.write("\r\x03")
            self._run(20, None, timeout_s)
            self.write("\r\x01")
            if self._run(3000, _RAW_PROMPT, timeout_s)[1] == "found":
                break
        else:
            raise ScriptError("pico", "Ctrl-C did not bring up MicroPython's prompt", "")
        self.write(script + "\n\x04")
        text, stop = self._run(_FOREVER_MS, "\x04>", timeout_s, stop_at_reset=True)
        text = _text(text.partition("OK")[2])
        if stop != "found":
            reasons = {"reset": "the board reset", "power": "the power was cut"}
            raise ScriptError("pico", reasons.get(stop, "it never ended"), text)
        output, _, traceback = text.removesuffix("\x04>").rpartition("\x04")
        if traceback:
            raise ScriptError("pico", traceback, output)
        return output

    def serve(self, number: int = 0, speed: float = 1, unplug_s: float | None = None) -> str:
        """Run freely, at most `speed` times as fast as real time. Returns the port's name.

        The port is a loopback socket, which mpremote and pyserial open like any other. As on
        USB, it serves one program at a time, and a reset drops that program. With `unplug_s`,
        the cable is pulled that long after the port is closed, and put back when it is opened.
        """
        number = self._ask("serve", number=number, speed=speed, unplugS=unplug_s)
        self._serving = True
        return f"socket://127.0.0.1:{number}"

    def status(self) -> PicoStatus:
        status = self._ask("status")
        if sleep := status["sleep"]:
            status["sleep"] = SleepState(**sleep | {"high_pins": tuple(sleep["high_pins"])})
        status["awake_ms_by_hz"] = {int(hz): ms for hz, ms in status["awake_ms_by_hz"].items()}
        status["uart_baud"] = tuple(status["uart_baud"])
        return PicoStatus(**status)

    def power_changes(self) -> list[PowerChange]:
        """When the board was switched on and off, and by what."""
        return [PowerChange(*change) for change in self._ask("powerTrace")]

    def stream_starts_ms(self) -> list[float]:
        """Each time that the ADC began to run freely, or DMA to store the I2S microphones."""
        return list(self._ask("streamStarts"))

    def erases(self) -> dict[int, int]:
        """How often each 4 KB block of the flash has been erased, if at all."""
        return {int(block): count for block, count in self._ask("erases").items()}

    def rtc_utc_s(self) -> float | None:
        """What the real-time clock shows, or None if there is none or it has lost the time."""
        utc_s: float | None = self._ask("rtc")
        return utc_s

    def files(self) -> dict[str, bytes]:
        """The files that are on the flash now."""
        return disk.unpack_files(self._flash.read_bytes()[disk.FILES_AT :])

    def set_pin(self, pin: int, high: bool, at_ms: float | None = None) -> None:
        """Drive a GPIO from outside, now or when `status().time_ms` reaches `at_ms`."""
        if not 0 <= pin < 30:
            raise WaysideError(f"A Pico has no GPIO {pin}. They run from 0 to 29.")
        self._ask("pin", pin=pin, high=bool(high), atMs=at_ms)

    def pin_changes(self) -> list[PinChange]:
        """When the board began or ceased to drive each pin high: the first 100,000 times."""
        return [PinChange(*change) for change in self._ask("trace")]

    def set_adc(self, channel: int, counts: int | None) -> None:
        """What a channel reads, in 12-bit counts, when nothing plays. It starts at 2048.

        With None its pin is unconnected, and follows the chip's pull resistors.
        """
        level = None if counts is None else min(max(int(counts), 0), 4095)
        self._ask("level", channel=channel, counts=level)

    def play(
        self,
        channel: int,
        counts: Any,
        rate_hz: float,
        at_ms: float | Literal["stream"] | None = None,
        over: bool = False,
    ) -> None:
        """Put a waveform of 12-bit counts on an ADC channel, now or at `at_ms`.

        With "stream", it starts as the ADC next starts to run freely, so that its first sample
        is the first converted. Several such clips take one start each. Where clips overlap the
        earlier is heard, unless this one is to go `over` it.
        """
        import numpy as np

        samples = np.clip(counts, 0, 4095).astype("<u2").tobytes()
        self._ask(
            "play",
            channel=channel,
            samples=base64.b64encode(samples).decode(),
            rateHz=rate_hz,
            atMs=None if at_ms == "stream" else at_ms,
            withStream=at_ms == "stream",
            over=over,
        )

    def play_i2s(self, samples: Any, at_ms: float | Literal["stream"] | None = None) -> None:
        """Let the I2S microphones hear pairs of samples at 8 kHz, timed as for `play`.

        A sample is the top 16 of a word's 24 bits. Each microphone adds its own noise.
        """
        self._ask(
            "playI2s",
            samples=base64.b64encode(samples.astype("<i2").tobytes()).decode(),
            atMs=None if at_ms == "stream" else at_ms,
            withStream=at_ms == "stream",
        )

    def set_settling(
        self,
        channel: int,
        rail_pin: int,
        stuck_ms: float,
        decay_ms: float = 50,
        counts: int = 4095,
    ) -> None:
        """Make a channel a sensor that `rail_pin` powers, and that reads 0 without it.

        Once powered it is stuck at `counts` for `stuck_ms`. It then nears its signal with the
        time constant `decay_ms`.
        """
        how = {"railPin": rail_pin, "stuckMs": stuck_ms, "decayMs": decay_ms, "counts": counts}
        self._ask("settling", channel=channel, **how)

    def set_i2c(self, address: int, registers: bytes) -> None:
        """Put a part on both I2C buses. A write's first byte picks one of its `registers`."""
        self._ask("i2c", address=address, registers=list(registers))

    def set_vsys(self, volts: float) -> None:
        """The supply that the board measures. It starts at 4.7 V."""
        self.set_adc(_VSYS_CHANNEL, _vsys_counts(volts))

    def set_battery_volts(self, volts: float) -> None:
        """What the board measures while USB is unplugged, in place of `set_vsys`'s figure."""
        self._ask("batteryLevel", counts=_vsys_counts(volts))

    def set_usb(self, state: UsbState) -> None:
        """The state of the serial port. "unplugged" also takes VBUS away."""
        self._ask("usb", state=state)

    def set_battery(self, fitted: bool) -> None:
        """Take the battery out, or put it in. USB powers the board without it."""
        self._ask("battery", fitted=fitted)

    def set_erase_ms(self, ms: float) -> None:
        """How long erasing a block of the flash takes. It starts at 0, and a Pico's takes 45."""
        self._ask("eraseTime", ms=ms)

    def cut_power_at_write(self, count: int) -> None:
        """Lose power halfway through the `count`th flash erase or program from now."""
        self._ask("cut", writes=count)

    def power_cycle(self) -> None:
        """Take the power away, if it is there, and bring it back."""
        self._ask("powerCycle")
