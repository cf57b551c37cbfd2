"""Sharing a board's flash: the totals have what the mission needs, and vehicles what is left."""

import math

from wayside.modelfile import Classifier
from wayside.settings.reader import Deployment
from wayside_node.settings import Settings
from wayside_node.settings_check import RANGES
from wayside_node.store.sizing import totals_kb

# The file system of stock MicroPython. Any other board keeps the firmware's own `log_kb`.
_FILES_KB = {"pico": 1408, "pico_w": 848, "pico2": 3072, "pico2_w": 2560}
# The firmware, the same again for its next update, and the blocks that littlefs needs spare.
_FIRMWARE_KB = 680


def share_flash(
    deployment: Deployment, classifier: Classifier, node: Settings, heard_a_day: float
) -> None:
    """Set what node.toml leaves open. `flash` lowers `log_kb` if the board has less room."""
    values = deployment.values
    if values.log.totals_kb is None:
        days, speeds = math.ceil(values.mission.days), node.about.geometry != ""
        needed_kb = totals_kb(days, len(classifier.classes), heard_a_day, speeds)
        node.totals_kb = deployment.fitted("totals_kb", needed_kb, "mission.days")
    if values.log.log_kb is None and node.board in _FILES_KB:
        taken_kb = _FIRMWARE_KB + len(classifier.blob) // 1024 + node.totals_kb
        node.log_kb = max(_FILES_KB[node.board] - taken_kb, 4 * RANGES["log_kb"][0])
