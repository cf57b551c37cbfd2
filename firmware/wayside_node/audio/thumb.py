"""The audio kernels in Thumb assembly. `plain` is their specification."""

from wayside_node.audio.measures_thumb import accumulate, cepstrum, finish  # noqa: F401
from wayside_node.audio.spectrum_thumb import bands, fft, scan  # noqa: F401

NAME = "thumb"
