"""What a second of sound costs on the emulated Pico."""

import json

from wayside.audio import synthetic_recordings
from wayside.cli import output
from wayside.device import build
from wayside.device.heap import node_files
from wayside.modelfile import Classifier, load
from wayside.shipped import shipped
from wayside.training import TrainOptions, train
from wayside_node.audio import framing
from wayside_sim import runtimes
from wayside_sim.sound import synthetic_background, synthetic_clips

_KERNELS = f"""
import json, machine, micropython
from wayside_node.audio import channel, kernel, selftest
from wayside_node.service import audio_bench as bench

def cycles(work):
    counter = {runtimes.CYCLE_COUNTER}
    before = machine.mem32[counter]
    micropython.heap_lock()
    work()
    micropython.heap_unlock()
    return (machine.mem32[counter] - before) % 2**29

block, microphone = selftest.swelling_noise(), channel.Channel(0)
for name in ("thumb", "viper", "plain"):
    chosen = kernel.Kernel(name)
    level = cycles(lambda: chosen.measure(block, microphone, False)) // 4
    frame = cycles(lambda: chosen.measure(block, microphone, True)) // 4
    second = cycles(bench.audio_second(chosen)) * 1000 // 1024 if name != "plain" else None
    print(json.dumps([name, second, level, frame - level]))
"""
_BLOCKS = 16


def _whole_node(classifier: Classifier) -> list[str]:
    """Cycles a second of all that a node on its battery does: with no vehicle, and within one."""
    road = synthetic_background(128)
    clip = synthetic_clips(3)[0][2]
    road[64 * framing.BLOCK :][: len(clip)] = clip
    with runtimes.Pico(node_files(classifier.blob, {"wake": "always"})) as pico:
        for sensor, lane in enumerate(road.T):
            pico.play(sensor, lane, framing.RATE_HZ, "stream")
        pico.run(30_000, until="W1 boot")
        pico.set_usb("unplugged")
        figures = []
        for blocks_before in (32, 20):
            pico.run(blocks_before * framing.BLOCK_MS)
            before = pico.status().cycles
            pico.run(_BLOCKS * framing.BLOCK_MS)
            figures.append((pico.status().cycles - before) * 1000 // (_BLOCKS * framing.BLOCK_MS))
    return [f"{figure:,}" for figure in figures]


def main() -> None:
    printed = runtimes.run_script("pico", _KERNELS, build.firmware_tree("pico"))
    output.say_table(
        ("kernel", "a second, to features", "a frame's samples", "its FFT and bands"),
        [
            [name, *(f"{count:,}" if count else "" for count in counts)]
            for name, *counts in map(json.loads, printed.splitlines())
        ],
    )
    street = load(shipped("models") / "street.wsm")
    both = train(synthetic_recordings(100), TrainOptions("paper", 40_000)).classifier
    nodes = {"microphone": street, "both": both}
    output.say_table(
        ("sensors", "a quiet second", "a second of a vehicle"),
        [[name, *_whole_node(classifier)] for name, classifier in nodes.items()],
    )


if __name__ == "__main__":
    main()
