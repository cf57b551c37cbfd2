"""A recorded clip through the audio source, as one vehicle: for `classify` and `parity`."""

from array import array

from wayside_node.audio import framing
from wayside_node.audio.source import AudioSource
from wayside_node.board import Board, Stream
from wayside_node.energy.effort import Effort
from wayside_node.energy.ledger import DECIDE, FEATURES, Ledger
from wayside_node.settings import Settings

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from wayside_node.model import Model


class FileStream(Stream):
    """Blocks from a file of interleaved 16-bit counts."""

    def __init__(self, file: "Any", lanes: int) -> None:
        self._file = file
        self._block = array("H", range(lanes * framing.BLOCK))

    def next_block(self) -> "array[int]":
        self._file.readinto(self._block)
        return self._block

    def close(self) -> None:
        """The file is its owner's to close."""


class _Deck(Board):
    def __init__(self, stream: Stream) -> None:
        self._stream = stream

    def wait(self, duration_ms: int) -> None:
        """A clip needs no warm-up."""

    def open_stream(self, pins: "Sequence[int]", rate_hz: int, block_samples: int) -> Stream:
        return self._stream


def hear(
    model: "Model", stream: Stream, blocks: int, stop: str, kernel: "Any"
) -> "tuple[list[int], int, list[int]]":
    """The readings, the time listened, and the counted microjoules of features and deciding."""
    audio = {"min_vehicle_ms": 1, "max_vehicle_ms": 60_000}
    listen_ms = blocks * framing.BLOCK_MS
    settings = Settings({"wake": "always", "stop": stop, "listen_ms": listen_ms, "audio": audio})
    ledger, effort = Ledger(), Effort(settings)
    source = AudioSource(_Deck(stream), model, ledger, settings, lambda *_: None, kernel)
    # A floor below silence makes every block the vehicle's.
    source.detector.settle(0)
    source.detector.floor = -10_000
    readings = array("i", range(model.attribute_count))
    while not source.sense(readings, effort):
        pass
    counted_uj = [ledger.counted[use].microjoules() for use in (FEATURES, DECIDE)]
    return list(readings), source.listened_ms, counted_uj
