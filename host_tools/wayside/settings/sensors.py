"""A deployment's sensors: what each draws, and what a vehicle costs to sense."""

from dataclasses import dataclass, replace
from typing import Any

from wayside.acquire.costs import parse_costs, read_costs
from wayside.errors import suggest
from wayside.modelfile import Classifier
from wayside.settings import pins
from wayside.settings.microphones import as_clocked, check_microphones, two_of
from wayside.settings.profiles import OVERRIDDEN, Profile, profile
from wayside.settings.reader import Deployment
from wayside_node.audio import framing
from wayside_node.audio.front_end import TAG, FrontEnd
from wayside_node.audio.pass_source import LEAST_LISTEN_MS
from wayside_node.sensing import costs as node_costs
from wayside_node.sensing.plan import AFTER_READS, AFTER_WINDOWS, Plan, margin_thresholds
from wayside_node.settings import CostTable, Options
from wayside_sim.mission import Rail

_AUDIO_PARTS = {"microphone": "analog-mems", "geophone": "geophone-ina333"}


@dataclass(frozen=True)
class Sensing:
    parts: dict[str, Profile]
    """The sensors that name a part or state a figure."""
    rails: dict[str, Rail]
    least_uj: int
    """The cheapest sensing that says anything about a vehicle."""
    full_uj: int
    has_margin: bool
    waking_uj: dict[str, int]
    """For each sensor, the least that a vehicle must be allowed for it to be woken."""
    audio: Options | None = None
    """For a model that listens."""
    costs: CostTable | None = None
    """For a table model."""

    @property
    def settings(self) -> dict[str, dict[str, Any]]:
        """Whichever of those there is, as it stands in settings.json."""
        return {"audio": vars(self.audio)} if self.audio else {"sensing": vars(self.costs)}


def sensing(deployment: Deployment, model: Classifier, board: Profile, listen_ms: int) -> Sensing:
    if model.model.section(TAG) is not None:
        return _by_ear(deployment, model, board, listen_ms)
    return _by_table(deployment, model, board)


def _parts(deployment: Deployment, defaults: dict[str, str | None]) -> dict[str, Profile]:
    values = deployment.values
    for key, names in (
        ("sensors", values.sensors),
        ("truth.sensor_fails_on_day", values.truth.sensor_fails_on_day),
    ):
        # A file that was written for a listening node should still do for a table model.
        for name in sorted(set(names) - set(defaults) - set(_AUDIO_PARTS)):
            cure = suggest(name, defaults) if defaults else "Name its sensors in [costs] first."
            raise deployment.refusal(f"{key}.{name}", f"is not a sensor of the model. {cure}")
    parts = {}
    for name, part in defaults.items():
        own = values.sensors[name].given() if name in values.sensors else {}
        part = own.pop("part", part)
        own.pop("power_pin", None)
        if part:
            parts[name] = profile("sensor", part, own)
        elif own:
            parts[name] = Profile(name, own, dict.fromkeys(own, OVERRIDDEN))
    return parts


def _as_wired(deployment: Deployment, name: str, part: Profile) -> Profile:
    """With no pin to switch it, a part draws its full power all the time, and is always warm."""
    stated = deployment.values.sensors.get(name)
    if stated and part.values.get("i2s"):
        return as_clocked(part, stated.power_pin is not None)
    if not part["on_mw"] or (stated and (stated.power_pin, stated.standby_mw) != (None, None)):
        return part
    figures = {"on_mw": 0, "standby_mw": part["on_mw"], "warm_up_ms": 0}
    origins = dict.fromkeys(figures, "it has no power_pin, so it is always on")
    return Profile(part.title, figures, origins | {"standby_mw": part.origins["on_mw"]})


