"""From node.toml to the settings, model and files that a board is given."""

import json
import math
import re
from dataclasses import dataclass
from typing import Any

from wayside import modelfile
from wayside.errors import WaysideError, suggest
from wayside.modelfile import Classifier
from wayside.settings.governing import governor_settings
from wayside.settings.power import Power, power
from wayside.settings.profiles import profile
from wayside.settings.reader import Deployment
from wayside.settings.sensors import Sensing, sensing
from wayside.shipped import shipped
from wayside.tables.table import fold
from wayside_node import settings as node_settings
from wayside_node.settings import Settings
from wayside_node.store.log import totals_kb

MODEL_SUFFIX = ".wsm"
MAX_USER_FILE_BYTES = 256 * 1024
_BOARD_KEYS = ("clock_hz", "watchdog", "led_s", "led_pin", "supply_pin", "supply_full_scale_mv")
_WAKE_KEYS = ("trigger_pin", "trigger_high", "poll_ms", "quiet_ms", "holdoff_ms", "stuck_ms")


@dataclass(frozen=True)
class Installation:
    """`flash` copies `settings`, `model` and `user_files`. The simulator runs the first two."""

    settings: bytes
    model: bytes
    user_files: dict[str, bytes]
    name: str
    board: str
    mission_days: float
    vehicles_per_day: float
    notes: tuple[str, ...]
    """What the user should know before going on, in sentences."""
    impossible: str | None
    """Why the battery cannot last the mission whatever the node does, if it cannot."""
    classifier: Classifier
    power: Power
    sensing: Sensing


def installation(deployment: Deployment) -> Installation:
    """Open the files that node.toml names, and work out everything that the board needs."""
    values = deployment.values
    classifier = _model(deployment)
    board = profile("board", values.board.profile, values.board.given())
    table = _stated(deployment) | {"awake_uw": round(board["awake_mw"] * 1000)}
    try:
        checked = Settings(table, str(deployment.path))
        senses = sensing(deployment, classifier, board, checked.listen_ms)
    except WaysideError as error:
        raise _placed(deployment, error) from None
    _check_against_model(deployment, classifier, senses)
    supply = power(deployment, board, senses, checked)

    table |= senses.settings
    table["rails"] = {name: pin for name, pin in table["rails"].items() if name in senses.rails}
    table["sleep_uw"] = round((supply.draw.sleep_mw + supply.draw.standby_mw) * 1000)
    table["idle_uw"] = round((supply.draw.idle_mw + supply.draw.standby_mw) * 1000)
    table["supply_drop_mv"] = round(supply.pack.drop_v * 1000)
    # Writing stops where the battery is about to brown out, just below a governor's shutdown.
    empty_v = supply.terminal_v(supply.brown_out_charge())
    table.setdefault("cutoff_mv", round(empty_v * 1000))
    table.setdefault(
        "totals_kb", totals_kb(math.ceil(values.mission.days), len(classifier.classes))
    )
    if values.governor.enabled:
        table["governor"] = governor_settings(deployment, classifier, checked, senses, supply)
    Settings(table, str(deployment.path))

    impossible = supply.why_impossible(values.mission.days, values.governor.enabled)
    notes = [classifier.info.get("demonstration")]
    notes.append(impossible and f"This mission is impossible. {impossible}")
    return Installation(
        settings=json.dumps(table, separators=(",", ":"), ensure_ascii=False).encode(),
        model=classifier.blob,
        user_files=_user_files(deployment),
        name=values.name,
        board=values.board.profile,
        mission_days=values.mission.days,
        vehicles_per_day=values.traffic.vehicles_per_day,
        notes=tuple(str(note) for note in notes if note),
        impossible=impossible,
        classifier=classifier,
        power=supply,
        sensing=senses,
    )


def _model(deployment: Deployment) -> Classifier:
    name = deployment.values.model
    path = deployment.file(name)
    ready = {file.stem: file for file in shipped("models").glob(f"*{MODEL_SUFFIX}")}
    if fold(name) in ready and not path.is_file():
        return modelfile.load(ready[fold(name)])
    if not path.is_file():
        raise deployment.refusal(
            "model",
            f"is {name!r}, and there is no file {path}. Make one with `wayside train`, or name a "
            f"ready model: {', '.join(sorted(ready))}.",
        )
    return modelfile.load(path)


def _stated(deployment: Deployment) -> dict[str, Any]:
    """The settings that node.toml gives as the board takes them."""
    values = deployment.values
    sensors = values.sensors.items()
    return {
        "version": node_settings.VERSION,
        "name": values.name,
        "board": values.board.profile,
        "wake": values.wake.mode,
        **values.board.given(*_BOARD_KEYS, "cycles"),
        **values.wake.given(*_WAKE_KEYS),
        **values.convoy.given(),
        **values.effort.given(),
        **values.log.given(),
        "rails": {name: s.power_pin for name, s in sensors if s.power_pin is not None},
        "inputs": {name: wiring.given() for name, wiring in values.inputs.items()},
    }


def _placed(deployment: Deployment, error: WaysideError) -> WaysideError:
    """The firmware checks its own ranges, and names a key without its section or its file."""
    text = str(error).replace(" and flash again", "")
    if text.startswith("audio."):
        return WaysideError(f"{deployment.path}: {text}")
    start = f"{deployment.path}: "
    key = text.removeprefix(start).partition(" ")[0]
    for section in ("board", "wake", "convoy", "effort", "log"):
        if key in type(getattr(deployment.values, section)).model_fields:
            return WaysideError(f"{start}{section}.{text.removeprefix(start)}")
    return WaysideError(re.sub(r": rails\.(.+) must", r": sensors.\1.power_pin must", text))


def _check_against_model(deployment: Deployment, classifier: Classifier, senses: Sensing) -> None:
    values = deployment.values
    named = {f"traffic.mix.{name}": name for name in values.traffic.mix}
    if values.convoy.background is not None:
        named["convoy.background"] = values.convoy.background
    for key, name in named.items():
        if name not in classifier.classes:
            cure = suggest(name, classifier.classes)
            raise deployment.refusal(key, f"names no class of the model. {cure}")
    for section in ("effort", "governor"):
        if getattr(values, section).stop == "margin" and not senses.has_margin:
            raise deployment.refusal(
                f"{section}.stop",
                'is "margin", and the model has no margin thresholds. Train it again on more '
                'data, or choose "exact".',
            )
    if values.wake.mode == "always" and "audio" not in senses.settings:
        raise deployment.refusal(
            "wake.mode", 'is "always", which needs a model trained on recordings. Choose "pin".'
        )


def _user_files(deployment: Deployment) -> dict[str, bytes]:
    files = {}
    for name in deployment.values.user_files:
        path = deployment.file(name)
        if not path.is_file():
            raise deployment.refusal("user_files", f"names {path}, which is no file. Correct it.")
        if not re.fullmatch(r"\w[\w.-]{0,63}", path.name, re.ASCII) or path.name in files:
            raise deployment.refusal(
                "user_files",
                f"names {path.name!r}. Give each file a name of its own, of plain letters, digits "
                "and underscores.",
            )
        if path.stat().st_size > MAX_USER_FILE_BYTES:
            raise deployment.refusal(
                "user_files",
                f"names {path}, which is over the limit of {MAX_USER_FILE_BYTES // 1024} KB. "
                "Copy it to the board with mpremote.",
            )
        files[path.name] = path.read_bytes()
    return files
