from itertools import chain
from pathlib import Path
from typing import Annotated

import typer

from wayside.cli import options as o


def command(
    folder: Annotated[
        Path, typer.Argument(metavar="DIR", help="The folder of recordings to add to.")
    ],
    classes: Annotated[
        str, typer.Option(metavar="C,C", help="The classes that keys 1 to 9 stand for.")
    ] = "",
    outing: Annotated[
        str,
        typer.Option(help="Names this place and day in clips.csv, for `train --group outing`."),
    ] = "",
    port: o.Port = None,
    channels: Annotated[
        str, typer.Option(metavar="S,S", help="The sensors: microphone (the default), geophone.")
    ] = "",
    microphone_pin: Annotated[
        int | None, typer.Option(help="Record an analog microphone, on this GPIO.")
    ] = None,
    second_microphone_pin: Annotated[
        int | None, typer.Option(help="Also record a second analog one, on this GPIO.")
    ] = None,
    geophone_pin: Annotated[
        int | None, typer.Option(help="The geophone's GPIO, if not 27.")
    ] = None,
    power_pin: Annotated[
        list[int] | None, typer.Option(help="A GPIO that powers a sensor when high. Repeatable.")
    ] = None,
    pre_roll: Annotated[float, typer.Option(help="Seconds to keep from before a key.")] = 2.5,
    post_roll: Annotated[float, typer.Option(help="Seconds to keep from after a key.")] = 2.5,
    whole: Annotated[
        Path | None,
        typer.Option(
            metavar="F.wav", help="Also keep the whole outing, for `count` and `review`."
        ),
    ] = None,
    recording: Annotated[
        Path | None,
        typer.Option("--from", metavar="FILE", help="Cut up this recording; no board is used."),
    ] = None,
    labels: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Audacity's labels or Raven's selections, for --from."),
    ] = None,
    keep: Annotated[
        bool, typer.Option("--keep", help="Keep the clips that other labels cut from that file.")
    ] = False,
) -> None:
    """Record training clips through a board, or cut them from a long recording.

    With no pin given, it records the microphones of the node that is installed, or on a blank
    board the two I2S microphones of `wayside init`.
    """
    from collections import Counter

    from wayside.cli import output
    from wayside.errors import WaysideError
    from wayside.recording.labels import cut_recording

    around_s = pre_roll, post_roll
    sensors = tuple(o.listed(channels))
    if recording and labels and not (classes or port or whole):
        with output.progress("Cutting") as progress:
            names = cut_recording(
                recording, labels, folder, outing, sensors, around_s, progress, keep
            )
    elif recording or labels:
        raise WaysideError(
            "Give --from and --labels together, and without --classes, --port or --whole."
        )
    else:
        wired = {"microphone": microphone_pin, "geophone": geophone_pin}
        rails = power_pin or []
        pins, used = _analog(sensors, wired, second_microphone_pin, rails)
        named = o.listed(classes) or (["vehicle"] if whole else [])
        names = _record(folder, named, outing, around_s, port, pins, rails, used, whole)
    counts = Counter(name.partition("/")[0] for name in set(names))
    added = ", ".join(f"{count} {label}" for label, count in sorted(counts.items()))
    output.say(f"{folder}: added {added or 'no clip'}")


def _analog(
    sensors: tuple[str, ...],
    stated: dict[str, int | None],
    second_pin: int | None,
    rails: list[int],
) -> tuple[list[int], list[str]]:
    """The ADC's pins, if the options state any analog wiring, and the sensors in order."""
    from wayside import audio
    from wayside.errors import WaysideError
    from wayside.recording.recorder import SECOND_MICROPHONE

    used = [name for name in stated if name in audio.AudioOptions(sensors).file_channels]
    if used == ["microphone"] and not rails and {*stated.values(), second_pin} == {None}:
        return [], ["microphone", SECOND_MICROPHONE]
    pins = {"microphone": 26, "geophone": 27} | {k: v for k, v in stated.items() if v is not None}
    if second_pin is not None:
        if "microphone" not in used:
            raise WaysideError("--second-microphone-pin: name the first in --channels too.")
        pins[SECOND_MICROPHONE] = second_pin
        used.insert(1, SECOND_MICROPHONE)
    return [pins[name] for name in used], used


def _record(
    folder: Path,
    classes: list[str],
    outing: str,
    around_s: tuple[float, float],
    port: str | None,
    pins: list[int],
    rails: list[int],
    sensors: list[str],
    whole: Path | None,
) -> list[str]:
    from wayside.cli import output
    from wayside.recording import stream_file
    from wayside.recording.capture import board_blocks
    from wayside.recording.keys import key_presses
    from wayside.recording.recorder import QUIT_KEY, UNDO_KEY, Recorder, check_request

    check_request(classes, around_s)
    if whole:
        stream_file.check_name(whole)
    with board_blocks(port, pins, rails) as blocks, key_presses(QUIT_KEY) as keys:
        first = next(blocks)
        lanes = first[1].shape[1]
        recorder = Recorder(folder, classes, sensors[:lanes], outing, around_s, output.note)
        legend = [f"{key} {name}" for key, name in recorder.keys.items()]
        output.note("Press a key as each vehicle passes the node:")
        output.note("  ".join([*legend, f"{UNDO_KEY} undo", f"{QUIT_KEY} quit"]))
        with stream_file.kept_whole(whole, lanes) as keeping:
            return recorder.run(keeping(chain([first], blocks)), keys)
