"""The model's READ and STOP sections: in what order to read, and what lead is enough."""

import struct
from array import array

from wayside_node.compat import const
from wayside_node.model import ModelError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from wayside_node.model import Model

VERSION = const(1)
# What a margin stop counts.
AFTER_READS = const(0)
AFTER_WINDOWS = const(1)
NEVER = const(0x3FFFFFFF)  # a threshold that no lead reaches


def _words(model: "Model", tag: bytes, code: str) -> "array[int] | None":
    """A section of 16- or 32-bit words, after the first, which is its version."""
    data = model.section(tag)
    if data is None:
        return None
    count, odd = divmod(len(data), struct.calcsize("<" + code))
    if odd or not count:
        raise model.damaged("section " + tag.decode())
    words = struct.unpack(f"<{count}{code}", data)
    if words[0] != VERSION:
        raise ModelError(
            f"{model.name}: made by a newer Wayside (section {tag.decode()} has format "
            f"{words[0]}). Upgrade Wayside and flash again."
        )
    return array(code, words[1:])


def margin_thresholds(model: "Model", steps: int) -> "array[int] | None":
    """The lead that stops sensing after each read or window. The last window's holds on.

    None if the model was not calibrated for such `steps`: AFTER_READS or AFTER_WINDOWS.
    """
    words = _words(model, b"STOP", "i")
    if words is None:
        return None
    if len(words) < 3 or min(words) < 0 or max(words) > NEVER:
        raise model.damaged("section STOP")
    if words[0] == AFTER_READS and len(words) != 2 + model.attribute_count:
        raise model.damaged("section STOP")
    return words[2:] if words[0] == steps else None  # words[1] is the disagreement asked for


class Plan:
    """`order` puts the most telling reads first, and `exact_order` those that certify soonest.

    The exact stop follows `tree` for as long as it lasts. A node of the tree is an attribute and
    then, for each of its bins, where the next node starts, or 0 to leave the tree.
    """

    def __init__(self, model: "Model") -> None:
        count = model.attribute_count
        words = _words(model, b"READ", "H")
        if words is None:
            self.order = self.exact_order = array("H", range(count))
            self.tree = array("H")
            return
        self.order, self.exact_order = words[:count], words[count : 2 * count]
        self.tree = words[2 * count :]
        every = list(range(count))
        if not (sorted(self.order) == every == sorted(self.exact_order) and self._whole(model)):
            raise model.damaged("section READ")

    def _whole(self, model: "Model") -> bool:
        tree = self.tree
        starts = {0}
        children: "set[int]" = set()
        at = 0
        while at < len(tree) and tree[at] < model.attribute_count:
            starts.add(at)
            end = at + 1 + model.bins[tree[at]]
            children.update(tree[at + 1 : end])
            at = end
        return at == len(tree) and not children - starts
