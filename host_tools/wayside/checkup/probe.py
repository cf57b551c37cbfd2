"""The calls of firmware/probe.py on a stopped board."""

import binascii
import json
from collections.abc import Generator, Sequence
from contextlib import closing
from importlib.resources import files
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wayside.device.maintenance import StoppedBoard
from wayside.device.repl import Repl
from wayside.errors import WaysideError
from wayside.recording.capture import adc_of
from wayside.shipped import shipped
from wayside_node.audio.framing import BLOCK, RATE_HZ

DARK_BLOCKS = 2  # sampled before the sensors are powered
_PATIENCE_S = 60


class Block(NamedTuple):
    end_ms: int  # after the sensors were powered
    trigger_high: bool
    trigger_edges: int
    counts: dict[int, NDArray[np.float64]]  # by pin


class Probe:
    """The board needs MicroPython, and nothing of ours."""

    def __init__(self, board: StoppedBoard, machine: str) -> None:
        self.board = board
        self.adc = adc_of(machine)
        self._loaded_on: Repl | None = None

    @property
    def _repl(self) -> Repl:
        repl = self.board.repl
        if repl is not self._loaded_on:
            repl.run((shipped("firmware") / "probe.py").read_text(encoding="utf-8"))
            self._loaded_on = repl
        return repl

    def call(self, function: str, *arguments: object, wait_s: float = 0) -> Any:
        script = f"print('\\n' + json.dumps({function}(*{arguments!a})))"
        return json.loads(self._repl.run(script, _PATIENCE_S + wait_s).splitlines()[-1])

    def _stream(self, pins: list[int]) -> str:
        """Sends the firmware's own sampler, and returns the expression that makes one."""
        if not pins:
            return "None"
        module, make = "stream_polled.py", "PolledStream("
        if self.adc:
            module, make = "stream_dma.py", "DmaStream({}, {}, ".format(*self.adc)
        self._repl.run(files("wayside_node.boards").joinpath(module).read_text(encoding="utf-8"))
        return f"{make}{pins}, {RATE_HZ}, {BLOCK})"

    def watch(
        self, pins: Sequence[int], rails: Sequence[int], trigger_pin: int, pull: str
    ) -> Generator[Block]:
        """Blocks without end. Closing the iterator switches the rails off."""
        pins = sorted(set(pins))  # as the converter takes them
        script = (
            f"watch({self._stream(pins)}, {list(rails)}, {trigger_pin}, {pull!a}, {DARK_BLOCKS})"
        )
        with closing(self._repl.stream(script, _PATIENCE_S)) as lines:
            for line in lines:
                try:
                    end_ms, high, edges, text = line.split(" ")
                    data = np.frombuffer(binascii.a2b_base64(text), "<u2")
                    lanes = data.reshape(BLOCK, len(pins)).T.astype(float)
                    block = Block(
                        int(end_ms), high == "1", int(edges), dict(zip(pins, lanes, strict=True))
                    )
                except ValueError:
                    raise WaysideError(
                        f"{self.board.port}: samples were damaged on their way. Try another cable."
                    ) from None
                yield block
