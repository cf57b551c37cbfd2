"""Folders of recordings as other tools export them, and as recorders leave them."""

import shutil

import numpy as np
import pytest
import soundfile

from tests.support.recorders import save_with_av
from tests.support.sound import tone
from wayside.audio import AudioOptions, load_recordings, read_clip
from wayside.audio.folder import sound_files
from wayside.errors import WaysideError, WaysideWarning
from wayside.learn.folds import folds


def lay(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        noise = np.random.default_rng(list(name.encode())).normal(0, 0.05, 4000)
        soundfile.write(folder / name, noise, 8000)
    return folder


def classes_of(folder):
    recordings = load_recordings(folder)
    return [recordings.classes[y] for y in recordings.y]


@pytest.mark.parametrize(
    ("names", "classes"),
    [
        ("testing/van.9f.wav training/tram.1c.wav training/van.2.wav", "van tram van"),
        ("Train/tram/1.wav Train/van/1.wav val/van/1.wav", "tram van van"),
        ("fold1/van/1.wav fold2/tram/1.wav", "van tram"),
        ("train/a.b.wav van/1.wav", "train van"),
        ("tram/1.mp3 van/1.ogg van/2.aiff", "tram van van"),
    ],
)
def test_the_classes_are_found(tmp_path, names, classes):
    assert classes_of(lay(tmp_path, *names.split())) == classes.split()


def test_a_split_is_never_a_class_and_a_doubt_is_told(tmp_path):
    with pytest.raises(WaysideError, match="test: this is a split of the data, not a class"):
        load_recordings(lay(tmp_path / "a", "train/1.wav", "test/1.wav"))
    names = [f"{site}/{kind}/1.wav" for site in ("east", "west") for kind in ("tram", "van")]
    with pytest.warns(WaysideWarning, match="such as 'tram', are the classes"):
        load_recordings(lay(tmp_path / "b", *names))


def test_links_are_followed_once(tmp_path):
    lay(tmp_path, "clips/van/1.wav", "elsewhere/1.wav")
    (tmp_path / "clips/tram").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "clips/van/up").symlink_to(tmp_path / "clips")
    assert classes_of(tmp_path / "clips") == ["tram", "van"]
    (tmp_path / "clips/bus").symlink_to(tmp_path / "unmounted")
    with pytest.raises(WaysideError, match="bus: is a link to nothing"):
        load_recordings(tmp_path / "clips")


def test_copies_are_told_of_and_share_a_fold(tmp_path):
    lay(tmp_path, *(f"{kind}/{i}.wav" for kind in ("tram", "van") for i in range(4)))
    shutil.copy(tmp_path / "tram/0.wav", tmp_path / "tram/9.wav")
    soundfile.write(
        tmp_path / "van/9.flac", *soundfile.read(tmp_path / "tram/1.wav", dtype="int16")
    )
    with pytest.warns(WaysideWarning, match=r"9\.flac: is the same .*1\.wav, in another class"):
        recordings = load_recordings(tmp_path)
    for seed in range(5):
        for _, test in folds(recordings, 4, seed):
            assert ((0 in test), (1 in test)) == ((4 in test), (9 in test))


@pytest.mark.parametrize("stated_bytes", [0, 2000])
def test_a_wav_with_no_length_gives_all_its_sound(tmp_path, stated_bytes):
    path = lay(tmp_path, "a.wav") / "a.wav"
    whole, content = read_clip(path), path.read_bytes()
    lengths = [(stated_bytes + more).to_bytes(4, "little") for more in (36, 0)]
    path.write_bytes(content[:4] + lengths[0] + content[8:40] + lengths[1] + content[44:])
    with pytest.warns(WaysideWarning, match="never wrote its length"):
        assert np.array_equal(read_clip(path), whole)
    for tag in (b"LIST" + (200).to_bytes(4, "little"), b"TAG"):
        path.write_bytes(content + tag + bytes(200))
        assert np.array_equal(read_clip(path), whole)


def test_a_phones_clips_are_read(tmp_path):
    save_with_av(tmp_path / "van/memo.m4a", tone(440, 1, 48_000)[:, None], 48_000)
    assert sound_files(tmp_path) == ["van/memo.m4a"]
    clip = read_clip(tmp_path / "van/memo.m4a")[1000:7000, 0] / 2048 - 1
    assert np.abs(clip - tone(440, 1)[1000:7000]).max() < 0.05


@pytest.mark.parametrize("form", ["{1:.6f}", "{0:.3f},{1:.6f}"])
def test_traces_at_a_stated_rate_equal_sound_files(tmp_path, form):
    for seed, kind in enumerate(("tram", "van")):
        samples = np.random.default_rng(seed).normal(0, 0.05, 400).round(6)
        for folder in ("sound", "traces"):
            (tmp_path / folder / kind).mkdir(parents=True)
        soundfile.write(tmp_path / f"sound/{kind}/1.wav", samples - samples.mean(), 250, "FLOAT")
        lines = (form.format(at / 250, sample) for at, sample in enumerate(samples))
        (tmp_path / f"traces/{kind}/1.csv").write_text("\n".join(lines))
    options = AudioOptions(("geophone",))
    with pytest.raises(WaysideError, match=r"1\.csv: a trace does not state its rate.*rate_hz"):
        load_recordings(tmp_path / "traces", options=options)
    (tmp_path / "traces/clips.csv").write_text("rate_hz\n250\n")
    sound, traces = (load_recordings(tmp_path / f, options=options) for f in ("sound", "traces"))
    assert np.array_equal(sound.x, traces.x)
    with pytest.warns(WaysideWarning, match="--channels geophone"):
        load_recordings(tmp_path / "traces")