def _by_ear(deployment: Deployment, model: Classifier, board: Profile, listen_ms: int) -> Sensing:
    values = deployment.values
    for key in ("costs", "inputs"):
        if getattr(values, key):
            raise deployment.refusal(key, "is for table models, and this one listens. Remove it.")
    used = [framing.SENSORS[channel.sensor] for channel in FrontEnd(model.model).channels]
    for conflict in pins.conflicts(values, used):
        raise deployment.refusal(*conflict)
    check_microphones(deployment, used)
    parts = _parts(deployment, dict(_AUDIO_PARTS))
    if values.two_microphones:
        parts["microphone"] = two_of(parts["microphone"])
    parts = {name: _as_wired(deployment, name, parts[name]) for name in used}
    rails = {name: Rail(parts[name]["on_mw"] / board["regulator_efficiency"]) for name in used}
    audio = Options(values.audio.on_board(values.i2s))
    audio.warm_up_ms = warm_up_ms = max(
        deployment.fitted("warm_up_ms", part["warm_up_ms"], f"sensors.{name}.warm_up_ms")
        for name, part in parts.items()
    )
    for name, rail in rails.items():
        power_uw = deployment.fitted(f"{name}_uw", rail.on_mw * 1000, f"sensors.{name}.on_mw")
        setattr(audio, f"{name}_uw", power_uw)
    power_mw = int(board["awake_mw"] + sum(rail.on_mw for rail in rails.values())) + 1
    listen_ms = max(listen_ms, LEAST_LISTEN_MS)
    full_uj = power_mw * (warm_up_ms + listen_ms + framing.BLOCK_MS)
    return Sensing(
        parts,
        rails,
        least_uj=full_uj,  # a vehicle is heard whole, or not at all
        full_uj=full_uj,
        has_margin=margin_thresholds(model.model, AFTER_WINDOWS) is not None,
        waking_uj=dict.fromkeys(used, 1),
        audio=audio,
    )


def _stated_costs(deployment: Deployment, model: Classifier, board: Profile) -> node_costs.Costs:
    stated = deployment.values.costs
    if stated is None:
        return node_costs.load_costs(model.model)
    if isinstance(stated, str):
        sheet = read_costs(deployment.file(stated, "costs"))
    elif isinstance(stated, dict):
        source = f"{deployment.source.where(deployment.path, 'costs')}: costs"
        sheet = parse_costs(stated, source, lambda k, why: deployment.refusal(f"costs.{k}", why))
    else:
        raise deployment.refusal("costs", "must be a file's name in quotes, or a table.")
    names = [attribute.name for attribute in model.attributes]
    sheet.check(names, strict=False)
    return replace(sheet, awake_uw=round(board["awake_mw"] * 1000)).costs(names)


def _by_table(deployment: Deployment, model: Classifier, board: Profile) -> Sensing:
    names = [attribute.name for attribute in model.attributes]
    for name in sorted(set(deployment.values.inputs) - set(names)):
        raise deployment.refusal(
            f"inputs.{name}", f"is not an attribute of the model. {suggest(name, names)}"
        )
    stated = _stated_costs(deployment, model, board)
    parts = _parts(deployment, {sensor.name: None for sensor in stated.sensors})
    sensors, rails = [], {}
    for sensor in stated.sensors:
        own = parts[sensor.name].values if sensor.name in parts else {}
        # A costs file states power at the supply pin, and a part on the 3.3 V rail.
        on_mw = own["on_mw"] / board["regulator_efficiency"] if "on_mw" in own else None
        power_uw = sensor.power_uw if on_mw is None else round(on_mw * 1000)
        if power_uw > node_costs.MAX_POWER_UW:
            why = "comes to over 1 W at the supply pin, which is the limit. Lower it."
            raise deployment.refusal(f"sensors.{sensor.name}.on_mw", why)
        warm_up_ms = own.get("warm_up_ms", sensor.warmup_ms)
        sensors.append([sensor.name, sensor.wake_uj, power_uw, warm_up_ms, sensor.window_ms])
        rails[sensor.name] = Rail(power_uw / 1000, sensor.wake_uj)
    table = CostTable()
    table.version, table.awake_uw = node_costs.VERSION, round(board["awake_mw"] * 1000)
    table.sensors = sensors
    table.sensor_of, table.read_uj = list(stated.sensor_of), list(stated.read_uj)
    costs = node_costs.Costs(len(names), table, str(deployment.path))
    first = Plan(model.model).order[0]
    least_uj = costs.first_uj(first) + sum(
        costs.read_uj[other]
        for other, sensor in enumerate(costs.sensor_of)
        if other != first and sensor == costs.sensor_of[first] != node_costs.NO_SENSOR
    )
    has_margin = margin_thresholds(model.model, AFTER_READS) is not None
    waking_uj = {sensor.name: sensor.price_uj for sensor in costs.sensors}
    return Sensing(parts, rails, least_uj, costs.all_uj, has_margin, waking_uj, costs=table)
