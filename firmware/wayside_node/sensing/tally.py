"""Naive Bayes's answer so far, which both stop rules ask about."""

from array import array

from wayside_node.compat import MICROPYTHON, const
from wayside_node.energy.ledger import DECIDE
from wayside_node.model import layout
from wayside_node.sensing import kernels
from wayside_node.sensing.kernels import COSTS, LEADER, SCANNED

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from wayside_node.energy.ledger import Ledger
    from wayside_node.model import Model

# The prices of deciding, from `python -m benchmarks.deciding` on the emulated Pico.
_START_CYCLES = const(6000)
_CLEAR_CYCLES = const(600)  # for each attribute and each class
_ADD_CYCLES = const(9000)
_ADD_CLASS_CYCLES = const(70)
_CERTAIN_CYCLES = const(3500)
_SCAN_CYCLES = const(90)

_SELF_TEST_READS = const(8)


class Tally:
    """`start`, then `add` each reading. `lead` and `certain()` say whether that is enough.

    The work is counted as it is done, and goes on the ledger at `charge`.
    """

    def __init__(self, model: "Model", ledger: "Ledger") -> None:
        self._model = model
        self._ledger = ledger
        classes, count = model.class_count, model.attribute_count
        fields = [classes, count, model.entry_bytes, model.entry_bits // 8, 0, 0, 0]
        self._state = array("i", fields + [0] * classes)
        self._unread = bytearray(count)
        self._start_cycles = _START_CYCLES + _CLEAR_CYCLES * (classes + count)
        self._add_cycles = _ADD_CYCLES + _ADD_CLASS_CYCLES * classes
        self._kernels: "Any" = kernels
        self._cycles = 0
        # How much less the leading class costs than the next, in the model's entry units.
        self.lead = 0
        if MICROPYTHON:
            self._try_viper()

    def _try_viper(self) -> None:
        try:
            from wayside_node.sensing import kernels_viper
        except (ImportError, ValueError, SyntaxError):  # not built for this processor
            return
        expected = self._trial()
        self._kernels = kernels_viper
        if self._trial() != expected:
            self._kernels = kernels
        self._cycles = self._state[SCANNED] = 0

    def _trial(self) -> "list[int]":
        self.start()
        self._state[SCANNED] = 0
        answers = []
        for attribute in range(len(self._unread)):
            self.add(attribute, 0)
            if attribute + _SELF_TEST_READS >= len(self._unread):
                answers += [self.lead, self.certain()]
        return answers + list(self._state)

    def start(self) -> None:
        """Forget the last vehicle: every attribute is unread."""
        state, unread = self._state, self._unread
        for at in range(COSTS, len(state)):
            state[at] = 0
        for at in range(len(unread)):
            unread[at] = 1
        self.lead = self._kernels.add(state, self._model.tables, layout.PRIOR_ENTRY)
        self._cycles += self._start_cycles

    def add(self, attribute: int, reading: int) -> int:
        """Take in one reading. Returns its bin, or -1 if it is missing."""
        model = self._model
        found = model.bin_of(attribute, reading)
        self._unread[attribute] = 0
        if found >= 0:
            entry = model.first_entry[attribute] + found
            self.lead = self._kernels.add(self._state, model.tables, entry)
        self._cycles += self._add_cycles
        return found

    def leader(self) -> int:
        return self._state[LEADER]

    def certain(self) -> bool:
        """Whether nothing that is still unread could change naive Bayes's label."""
        model, state = self._model, self._state
        answer = self._kernels.certain(
            state, model.tables, model.first_entry, model.bins, self._unread
        )
        self._cycles += _CERTAIN_CYCLES + _SCAN_CYCLES * state[SCANNED]
        state[SCANNED] = 0
        if self._cycles > 0x10000000:  # only a huge model gets here, but the count must stay small
            self.charge()
        return bool(answer)

    def charge(self) -> None:
        self._ledger.charge_cycles(DECIDE, self._cycles)
        self._cycles = 0
