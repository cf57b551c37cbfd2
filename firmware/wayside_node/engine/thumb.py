"""The engine's kernels for the Cortex-M0+ and later. `plain` is their specification.

Unless a routine says otherwise, r0 is the workspace, r8 the current record and r9 the tables.
Offsets are in bytes, and so are four times those of `workspace`. The armv6m assembler lacks some
instructions that the processor has; `data` spells those out.
"""

from array import array

import uctypes

from wayside_node.engine.keys_thumb import KEY_CODE_WORD, answer
from wayside_node.engine.steps_thumb import admit_or_run

NAME = "thumb"
SLOWDOWN = 1

admit = run = admit_or_run


def bind(work: array, tables: object) -> tuple:
    """What to pass for these two. A call takes 190 cycles less with an address than a buffer."""
    work[KEY_CODE_WORD] = answer(0, 0, 0)
    return uctypes.addressof(work), uctypes.addressof(tables)
