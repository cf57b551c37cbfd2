"""Short two-microphone roads, and a node beside one."""

import io
from functools import cache, partial

import numpy as np

from tests.support.roadside import Roadside
from wayside.modelfile import load
from wayside.shipped import shipped
from wayside.twin import Twin
from wayside_node.audio import plain
from wayside_node.audio.framing import BLOCK, BLOCK_MS
from wayside_node.audio.pass_source import PassSource
from wayside_node.audio.reference import Reference
from wayside_node.board import Stream
from wayside_node.model import Model
from wayside_node.node import Node
from wayside_node.settings import Settings
from wayside_node.vehicle import DIRECTIONS
from wayside_sim.sound.passes import PassFinder
from wayside_sim.sound.road import Mover, Site, render
from wayside_sim.sound.synthetic import synthetic_voices
from wayside_sim.twins import audio_twin, sweep_twin

LANES_M = Site().lanes_m
PAIR = {"second_microphone_pin": 28, "right_lane_mm": 5000, "left_lane_mm": 8500}
# One follows within 1.5 s, and then two cross.
CONVOY = ((6, "right", 50), (7.5, "right", 55), (11, "left", 60), (11.4, "right", 40))


@cache
def classifier():
    return load(shipped("models") / "synthetic-passes.wsm")


@cache
def car():
    return next(voice for voice in synthetic_voices(8, 0) if voice.label == "car")


@cache
def road(vehicles=CONVOY, seconds=16, **site):
    return render(seconds, [Mover(*each, car()) for each in vehicles], (), Site(**site)).counts


def find(counts, microphones=2, spacing_m=0.3, model=None):
    """The passes in order of time, and the codes of the warnings."""
    finder = PassFinder(microphones, spacing_m, LANES_M, model)
    passes = sorted(finder.feed(counts) + finder.finish(), key=lambda one: one.time_s)
    return passes, [code for code, _ in finder.warnings]


def labels_on_a_node(counts, model):
    """Each vehicle's time and label, or "", by the twins and a node's running reference."""
    finder, reference = PassFinder(2, model=model.model), Reference(model.model, lambda *_: None)
    found, twin = [], Twin(model.model)
    for one in finder.feed(counts) + finder.finish():
        settled = reference.compare(one.readings, DIRECTIONS.index(one.direction))
        label = model.classes[twin.costs(np.array([one.readings])).argmin()]
        found.append((one.time_s, label if settled else ""))
    return sorted(found)


class Verge(Roadside, Stream):
    """A board, its stream and its kernel. The blocks numbered in `lost` are never served."""

    name, sweep = "twin", sweep_twin
    accumulate, cepstrum = staticmethod(plain.accumulate), staticmethod(plain.cepstrum)

    def __init__(self, counts, trigger_db=30, lost=(), model=None):
        super().__init__(counts, trigger_db)
        self._counts, self._lost, self.blocks_heard = counts, lost, 0
        self._model = model or classifier()
        self._measures = [audio_twin.measure(lane, 0).tolist() for lane in counts.T]

    def boot(self, **settings):
        model, stated = Model(io.BytesIO(self._model.blob)), Settings(settings)
        source = partial(PassSource, kernel=self)
        return Node(self, stated, model, make_source=source)

    def run(self, node=None, **settings):
        node = node or self.boot(**settings)
        while self.now_us < self._end_us:
            node.step()
        node.stop()
        self.results.sort(key=lambda fields: (fields["uptime_s"], fields["ms"]))
        return node

    def times_s(self):
        return [fields["uptime_s"] + fields["ms"] / 1000 for fields in self.results]

    def open_stream(self, pins, rate_hz, block_samples):
        self._lanes, self._next = len(pins), round(self.now_us / 1000 / BLOCK_MS)
        return self

    def next_block(self):
        while self._next in self._lost:
            self._next += 1
            self.overruns += 1
        self._block = min(self._next, len(self._measures[0]) - 1)
        self._next += 1
        self.blocks_heard += 1
        self.now_us = max(self.now_us, 1000 * BLOCK_MS * self._next)
        return np.array(self._counts[self._block * BLOCK :][:BLOCK, : self._lanes]).ravel().data

    def close(self):
        pass

    def measure(self, block, channel, spectral):
        return self._measures[channel.first][self._block]
