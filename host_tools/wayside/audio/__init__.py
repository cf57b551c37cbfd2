"""Recordings as training data, with the features that the node computes, bit for bit."""

from wayside.audio.clips import AudioOptions, read_clip
from wayside.audio.folder import is_sound
from wayside.audio.hearing import stopped_rows
from wayside.audio.model import load_clips, recording_rows, with_front_end
from wayside.audio.recordings import Recordings, load_recordings, synthetic_recordings
from wayside.audio.stopping import STOP_BYTES, with_margin_stop
from wayside.moved import forward

__all__ = [
    "STOP_BYTES",
    "AudioOptions",
    "Recordings",
    "cut_recording",
    "feature_parity",
    "is_sound",
    "load_clips",
    "load_recordings",
    "read_clip",
    "recording_rows",
    "stopped_rows",
    "synthetic_recordings",
    "with_front_end",
    "with_margin_stop",
]

forward(
    __name__, cut_recording="wayside.recording.labels", feature_parity="wayside.answering.features"
)
