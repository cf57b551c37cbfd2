"""Naive Bayes's answer so far, which both stop rules ask about."""

from array import array

from wayside_node.compat import const
from wayside_node.energy.ledger import DECIDE
from wayside_node.engine.kernels import choose
from wayside_node.model import layout

TYPE_CHECKING = False
if TYPE_CHECKING:
    from wayside_node.energy.ledger import Ledger
    from wayside_node.model import Model

# The prices of deciding, from `python -m benchmarks.deciding` on the emulated Pico.
_START_CYCLES = const(20_000)
_ADD_CYCLES = const(15_000)
_ADD_BIN_CYCLES = const(550)
_ADD_CLASS_CYCLES = const(50)
_CHECK_CYCLES = const(6000)
_SCAN_CYCLES = const(140)

# Words of the kernels' state.
_CHECKS = const(6)
_SCANNED = const(7)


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
        self.kernels = choose("sensing", None, ("viper", "plain"))
        self._add, self._certain = self.kernels.add, self.kernels.certain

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
        if state[_SCANNED] > 1_000_000:  # only in a huge model, but cycles must stay small
            self.charge()
        return self._certain(state, model.tables, model.first_entry, model.bins, self._unread)

    def charge(self) -> None:
        state = self._state
        cycles = self._cycles + _CHECK_CYCLES * state[_CHECKS] + _SCAN_CYCLES * state[_SCANNED]
        self._cycles = state[_CHECKS] = state[_SCANNED] = 0
        self._ledger.charge_cycles(DECIDE, cycles)
