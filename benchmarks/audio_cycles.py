"""What a second of sound costs on the emulated Pico, and the heap of a node that listens."""

import json
from typing import Any

from wayside.audio import synthetic_recordings
from wayside.cli import output
from wayside.device import build, update
from wayside.modelfile import Classifier, load
from wayside.shipped import shipped
from wayside.training import TrainOptions, train
from wayside_node.audio import layout
from wayside_node.console.protocol import decode
from wayside_sim import runtimes
from wayside_sim.sound import synthetic_background, synthetic_clips

_KERNELS = f"""
import json, machine, micropython
from wayside_node.audio import bench, channel, kernel

def cycles(work):
    counter = {runtimes.CYCLE_COUNTER}
    before = machine.mem32[counter]
    micropython.heap_lock()
    work()
    micropython.heap_unlock()
    return (machine.mem32[counter] - before) % 2**29

block, microphone = kernel.swelling_noise(), channel.Channel(0)
for name in kernel.KERNELS:
    chosen = kernel.Kernel(name)
    level = cycles(lambda: chosen.measure(block, microphone, False)) // 4
    frame = cycles(lambda: chosen.measure(block, microphone, True)) // 4
    second = cycles(bench.audio_second(chosen)) * 1000 // 1024 if name != "plain" else None
    print(json.dumps([name, second, level, frame - level]))
"""
_BLOCKS = 16


def installed_pico(classifier: Classifier, **settings: Any) -> runtimes.Pico:
    """An emulated Pico with the files that `wayside flash` would have left on it."""
    files = update.installation_files(
        update.pack_code(build.installed_firmware("armv6m")),
        json.dumps({"version": 1, **settings}).encode(),
        classifier.blob,
    )
    return runtimes.Pico(
        {
            "main.py" if name.endswith("main.py") else f"{update.FOLDER}/{name}": content
            for name, content in files.items()
        }
    )


def _whole_node(classifier: Classifier, stop: str) -> list[object]:
    """Cycles a second of all that the node does, with no vehicle and within one; and its heap."""
    clip = synthetic_clips(1)[0][0]
    with installed_pico(classifier, wake="always", stop=stop) as pico:

        def per_second() -> str:
            before = pico.status().cycles
            pico.run(_BLOCKS * layout.BLOCK_MS)
            return f"{(pico.status().cycles - before) * 1000 // (_BLOCKS * layout.BLOCK_MS):,}"

        for sensor, lane in enumerate(synthetic_background(128).T):
            pico.play(sensor, lane, layout.RATE_HZ, "stream")
        pico.run(30_000, until="boot ")
        pico.run(3000)
        quiet = per_second()
        for sensor, lane in enumerate(clip.T):
            pico.play(sensor, lane, layout.RATE_HZ)
        pico.run(300)
        loud = per_second()
        pico.write("status\n")
        lines = filter(None, map(decode, pico.run(500).splitlines()))
        free = dict(lines)["status"]["free_heap"]
    return [quiet, loud, f"{_EMPTY_HEAP - free - classifier.model.table_bytes:,}"]


_EMPTY_HEAP = 242_096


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
    both = train(synthetic_recordings(100), TrainOptions("paper", 16_384)).classifier
    nodes = (
        ("microphone", street, "none"),
        ("microphone", street, "margin"),
        ("both", both, "none"),
    )
    output.say_table(
        ("sensors", "stop", "a quiet second", "a second of a vehicle", "heap without the tables"),
        [[name, stop, *_whole_node(classifier, stop)] for name, classifier, stop in nodes],
    )


if __name__ == "__main__":
    main()
