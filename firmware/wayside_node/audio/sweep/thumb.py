"""The sweep's kernels for ARM boards. `plain` is their specification."""

from wayside_node.audio.sweep.curves_thumb import fit, paint, rank, trace  # noqa: F401
from wayside_node.audio.sweep.rows_viper import scale, still, whiten  # noqa: F401
from wayside_node.audio.sweep.signs_thumb import compare, signs, survey  # noqa: F401

NAME = "thumb"
WORK_BYTES = 792
