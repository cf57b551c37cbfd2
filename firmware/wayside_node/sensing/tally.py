"""Naive Bayes's answer so far, which both stop rules ask about."""

from array import array

from wayside_node.compat import MICROPYTHON, const
from wayside_node.energy.ledger import DECIDE
from wayside_node.model import layout
from wayside_node.sensing import kernels
from wayside_node.sensing.kernels import CHECKS, SCANNED

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from wayside_node.energy.ledger import Ledger
    from wayside_node.model import Model

# The prices of deciding, from `python -m benchmarks.deciding` on the emulated Pico.
_START_CYCLES = const(20_000)
_ADD_CYCLES = const(15_000)
_ADD_BIN_CYCLES = const(550)
_ADD_CLASS_CYCLES = const(50)
_CHECK_CYCLES = const(6000)
_SCAN_CYCLES = const(140)

_SELF_TEST_READS = const(8)


class Tally:
    """`start`, then `add` each reading. `lead` and `certain()` say whether that is enough.

    The work is counted as it is done, and goes on the ledger at `charge`.
    """

    def __init__(self, model: "Model", ledger: "Ledger") -> None:
        self._model = model
        self._ledger = ledger
        classes, count = model.class_count, model.attribute_count
        fields = [classes, count, model.entry_bytes, model.entry_bits // 8, 0, 0, 0, 0]
        self._state = array("i", fields + [0] * classes)
        self._unread = bytearray(count)
        binning = _ADD_BIN_CYCLES * min(sum(model.bins) // count, 64)
        self._add_cycles = _ADD_CYCLES + binning + _ADD_CLASS_CYCLES * classes
        self._cycles = 0
        # How much less the leading class costs than the next, in the model's entry units.
        self.lead = 0
        self._use(kernels)
        if MICROPYTHON:
            self._try_viper()

    def _use(self, module: "Any") -> None:
        self.kernels = module
        self._add = module.add
        self._certain = module.certain

    def _try_viper(self) -> None:
        try:
            from wayside_node.sensing import kernels_viper
        except (ImportError, ValueError, SyntaxError):  # not built for this processor
            return
        expected = self._trial()
        self._use(kernels_viper)
        if self._trial() != expected:
            self._use(kernels)

    def _trial(self) -> "list[int]":
        self.start()
        answers = []
        for attribute in range(len(self._unread)):
            self.add(attribute, 0)
            if attribute + _SELF_TEST_READS >= len(self._unread):
                answers += [self.lead, self.certain()]
        answers += list(self._state)
        self._cycles = self._state[CHECKS] = self._state[SCANNED] = 0
        return answers

    def start(self) -> None:
        """Forget the last vehicle: every attribute is unread."""
        self.kernels.clear(self._state, self._unread)
        self.lead = self._add(self._state, self._model.tables, layout.PRIOR_ENTRY)
        self._cycles += _START_CYCLES

    def add(self, attribute: int, reading: int) -> int:
        """Take in one reading. Returns its bin, or -1 if it is missing."""
        model = self._model
        found = model.bin_of(attribute, reading)
        self._unread[attribute] = 0
        if found >= 0:
            self.lead = self._add(self._state, model.tables, model.first_entry[attribute] + found)
        self._cycles += self._add_cycles
        return found

    def certain(self) -> int:
        """True if nothing that is still unread could change naive Bayes's label."""
        model, state = self._model, self._state
        if (
            state[SCANNED] > 1_000_000
        ):  # only a huge model scans so much, but cycles must stay small
            self.charge()
        return self._certain(state, model.tables, model.first_entry, model.bins, self._unread)

    def charge(self) -> None:
        state = self._state
        cycles = self._cycles + _CHECK_CYCLES * state[CHECKS] + _SCAN_CYCLES * state[SCANNED]
        self._cycles = state[CHECKS] = state[SCANNED] = 0
        self._ledger.charge_cycles(DECIDE, cycles)
