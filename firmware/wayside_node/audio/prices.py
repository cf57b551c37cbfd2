"""Cycles of listening, from `python -m benchmarks.audio_cycles` on the emulated Pico."""

from wayside_node.compat import const

BLOCK_CYCLES = const(60_000)  # waiting for a block, and the detector
FRAME_CYCLES = const(20_000)  # the per-sample pass
SPECTRUM_CYCLES = const(35_000)  # a frame's FFT and bands
READING_CYCLES = const(10_000)
