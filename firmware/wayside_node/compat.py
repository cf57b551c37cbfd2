"""The few things that differ between MicroPython and CPython."""

import sys

MICROPYTHON = sys.implementation.name == "micropython"


def const(value: int) -> int:
    """MicroPython's compiler folds `X = const(n)` by name, wherever `const` came from."""
    return value


# Every MicroPython port that we support wraps its tick counters here.
TICKS_MASK = const(0x3FFFFFFF)


def ticks_since(now: int, then: int) -> int:
    """Ticks from `then` to `now`, across one wrap."""
    return (now - then) & TICKS_MASK
