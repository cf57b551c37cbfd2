"""Files are read to their real end, whatever they state."""

import os

import numpy as np
import pytest
import soundfile

from tests.support.recorders import chunk, save_wav, save_with_av
from wayside.audio.decoding import length_s, open_sound, read_stretch
from wayside.errors import WaysideError


def chirps(seconds, rate_hz, start_s=0.0):
    """No two moments are alike, so a stretch from the wrong place shows."""
    t = start_s + np.arange(round(seconds * rate_hz))[:, None] / rate_hz
    return 0.4 * np.sin(2 * np.pi * ([200, 500] * t + 20 * t**2))


@pytest.mark.parametrize(
    ("kind", "subtype", "endian"),
    [
        *(("WAV", subtype, "FILE") for subtype in ("PCM_U8", "PCM_16", "PCM_24", "FLOAT", "ULAW")),
        ("WAV", "PCM_24", "BIG"),
        ("RF64", "PCM_32", "FILE"),
        ("FLAC", "PCM_24", "FILE"),
        ("AIFF", "PCM_16", "FILE"),
        ("OGG", "VORBIS", "FILE"),
        ("MP3", "MPEG_LAYER_III", "FILE"),
    ],
)
def test_the_samples_are_those_that_libsndfile_reads(tmp_path, kind, subtype, endian):
    path = tmp_path / "a:b.sound"
    soundfile.write(path, chirps(3, 16_000), 16_000, subtype, endian, kind)
    expected = soundfile.read(path, dtype="float32")[0]
    error = 1e-5 if kind in ("OGG", "MP3") else 0
    np.testing.assert_allclose(read_stretch(path), expected, atol=error, rtol=0)
    np.testing.assert_allclose(read_stretch(path, 2.5, 9), expected[40_000:], atol=error, rtol=0)


@pytest.mark.parametrize(
    ("name", "codec"), [("a.flac", "flac"), ("a.m4a", "aac"), ("a.mp4", "aac"), ("a.mp3", "mp3")]
)
def test_a_stretch_comes_from_its_place_at_the_rate_asked(tmp_path, name, codec):
    path = save_with_av(tmp_path / name, chirps(6, 22_050), 22_050, codec, video="mp4" in name)
    error = read_stretch(path, 3.25, 1.5, 8000) - chirps(1.5, 8000, 3.25)
    assert error.std() < 0.03
    assert len(read_stretch(path, 60, 1, 8000)) == 0


def test_mp3_files_with_no_stated_length_or_joined_end_to_end_are_whole(tmp_path, capfd):
    bare = save_with_av(tmp_path / "a.mp3", chirps(4, 16_000), 16_000, "mp3", write_xing="0")
    other = save_with_av(tmp_path / "b.mp3", chirps(2, 22_050), 22_050, "mp3")
    (tmp_path / "c.mp3").write_bytes(other.read_bytes() + bare.read_bytes())
    assert length_s(bare) == pytest.approx(4, abs=0.15)
    assert length_s(tmp_path / "c.mp3") == pytest.approx(6, abs=0.25)
    assert len(read_stretch(tmp_path / "c.mp3")) == pytest.approx(6 * 22_050, rel=0.05)
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("stated_bytes", [0, 4000, 0xFFFFFFFF])
def test_a_wav_is_read_past_a_length_that_is_unwritten_or_wrapped(tmp_path, stated_bytes):
    assert length_s(save_wav(tmp_path / "a.wav", chirps(2, 8000), stated_bytes=stated_bytes)) == 2


def test_a_wav_of_over_4_gib_opens_at_once(tmp_path):
    path = save_wav(tmp_path / "a.wav", chirps(3, 8000), stated_bytes=4000)
    os.truncate(path, 2**32 + 4044)
    with open_sound(path) as sound:
        assert sound.stated_s == pytest.approx(2**32 / 32_000, abs=1)
    assert read_stretch(path, 2, 1) == pytest.approx(chirps(1, 8000, 2), abs=1e-4)


def test_a_chunk_after_the_sound_is_no_sound(tmp_path):
    assert (
        length_s(save_wav(tmp_path / "a.wav", chirps(2, 8000), after=chunk(b"id3 ", bytes(999))))
        == 2
    )


def test_sound_after_a_damaged_part_keeps_its_time(tmp_path):
    path = tmp_path / "a.flac"
    soundfile.write(path, np.random.default_rng(0).normal(0, 0.1, (160_000, 2)), 8000)
    whole, content = read_stretch(path), path.read_bytes()
    third = len(content) // 3
    path.write_bytes(content[:third] + bytes(third // 4) + content[third + third // 4 :])
    with open_sound(path) as sound:
        assert (list(sound.pieces())[-1].end_s, sound.damaged) == (pytest.approx(20), True)
    assert (read_stretch(path)[-40_000:] == whole[-40_000:]).all()


def test_the_end_of_a_flac_file_can_be_read(tmp_path):
    path = tmp_path / "a.flac"
    soundfile.write(path, np.random.default_rng(0).normal(0, 0.01, (120 * 8000, 2)), 8000)
    for start_s in (118.6, 119.6, 120, 121, 500):
        expected = soundfile.read(path, dtype="float32")[0][round(8000 * start_s) :]
        assert np.array_equal(read_stretch(path, start_s), expected)


def test_a_playlist_is_not_followed(tmp_path):
    save_wav(tmp_path / "a.wav", chirps(1, 8000))
    (tmp_path / "list.mp3").write_text("ffconcat version 1.0\nfile a.wav\n")
    with pytest.raises(WaysideError, match=r"list\.mp3: cannot be read as sound"):
        read_stretch(tmp_path / "list.mp3")


def test_a_stretch_at_the_very_end_of_a_flac_file_is_read(tmp_path):
    samples = np.random.default_rng(0).integers(-2000, 2000, (80_000, 2), np.int16)
    soundfile.write(tmp_path / "a.flac", samples, 8000)
    for start_s in (9.6, 10, 10.6, 15):
        stretch = read_stretch(tmp_path / "a.flac", start_s, 2)
        assert np.array_equal(stretch * 32_768, samples[round(start_s * 8000) :])
