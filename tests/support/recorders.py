"""Sound as recorders and phones save it."""

import struct

import av
import numpy as np


def chunk(name, body):
    return name + struct.pack("<I", len(body)) + body + bytes(len(body) % 2)


def save_wav(path, samples, rate_hz=8000, before=b"", after=b"", stated_bytes=None):
    """16 bits, with other chunks about the sound, and perhaps a false length."""
    pcm = np.clip(np.rint(samples * 32768), -32768, 32767).astype("<i2").tobytes()
    channels = samples.shape[1]
    form = struct.pack("<HHIIHH", 1, channels, rate_hz, 2 * channels * rate_hz, 2 * channels, 16)
    size = struct.pack("<I", len(pcm) if stated_bytes is None else stated_bytes)
    body = b"WAVE" + chunk(b"fmt ", form) + before + b"data" + size + pcm + after
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(b"RIFF" + struct.pack("<I", len(body)) + body)
    return path


def save_with_av(path, samples, rate_hz, codec="aac", tags=None, video=False, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    layout = ("mono", "stereo")[samples.shape[1] - 1]
    with av.open(str(path), "w", container_options=options) as file:
        file.metadata.update(tags or {})
        picture = file.add_stream("mpeg4", rate=1, width=16, height=16) if video else None
        sound = file.add_stream(codec, rate=rate_hz, layout=layout)
        planes = np.ascontiguousarray(samples.T, np.float32)
        frame = av.AudioFrame.from_ndarray(planes, format="fltp", layout=layout)
        frame.sample_rate, frame.pts = rate_hz, 0
        file.mux(sound.encode(frame) + sound.encode(None))
        if picture:
            frame = av.VideoFrame.from_ndarray(np.zeros((16, 16, 3), np.uint8), format="rgb24")
            file.mux(picture.encode(frame) + picture.encode(None))
    return path
