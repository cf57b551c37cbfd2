"""Cycles of listening, fitted to the emulated Pico. `benchmarks.audio_cycles` checks them."""

from wayside_node.compat import const

FRAME_CYCLES = const(19_000)  # the per-sample pass
SPECTRUM_CYCLES = const(33_000)  # a frame's FFT and bands
READING_CYCLES = const(14_000)
PASS_CYCLES = const(95_000)  # the source's and the detector's bytecode, for a block
# Two microphones:
I2S_CYCLES = const(178_000)  # a block's words into counts
SIGN_CYCLES = const(115_000)  # a block's filter, signs and correlation
MAP_CYCLES = const(80_000)  # its two rows of the map, and their curves
FIT_CYCLES = const(12_000)  # one trial of a vehicle's speed
