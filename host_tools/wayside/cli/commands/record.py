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
    microphone_pin: Annotated[int, typer.Option(help="The microphone's GPIO.")] = 26,
    second_microphone_pin: Annotated[
        int | None, typer.Option(help="Also record a second microphone, on this GPIO.")
    ] = None,
    geophone_pin: Annotated[int, typer.Option(help="The geophone's GPIO.")] = 27,
    power_pin: Annotated[
        list[int] | None, typer.Option(help="A GPIO that powers a sensor when high. Repeatable.")
    ] = None,
    pre_roll: Annotated[float, typer.Option(help="Seconds to keep from before a key.")] = 2.5,
    post_roll: Annotated[float, typer.Option(help="Seconds to keep from after a key.")] = 2.5,
    whole: Annotated[
        Path | None,
        typer.Option(metavar="F.wav", help="Also keep the whole outing, for `wayside count`."),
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
    """Record training clips through a board, or cut them from a long recording."""
    from collections import Counter

    from wayside import audio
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
        from wayside.recording.capture import board_blocks
        from wayside.recording.keys import key_presses
        from wayside.recording.recorder import QUIT_KEY, SECOND_MICROPHONE, UNDO_KEY, Recorder
        from wayside.recording.stream_file import kept_whole

        wired = {"microphone": microphone_pin, "geophone": geophone_pin}
        used = [name for name in wired if name in audio.AudioOptions(sensors).file_channels]
        if second_microphone_pin is not None:
            if "microphone" not in used:
                raise WaysideError("--second-microphone-pin: name the first in --channels too.")
            wired[SECOND_MICROPHONE] = second_microphone_pin
            used.insert(1, SECOND_MICROPHONE)
        named = o.listed(classes) or (["vehicle"] if whole else [])
        recorder = Recorder(folder, named, used, outing, around_s, output.note)
        with (
            kept_whole(whole, len(used)) as keeping,
            board_blocks(port, [wired[name] for name in used], power_pin or ()) as blocks,
            key_presses(QUIT_KEY) as keys,
        ):
            legend = [f"{key} {name}" for key, name in recorder.keys.items()]
            output.note("Press a key as each vehicle passes the node:")
            output.note("  ".join([*legend, f"{UNDO_KEY} undo", f"{QUIT_KEY} quit"]))
            names = recorder.run(keeping(blocks), keys)
    counts = Counter(name.partition("/")[0] for name in set(names))
    added = ", ".join(f"{count} {label}" for label, count in sorted(counts.items()))
    output.say(f"{folder}: added {added or 'no clip'}")
