"""From node.toml to the settings, model and files that a board is given."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

from wayside import modelfile
from wayside.errors import suggest
from wayside.modelfile import Classifier
from wayside.settings.clocking import at_clock, slow_down
from wayside.settings.flash_room import share_flash
from wayside.settings.governing import first_share, governor_settings
from wayside.settings.latching import fit_clock, fit_latch
from wayside.settings.microphones import listening_notes
from wayside.settings.pins import PinUse, pins_used
from wayside.settings.power import Power, power
from wayside.settings.profiles import profile
from wayside.settings.reader import Deployment
from wayside.settings.sensors import Sensing, sensing
from wayside.settings.uplinking import board_secrets, link_settings
from wayside.shipped import shipped
from wayside.tables.table import fold
from wayside_node.settings import VERSION, About, Settings, parse_settings

MODEL_SUFFIX = ".wsm"
MAX_USER_FILE_BYTES = 256 * 1024
_SHARE_MAY_GROW = 2
_NO_MUTE = (
    "The battery cannot pay for all this traffic, and with no latch.mute_pin every vehicle still "
    "switches the node on. Fit the mute circuit, or a larger pack."
)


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
    frozen: bool = False
    """Whether its figures are for a board that has the firmware frozen in."""
    pins: tuple[PinUse, ...] = ()
    secrets: Callable[[], bytes] | None = field(default=None, compare=False, repr=False)
    """For a node that reports home: reads the passwords and certificates for its board."""
    share: float = 1.0
    """Of the time, for which it will listen on a new battery."""


def installation(deployment: Deployment) -> Installation:
    """Open the files that node.toml names, and work out everything that the board needs."""
    values = deployment.values
    classifier = _model(deployment)
    board = profile("board", values.board.profile, values.board.given())
    node = _stated(deployment)
    at_clock(board, node.clock_hz)
    if not node.light_sleep and values.board.sleep_mw is None:
        board.values["sleep_mw"] = board["idle_mw"]
        board.origins["sleep_mw"] = "as when idle, since board.light_sleep is false"
    node.awake_uw = round(board["awake_mw"] * 1000)
    senses = sensing(deployment, classifier, board, node.listen_ms)
    _check_against_model(deployment, classifier, senses)
    if senses.audio and values.board.slow_down:
        slow_down(board, node)
    fit_clock(values.rtc, node)
    supply = power(deployment, board, senses, node)

    draw, fitted = supply.draw, deployment.fitted
    node.audio, node.sensing = senses.audio or node.audio, senses.costs
    node.about = _about(deployment, classifier, senses)
    node.rails = {name: pin for name, pin in node.rails.items() if name in senses.rails}
    node.sleep_uw = fitted("sleep_uw", (draw.sleep_mw + draw.standby_mw) * 1000, "board.sleep_mw")
    node.idle_uw = fitted("idle_uw", (draw.idle_mw + draw.standby_mw) * 1000, "board.idle_mw")
    node.supply_drop_mv = round(supply.pack.drop_v * 1000)
    if values.latch.enabled:
        fit_latch(deployment, classifier, senses, supply, node)
    if values.log.cutoff_mv is None:
        # Writing stops where the battery is about to brown out, just below a governor's shutdown.
        empty_mv = supply.terminal_v(supply.brown_out_charge()) * 1000
        node.cutoff_mv = fitted("cutoff_mv", empty_mv, "board.minimum_v")
    if values.governor.enabled:
        node.governor = governor_settings(deployment, classifier, node, senses, supply)
    share = first_share(node)
    # It listens for longer, later on, if its battery proves better than its reserve assumes.
    heard = min(1.0, _SHARE_MAY_GROW * share)
    share_flash(deployment, classifier, node, values.traffic.vehicles_per_day * heard)

    impossible = supply.why_impossible(values.mission.days, values.governor.enabled)
    notes = [impossible and f"This mission is impossible. {impossible}"]
    notes += [*deployment.notes, classifier.info.get("demonstration")]
    notes += listening_notes(deployment, classifier) if senses.audio else []
    if share < 1 and node.hold_pin >= 0 > node.mute_pin and node.wake == "pin":
        notes.append(_NO_MUTE)
    return Installation(
        settings=_stored(node),
        model=classifier.blob,
        user_files=_user_files(deployment),
        name=values.name,
        board=values.board.profile,
        mission_days=values.mission.days,
        vehicles_per_day=values.traffic.vehicles_per_day,
        notes=tuple(str(note) for note in notes if note),
        impossible=impossible,
        secrets=partial(board_secrets, deployment) if values.uplink.url else None,
        classifier=classifier,
        power=supply,
        sensing=senses,
        share=share,
        frozen=values.latch.enabled and values.latch.frozen,
        pins=tuple(
            use._replace(place=deployment.source.where(deployment.path, use.key))
            for use in pins_used(values, senses.rails if senses.audio else ())
        ),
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


def _stated(deployment: Deployment) -> Settings:
    """The settings that node.toml gives. A key of these sections goes to the board by its name."""
    values = deployment.values
    sections = (values.board, values.wake, values.convoy, values.effort, values.log)
    stated = {key: value for section in sections for key, value in section.given().items()}
    sensors = values.sensors.items()
    return Settings(
        {
            "name": values.name,
            "board": values.board.profile,
            "wake": values.wake.mode,
            **{key: value for key, value in stated.items() if hasattr(Settings, key)},
            "uplink": link_settings(values.uplink),
            "cycles": values.board.cycles,
            "rails": {name: s.power_pin for name, s in sensors if s.power_pin is not None},
            "inputs": {name: wiring.given() for name, wiring in values.inputs.items()},
        }
    )


def _about(deployment: Deployment, classifier: Classifier, senses: Sensing) -> About:
    known = deployment.values.survey.given()
    for side in {"right", "left"} & set(known):
        known[f"{side}_name"] = known.pop(side)
    known["model_kind"] = "demonstration" if classifier.info.get("demonstration") else "trained"
    if classifier.info.get("data") == "cnossos":
        known["model_kind"] = "road"
    if senses.audio:
        known["microphones"] = 1 + (senses.audio.second_microphone_pin >= 0)
        known["geometry"] = "given" if senses.audio.right_lane_mm else ""
    return About(dict(sorted(known.items())))


def _stored(node: Settings) -> bytes:
    """settings.json, which is read back so that no board is sent a file that it would refuse."""
    table = {"version": VERSION} | {k: v for k, v in vars(node).items() if v is not None}
    text = json.dumps(table, default=vars, separators=(",", ":"), ensure_ascii=False).encode()
    parse_settings(text)
    return text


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
    if values.wake.mode == "always" and not senses.audio:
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
