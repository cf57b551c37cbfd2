"""What `--help` adds to the commands' own text: their jobs, and an example of each."""

import inspect
from typing import Any

from typer.core import TyperGroup

_RECORDING = "demo --recording road.wav"
_COUNT = "count road.wav --lanes-m 5,8.5 --start 2026-05-04T07:30+02:00 -o vehicles.csv"
_INIT = "init site"
_TABLE = "demo --table rows.csv"
_TRAIN = "train rows.csv -o rows.wsm"
_LOG = "simulate site/node.toml --set mission.days=0.1 --log site.csv"

# The everyday jobs come first. An example starts in an empty folder.
JOBS: dict[str, dict[str, tuple[str, ...]]] = {
    "Count a recording": {
        "count": (_RECORDING, _COUNT),
        "review": (_RECORDING, _COUNT, "review vehicles.csv road.wav -o audit.csv"),
        "report": (_RECORDING, _COUNT, "report vehicles.csv --speed-limit 50 -o survey.html"),
        "demo": (_RECORDING,),
    },
    "Plan, flash and run a node": {
        "init": (_INIT,),
        "simulate": (_INIT, _LOG),
        "flash": (_INIT, "flash site/node.toml --new-battery"),
        "monitor": ("monitor --seconds 10",),
        "log": ("log -o survey.csv",),
        "collect": ("collect mqtt://localhost -o home.csv --seconds 5",),
        "status": (_INIT, _LOG, "status site.csv"),
        "doctor": ("doctor",),
        "emulate": ("emulate --listen 4321",),
    },
    "Train and use your own classifier": {
        "record": ("record clips --classes car,bus --outing monday",),
        "train": (_TABLE, _TRAIN),
        "evaluate": (_TABLE, "evaluate rows.csv --folds 3"),
        "inspect": ("inspect road",),
        "classify": (_TABLE, _TRAIN, "classify rows.wsm rows.csv --pool 16 --steps 20"),
        "export": (_TABLE, _TRAIN, "export rows.wsm -o root"),
    },
    "Measure and compare": {
        "sweep": (_INIT, "sweep site/node.toml --vary mission.days=0.02,0.04 --seeds 1"),
        "compare": (_TABLE, "compare rows.csv --schedulers fcfs,mmif --steps 200"),
        "acquire": (_TABLE, _TRAIN, "acquire rows.wsm rows.csv --rows 20"),
        "parity": (_TABLE, _TRAIN, "parity rows.wsm rows.csv --scheduler mmif --rows 16"),
        "bench": (_TABLE, _TRAIN, "bench rows.wsm"),
        "freeze": ("freeze -o wayside.uf2",),
    },
}
EXAMPLES = {name: lines for commands in JOBS.values() for name, lines in commands.items()}


def example_of(name: str) -> str:
    """The end of a command's help. The backspace keeps its lines from being joined."""
    return "\n".join(["\b\nExample:", *(f"  wayside {line}" for line in EXAMPLES[name])])


class ByJob(TyperGroup):
    """Lists the commands under their jobs, each with its first sentence."""

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        for job, names in JOBS.items():
            texts = {name: inspect.cleandoc(self.commands[name].help or "") for name in names}
            firsts = {name: " ".join(text.split()).split(". ")[0] for name, text in texts.items()}
            with formatter.section(job):
                formatter.write_dl(
                    [(name.ljust(8), first.removesuffix(".")) for name, first in firsts.items()]
                )
