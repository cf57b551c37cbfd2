"""A board's own converter, streamed over USB. The board needs MicroPython and nothing of ours."""

import binascii
import queue
import threading
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from importlib.resources import files

import numpy as np

from wayside.device import maintenance, ports
from wayside.device.repl import Repl
from wayside.errors import WaysideError
from wayside_node.audio.framing import BLOCK, RATE_HZ
from wayside_sim.sound import Counts

Block = tuple[int, Counts]
"""A block's number since sampling began, and its samples by sensors. A gap means a loss."""

_ADC_PINS = range(26, 29)
_GPIO_PINS = range(30)
# The converter's address and DMA request, by chip.
_ADCS = {"RP2040": (0x4004C000, 36), "RP2350": (0x400A0000, 48)}
_SCRIPT = """
import binascii, sys
rails = [machine.Pin(pin, machine.Pin.OUT, value=1) for pin in {rails}]
stream = DmaStream({base}, {dreq}, {pins}, {rate_hz}, {block})
try:
    time.sleep_ms(1000)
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
    for rail in rails:
        rail.off()
"""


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


def _script(board: Repl, pins: Sequence[int], rails: Sequence[int]) -> str:
    machine = board.run("import sys\nprint(sys.implementation._machine)")
    adc = adc_of(machine)
    if adc is None:
        raise WaysideError(
            f"{board.port}: recording without loss needs an RP2040 or RP2350, and this is "
            f"{machine!r}. Record with another device, and cut it up with --from and --labels."
        )
    stream = files("wayside_node.boards").joinpath("stream_dma.py").read_text(encoding="utf-8")
    return stream + _SCRIPT.format(
        rails=list(rails), base=adc[0], dreq=adc[1], pins=list(pins), rate_hz=RATE_HZ, block=BLOCK
    )


@contextmanager
def board_blocks(
    port: str | None, pins: Sequence[int], rails: Sequence[int] = ()
) -> Iterator[Iterator[Block]]:
    """Sample `pins` with `rails` held high. A node that was running is restarted afterwards."""
    if not (set(pins) <= set(_ADC_PINS) and len(set(pins)) == len(pins)):
        raise WaysideError("A sensor's pin must be 26, 27 or 28, and each sensor needs its own.")
    if not set(rails) <= set(_GPIO_PINS) - set(pins):
        raise WaysideError("--power-pin: choose from 0 to 29, apart from the sensors' own pins.")
    with maintenance.stopped(ports.find_port(port), lambda _: None) as stopped:
        lines: queue.SimpleQueue[str | Exception] = queue.SimpleQueue()
        done = threading.Event()
        in_turn = sorted(pins)  # the converter's own order
        columns = [in_turn.index(pin) for pin in pins]
        script = _script(stopped.repl, in_turn, rails)

        # The board holds only two blocks, so the port is drained even while a clip is saved.
        def drain() -> None:
            try:
                with closing(stopped.repl.stream(script)) as printed:
                    for line in printed:
                        lines.put(line)
                        if done.is_set():
                            return
                raise WaysideError(f"{stopped.port}: the board stopped sending. Record again.")
            except Exception as error:
                lines.put(error)

        def blocks() -> Iterator[Block]:
            while isinstance(line := lines.get(), str):
                if block := decode_block(line, len(pins)):
                    yield block[0], block[1][:, columns]
            raise line

        reader = threading.Thread(target=drain, daemon=True)
        reader.start()
        try:
            yield blocks()
        finally:
            done.set()
            reader.join()
