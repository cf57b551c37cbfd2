"""Fitting the model and the node into a small heap that never compacts."""

import gc

from wayside_node.compat import const
from wayside_node.errors import WaysideError
from wayside_node.heap import GARBAGE_BYTES
from wayside_node.model import RESIDENT_BYTES, Model

TYPE_CHECKING = False
if TYPE_CHECKING:
    from wayside_node.boards.portable import PortableBoard
    from wayside_node.node import Node
    from wayside_node.settings import Settings

_WORKING_BYTES = const(4000)  # left free, with what the boot then releases, for commands and lines
_CODE_BYTES = const(100_000)  # about what is still to be loaded after the model


def _pool_bytes(model: Model, settings: "Settings") -> int:
    from wayside_node.engine.workspace import size_words

    return 4 * size_words(model, settings.capacity)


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
        spare_bytes = free_bytes - _pool_bytes(model, settings) - _CODE_BYTES
        if not board.sampling_early:
            spare_bytes //= 2  # with a backlog filling, time is worth more
        gc.threshold(max(4096, min(spare_bytes, GARBAGE_BYTES)))  # type: ignore[attr-defined]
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
