"""What the node knows of its battery. The counts survive resets, until the battery is new."""

from wayside_node.board import UNKNOWN_MV
from wayside_node.part import Part
from wayside_node.store import frames


class Gauge(Part):
    """The meter's record, up to date at each `Pacing.plan`. What happens on USB is left out."""

    kind = frames.GAUGE

    def __init__(self) -> None:
        self.supply_mv = UNKNOWN_MV
        self.on_usb = False
        self.renew()

    def renew(self) -> None:
        """The battery is new."""
        self.elapsed_s = 0
        self.spent_mj = 0  # it wraps at 2^30, which a solar node reaches within a year
        # The part of `spent_mj` that went on sleep.
        self.sleep_mj = 0
        # Times that a trigger woke the node, and what they came to, background included.
        self.wakes = 0
        self.detections = 0

    def save(self) -> "list[int]":
        return [self.elapsed_s, self.spent_mj, self.sleep_mj, self.wakes, self.detections]

    def resume(self, saved: "list[int]", woke: bool) -> None:
        if len(saved) == len(self.save()):
            self.elapsed_s, self.spent_mj, self.sleep_mj, self.wakes, self.detections = saved
