"""The console's `bench` command: cycles and RAM on this very board."""

import gc

from wayside_node.compat import const, ticks_since
from wayside_node.service.engine_bench import Bench, sample_rows

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from wayside_node.node import Node

_POOL = const(16)


def _cpu_mhz(node: "Node") -> int:
    """On USB a board does not slow down to the speed of its settings."""
    return node.board.clock_hz // 1_000_000 or node.settings.cpu_mhz


def _engine(node: "Node") -> "dict[str, Any]":
    board = node.board

    class FedBench(Bench):
        def step_cycles(self, scheduler: str) -> int:
            board.feed()
            return super().step_cycles(scheduler)

    rows = sample_rows(node.model, _POOL)
    mhz = _cpu_mhz(node)
    return FedBench(node.model, node.kernels, _POOL, rows, board.ticks_us, mhz).everything()


def _audio_second_cycles(node: "Node") -> "int | None":
    board = node.board
    try:
        from wayside_node.service.audio_bench import audio_second

        board.feed()
        second = audio_second()
    except MemoryError:
        return None
    for _ in range(2):  # the first run is a warm-up
        board.feed()
        gc.collect()
        started_us = board.ticks_us()
        second()
        took_us = ticks_since(board.ticks_us(), started_us)
    return took_us * _cpu_mhz(node) * 1000 // 1024


def bench_fields(node: "Node") -> "list[tuple[str, Any]]":
    free_bytes = node.board.free_heap()
    used_bytes = gc.mem_alloc() if free_bytes else 0  # type: ignore[attr-defined]
    fields = [("heap_bytes", used_bytes), ("heap_free_bytes", free_bytes)]
    engine = sorted(_engine(node).items())
    return fields + engine + [("audio_second_cycles", _audio_second_cycles(node))]
