"""Rebuilds models/street.wsm from the CC0 street clips, and prints the figures of its card."""

import numpy as np

from benchmarks.example_models import save_demonstration
from benchmarks.scenes import STREET, rain
from benchmarks.street import UNSURE, answers
from wayside.audio import AudioOptions, load_recordings, read_clip
from wayside.audio.folder import indexed, labelled_files
from wayside.audio.recordings import from_clips
from wayside.cli import output
from wayside.training import TrainOptions, train
from wayside_sim.sound import BACKGROUND, synthetic_clips
from wayside_sim.sound.counts import to_swing

_OPTIONS = TrainOptions(max_bytes=16_384, balance=True, disagreement=0.05)
_WHY = "it has heard one city, and one recordist's cars"
_HEARD = AudioOptions(window_ms=2048)


def main() -> None:
    names, labels = labelled_files(STREET)
    recordists = np.array(indexed(STREET, "recordist", names))
    free = np.array(indexed(STREET, "licence", names)) == "CC0"
    made_up = zip(*synthetic_clips(300, background=True), strict=True)
    weather = [clip[:, :1] for clip, label in made_up if label == BACKGROUND]
    clips = [read_clip(STREET / name) for name in np.array(names)[free]]
    recordings = from_clips(
        "street-cc0",
        map(to_swing, clips + weather),
        [*np.array(labels)[free], *[BACKGROUND] * len(weather)],
        _HEARD,
        [*recordists[free], *(f"weather {clip}" for clip in range(len(weather)))],
    )
    classifier = save_demonstration(train(recordings, _OPTIONS).classifier, "street", _WHY)
    model = classifier.model
    output.say(f"{model.file_bytes} bytes, {model.attribute_count} attributes")
    output.say(f"{len(model.parents)} SPODEs, {len(weather)} synthetic background clips")
    output.say("Recordists: " + ", ".join(np.unique(recordists[free])))

    others = load_recordings(STREET, options=_HEARD).take(~np.isin(recordists, recordists[free]))
    showers = [wave[:, None] for wave in rain("tuning") + rain("held-out")]
    wet = from_clips("rain", showers, [BACKGROUND] * len(showers), _HEARD)
    rows = []
    for heard in others, wet:
        label, result = answers(classifier, heard)
        for y in np.unique(heard.y):
            own = heard.y == y
            shares = [np.mean(label[own] == index) for index in range(len(classifier.classes))]
            shares.append(np.mean(result[own] == UNSURE))
            rows.append([heard.classes[y], own.sum(), *(f"{share:.0%}" for share in shares)])
    output.say_table(("class", "clips", *classifier.classes, "unsure"), rows)


if __name__ == "__main__":
    main()
