"""Choosing the fastest kernels that load on this board and pass their self-test.

A family is a folder (engine, audio or sensing) with a module for each way of writing its kernels,
and a `selftest` module with `passes(subject, kernels)` and `failure(subject)`.
"""

import sys

from wayside_node.compat import MICROPYTHON

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

FASTEST_FIRST = ("thumb", "viper", "plain")


def _module(family: str, name: str) -> "Any":
    name = "wayside_node." + family + "." + name
    __import__(name)
    return sys.modules[name]


def load(family: str, name: str) -> "Any":
    """The kernels of that name, untested, or None if this runtime cannot run them."""
    if name == "plain":
        return _module(family, name)
    try:
        return _module(family, name) if MICROPYTHON else None
    except MemoryError:
        raise  # slower kernels are no cure for that
    except Exception:  # not installed, built for another processor, or with no compiler here
        return None


def choose(family: str, subject: "Any" = None, names: "tuple[str, ...]" = FASTEST_FIRST) -> "Any":
    """The first of `names` that loads and passes. Its NAME says which it is."""
    selftest = _module(family, "selftest")
    for name in names:
        kernels = load(family, name)
        if kernels and selftest.passes(subject, kernels):
            return kernels
    raise selftest.failure(subject)
