"""Keeping a board's whole stream in one sound file."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import soundfile
from numpy.typing import NDArray

from wayside.errors import WaysideError, warn
from wayside.recording.capture import Block
from wayside_node.audio.framing import BLOCK, BLOCK_MS, RATE_HZ
from wayside_sim.files import unwritable
from wayside_sim.sound.counts import MID_RAIL, Counts


def as_pcm(counts: Counts) -> NDArray[np.int16]:
    """Twelve bits at the top of sixteen, so that reading gives back the very same counts."""
    return (counts.astype(np.int16) - MID_RAIL) * 16


def check_name(path: Path) -> None:
    if path.exists() or path.suffix.lower() not in (".wav", ".flac"):
        raise WaysideError(f"--whole {path}: give a new name that ends in .wav or .flac.")


@contextmanager
def kept_whole(
    path: Path | None, lanes: int
) -> Iterator[Callable[[Iterable[Block]], Iterable[Block]]]:
    """Yields a function that passes blocks on, and adds each to the file as it goes by.

    The file grows in place, so that an outing that is cut short keeps what it had.
    """
    if path is None:
        yield lambda blocks: blocks
        return
    check_name(path)
    written = lost = 0

    def keeping(blocks: Iterable[Block]) -> Iterator[Block]:
        nonlocal written, lost
        for number, counts in blocks:
            missing = number - written  # filled with silence, so that later times stay true
            sound.write(np.vstack([np.zeros((missing * BLOCK, lanes), np.int16), as_pcm(counts)]))
            written, lost = number + 1, lost + missing
            yield number, counts

    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        stream = path.open("w+b")
    except OSError as error:
        raise unwritable(path, error) from None
    try:
        with (
            stream,
            soundfile.SoundFile(
                stream.fileno(), "w", RATE_HZ, lanes, "PCM_16", None, path.suffix[1:], False
            ) as sound,
        ):
            yield keeping
    except soundfile.LibsndfileError:
        kept = f"Its first {written * BLOCK_MS // 1000} s are kept. " * bool(written)
        raise WaysideError(f"{path}: cannot be written. {kept}Make room on the disk.") from None
    finally:
        if not written:
            path.unlink(missing_ok=True)
    if lost:
        warn(f"{path}: {lost * BLOCK_MS / 1000:.1f} s were lost on their way, and are silent.")
