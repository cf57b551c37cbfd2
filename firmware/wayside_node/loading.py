"""Fitting the model and the node into a small heap that never compacts."""

import gc
import sys

from wayside_node.compat import const
from wayside_node.errors import WaysideError
from wayside_node.heap import GARBAGE_BYTES
from wayside_node.model import RESIDENT_BYTES, Model

TYPE_CHECKING = False
if TYPE_CHECKING:
    from wayside_node.boards.portable import PortableBoard
    from wayside_node.node import Node
    from wayside_node.settings import Settings

# About what is still to be loaded after the model: by every node, for a geophone, and for each
# microphone.
_CODE_BYTES = const(82_000)
_GEOPHONE_BYTES = const(15_000)
_MICROPHONE_BYTES = const(35_000)
_WORKING_BYTES = const(3000)  # left free in one piece, for the files of a flush


def _needed_bytes(model: Model, settings: "Settings") -> int:
    from wayside_node.engine.workspace import size_words

    microphones = (b"FRNT" in model.sections) + (settings.audio.second_microphone_pin >= 0)
    # The last attribute's code is 64 or more if it is the geophone's.
    geophone = (model.section(b"FRNT") or b"\0")[-1] >> 6
    sensors_bytes = _MICROPHONE_BYTES * microphones + _GEOPHONE_BYTES * geophone
    return 4 * size_words(model, settings.capacity) + _CODE_BYTES + sensors_bytes


def load_node(board: "PortableBoard", settings: "Settings", model_path: str) -> "Node":
    """With the model's tables in RAM if the rest then fits, and otherwise read from flash."""
    try:
        stream = open(model_path, "rb")
    except OSError:
        raise WaysideError(f"{model_path} is missing. Flash the node again.")

    if settings.rtc:
        from wayside_node.boards.latch import fit

        fit(board, settings)

    def attempt(resident_bytes: int) -> "Node":
        board.feed()
        gc.collect()
        # The tables need one piece, so they come before the code that would cut the heap up.
        model = Model(stream, model_path, resident_bytes)
        # The less there is to spare, the more closely the rest has to be packed.
        free_bytes = gc.mem_free()  # type: ignore[attr-defined]
        spare_bytes = free_bytes - _needed_bytes(model, settings)
        if spare_bytes < 0 and not (model.paged or "wayside_frozen" in sys.modules):
            model.page_out()  # now, since a second attempt finds the heap cut up
        # With a backlog of sound filling, time is worth more than that.
        least_bytes = GARBAGE_BYTES // 2 if board.sampling_early else 4096
        gc.threshold(max(least_bytes, min(spare_bytes // 2, GARBAGE_BYTES)))  # type: ignore[attr-defined]
        room = bytearray(_WORKING_BYTES)  # held only to be sure that it will be there
        board.feed()
        from wayside_node.node import Node

        board.feed()
        node = Node(board, settings, model)
        del room
        if not model.paged:
            model.stream = None  # an open file takes 1 KB
        return node

    # The sound of the boot gives way first, and then the tables.
    for _ in range(1 + board.sampling_early):
        try:
            return attempt(RESIDENT_BYTES)
        except MemoryError:
            board.detach()
    return attempt(0)
