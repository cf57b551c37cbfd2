"""Rebuilds the demonstration models that are trained on made-up vehicles, and their rows."""

import json
import tomllib

import numpy as np

from wayside.acquire.costs import parse_costs
from wayside.audio import AudioOptions
from wayside.audio.recordings import from_clips
from wayside.modelfile import Classifier, with_sections
from wayside.shipped import shipped
from wayside.training import TrainOptions, load_data, train
from wayside_node.audio.framing import SENSORS
from wayside_sim.files import write_atomically
from wayside_sim.sound.counts import to_swing
from wayside_sim.sound.passing import passing_clips

_MADE_UP = "it knows only made-up vehicles"
ROWS = 2400
SHARES = {"car": 0.5, "van": 0.25, "truck": 0.15, "bus": 0.1}
# Each class's mean in standard deviations. The numbers are made up, so that each dearer sensor
# tells apart classes that the cheaper ones confuse.
MEANS = {
    "magnetometer_peak": (0.0, 0.6, 1.8, 1.6),
    "magnetometer_length": (0.0, 0.4, 1.0, 1.5),
    "geophone_level": (0.0, 0.9, 2.2, 1.3),
    "geophone_pitch": (0.0, -0.5, -1.2, -0.3),
    "microphone_level": (0.0, 0.5, 1.2, 0.6),
    "microphone_pitch": (0.0, -1.2, -0.9, -2.0),
    "radar_length": (0.0, 1.0, 2.0, 3.2),
    "radar_echo": (0.0, 1.3, 2.4, 1.6),
}


def busy_road_rows() -> str:
    random = np.random.default_rng(0)
    labels = random.choice(len(SHARES), ROWS, p=list(SHARES.values()))
    nearness = random.normal(0, 0.4, (ROWS, 1))  # a near vehicle is larger on every sensor
    x = (
        np.array(list(MEANS.values())).T[labels]
        + nearness
        + random.normal(size=(ROWS, len(MEANS)))
    )
    names = list(SHARES)
    lines = [
        ",".join([*(f"{value:.0f}" for value in 50 + 10 * row), names[label]])
        for row, label in zip(x, labels, strict=True)
    ]
    return "\n".join([",".join([*MEANS, "class"]), *lines, ""])


def save_demonstration(trained: Classifier, name: str, why: str = _MADE_UP) -> Classifier:
    """The file says what it is, so that a count and its report can say so too."""
    said = f"The model {name} is a demonstration only: {why}. For a real road, use the model road."
    info = json.dumps(trained.info | {"demonstration": said}).encode()
    marked = Classifier(with_sections(trained.blob, {b"INFO": info}, required=False))
    marked.save(shipped("models") / f"{name}.wsm")
    return marked


def main() -> None:
    folder = shipped("models")
    for name, sensors, (clips, labels) in (
        ("synthetic", SENSORS, passing_clips(400)),
        ("synthetic-passes", SENSORS[:1], passing_clips(1000, background=True)),
    ):
        swings = (to_swing(clip[:, : len(sensors)]) for clip in clips)
        heard = from_clips("synthetic", swings, labels, AudioOptions(sensors, window_ms=2048))
        save_demonstration(train(heard, TrainOptions(max_bytes=16 * 1024)).classifier, name)

    write_atomically(folder / "busy-road.csv", busy_road_rows())
    stated = tomllib.loads((folder / "busy-road.toml").read_text(encoding="utf-8"))
    options = TrainOptions("paper", costs=parse_costs(stated["costs"]), holdout=0.4)
    trained = train(load_data(folder / "busy-road.csv"), options)
    save_demonstration(trained.classifier, "busy-road")
    print(*trained.notes, sep="\n")


if __name__ == "__main__":
    main()
