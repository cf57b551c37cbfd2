"""A board's own sound, streamed over USB. The board needs MicroPython and nothing of ours."""

import binascii
import queue
import threading
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing, contextmanager
from importlib.resources import files
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from wayside.device import maintenance, ports, transfer, update
from wayside.device.repl import Repl
from wayside.errors import WaysideError
from wayside.settings.schema import I2S_PINS
from wayside_node.audio.framing import BLOCK, MICROPHONE, RATE_HZ
from wayside_node.settings import Settings, parse_settings
from wayside_sim.sound import Counts

Block = tuple[int, Counts]
"""A block's number since sampling began, and its samples by sensors. A gap means a loss."""

WIRING_BLOCKS = 9  # by which the I2S driver has judged the wiring
_ADC_PINS = range(26, 29)
_GPIO_PINS = range(30)
# The converter's address and DMA request, by chip.
_ADCS = {"RP2040": (0x4004C000, 36), "RP2350": (0x400A0000, 48)}
_FAULT = "fault "
_SCRIPT = """
import binascii, sys
def tell(code, text):
    print("fault", stream.fault + ":", text)
rails = [machine.Pin(pin, machine.Pin.OUT, value=1) for pin in {rails}]
stream = {stream}
try:
    if {i2s}:
        stream.clock(True)
    time.sleep_ms({warm_up_ms})
    stream.start()
    served = 0
    while True:
        block = stream.next_block()
        text, check = binascii.b2a_base64(block), binascii.crc32(block)
        print(served + stream.overruns, check, end=" ")
        sys.stdout.buffer.write(text)
        served += 1
finally:
    stream.close()
    if {i2s}:
        stream.clock(False)
    for rail in rails:
        rail.off()
"""


class Wiring(NamedTuple):
    pins: Sequence[int]
    """SCK, WS and SD of two I2S microphones, or else each sensor's ADC pin."""
    rails: Sequence[int] = ()
    i2s: bool = False
    warm_up_ms: int = 1000

    @classmethod
    def of_i2s(cls, node: Settings) -> "Wiring":
        audio = node.audio
        pins = audio.sck_pin, audio.ws_pin, audio.microphone_pin
        return cls(pins, list(node.rails.values()), True, audio.warm_up_ms)


class Miswired(WaysideError):
    """What the I2S driver found. `fault` is its name for that."""

    def __init__(self, fault: str, text: str) -> None:
        super().__init__(f"{text[0].upper()}{text[1:]}.")
        self.fault = fault


def decode_block(line: str, lanes: int) -> Block | None:
    """None for a line that was damaged on its way."""
    try:
        number, check, text = line.split()
        data = binascii.a2b_base64(text)
        if len(data) == 2 * BLOCK * lanes and binascii.crc32(data) == int(check):
            return int(number), np.frombuffer(data, "<u2").reshape(BLOCK, lanes)
    except ValueError:
        pass
    return None


def adc_of(machine: str) -> tuple[int, int] | None:
    """The converter's address and DMA request, if this board's chip is an RP2."""
    return next((adc for chip, adc in _ADCS.items() if chip in machine), None)


def sampled(board: Repl, wiring: Wiring) -> Generator[Block]:
    """Blocks without end, from the firmware's own driver. Raises `Miswired`."""
    machine = board.run("import sys\nprint(sys.implementation._machine)")
    adc = adc_of(machine)
    if adc is None:
        raise WaysideError(
            f"{board.port}: recording without loss needs an RP2040 or RP2350, and this is "
            f"{machine!r}. Record with another device, and cut it up with --from and --labels."
        )
    if wiring.i2s:
        module, columns = "i2s_viper.py", [0, 1]
        stream = f"I2sStream({tuple(wiring.pins)}, {RATE_HZ}, {BLOCK}, tell)"
    else:
        in_turn = sorted(wiring.pins)  # the converter's own order
        module, columns = "stream_dma.py", [in_turn.index(pin) for pin in wiring.pins]
        stream = f"DmaStream({adc[0]}, {adc[1]}, {in_turn}, {RATE_HZ}, {BLOCK})"
    board.run(files("wayside_node.boards").joinpath(module).read_text(encoding="utf-8"))
    script = _SCRIPT.format(**wiring._asdict() | {"rails": list(wiring.rails)}, stream=stream)
    with closing(board.stream(script)) as lines:
        for line in lines:
            if line.startswith(_FAULT):
                raise Miswired(*line.removeprefix(_FAULT).split(": ", 1))
            if block := decode_block(line, len(columns)):
                yield block[0], block[1][:, columns]
    raise WaysideError(f"{board.port}: the board stopped sending. Try again.")


def _own_wiring(board: maintenance.StoppedBoard) -> Wiring:
    """The microphones of the installed node, or on a blank board those of `wayside init`."""
    names = update.parts_named_by(update.Survey.of(board).main)
    sizes = board.call("sizes", update.FOLDER)
    for name in names:
        if name.startswith("settings") and name in sizes:
            text = transfer.get_file(board.call, f"{update.FOLDER}/{name}", sizes[name])
            node = parse_settings(text)
            if node.audio.i2s:
                return Wiring.of_i2s(node)
            return Wiring(node.audio.stream_pins([MICROPHONE]), list(node.rails.values()))
    return Wiring(list(I2S_PINS.values()), i2s=True)


@contextmanager
def board_blocks(
    port: str | None, pins: Sequence[int] = (), rails: Sequence[int] = ()
) -> Iterator[Iterator[Block]]:
    """Sample the ADC's `pins` with `rails` held high, or with no pins the board's own microphones.

    A node that was running is restarted afterwards.
    """
    if not (set(pins) <= set(_ADC_PINS) and len(set(pins)) == len(pins)):
        raise WaysideError("A sensor's pin must be 26, 27 or 28, and each sensor needs its own.")
    if not set(rails) <= set(_GPIO_PINS) - set(pins):
        raise WaysideError("--power-pin: choose from 0 to 29, apart from the sensors' own pins.")
    with maintenance.stopped(ports.find_port(port), lambda _: None) as stopped:
        wiring = Wiring(pins, rails) if pins else _own_wiring(stopped)
        waiting: queue.SimpleQueue[Block | Exception] = queue.SimpleQueue()
        done = threading.Event()

        # The board holds only a block or two, so the port is drained even while a clip is saved.
        def drain() -> None:
            try:
                with closing(sampled(stopped.repl, wiring)) as coming:
                    for block in coming:
                        waiting.put(block)
                        if done.is_set():
                            return
            except Exception as error:
                waiting.put(error)

        def blocks() -> Iterator[Block]:
            while not isinstance(block := waiting.get(), Exception):
                yield block
            raise block

        reader = threading.Thread(target=drain, daemon=True)
        reader.start()
        try:
            rest = blocks()
            try:
                first = list(islice(rest, WIRING_BLOCKS * wiring.i2s))
            except Miswired as error:
                if error.fault != "no answer":
                    raise
                raise WaysideError(f"{error} For an analog one, give --microphone-pin.") from None
            yield chain(first, rest)
        finally:
            done.set()
            reader.join()
