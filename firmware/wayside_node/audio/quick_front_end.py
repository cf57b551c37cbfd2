"""A front end that reads in a tenth of the cycles, for a node that has two microphones' work."""

from array import array

from wayside_node.audio.channel import FEATURES
from wayside_node.audio.features_viper import features, pick
from wayside_node.audio.framing import HANN
from wayside_node.audio.front_end import FrontEnd

TYPE_CHECKING = False
if TYPE_CHECKING:
    from wayside_node.audio.channel import Channel
    from wayside_node.model import Model


class QuickFrontEnd(FrontEnd):
    """It needs viper, and every channel must have been given the same blocks."""

    def __init__(self, model: "Model") -> None:
        super().__init__(model)
        self._found = array("i", range(FEATURES))
        self._scaled = any(model.scales)

    def read(self, readings: "array[int]") -> int:
        if self._scaled or not self.channels[0].blocks:
            return FrontEnd.read(self, readings)
        for lane in range(len(self.channels)):
            self._measure(self.channels[lane])
            self._pick(readings, self.channels[lane].sensor)
        return len(self.codes)

    def _pick(self, readings: "array[int]", sensor: int) -> None:
        pick(self._found, self.codes, readings, len(self.codes), sensor)

    def _measure(self, channel: "Channel") -> None:
        features(
            channel.totals, self._found, HANN, channel.frames, channel.blocks, channel.loudest
        )
