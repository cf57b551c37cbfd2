"""What node.toml must get right for a node that listens."""

from collections.abc import Sequence

from wayside.modelfile import Classifier
from wayside.settings.profiles import Profile
from wayside.settings.reader import Deployment
from wayside.settings.schema import I2S_PINS
from wayside_node.audio.front_end import FrontEnd
from wayside_node.audio.pass_source import LEAST_LISTEN_MS
from wayside_node.settings import Options


def listening_notes(deployment: Deployment, classifier: Classifier) -> list[str]:
    """What will make the node count otherwise than its owner may expect."""
    values, notes = deployment.values, []
    shortened = ["effort.sensor_uj"] * (values.effort.sensor_uj is not None)
    if values.effort.stop not in (None, "none"):
        shortened.append("effort.stop")
    if (values.effort.listen_ms or LEAST_LISTEN_MS) < LEAST_LISTEN_MS:
        shortened.append("effort.listen_ms")
    for key in shortened:
        notes.append(
            f"{deployment.source.where(deployment.path, key)}: {key} no longer shortens the "
            "listening, since a vehicle that is heard in part is miscounted. Remove it."
        )
    front = FrontEnd(classifier.model)
    alone = not values.two_microphones and not front.channels[0].sensor
    if alone and front.background < 0 and values.convoy.background is None:
        notes.append(
            "The node has one microphone, and the model has no class named background, so other "
            "sounds will be counted as vehicles. Add a second microphone, or train with a folder "
            "of background clips."
        )
    return notes


def check_microphones(deployment: Deployment, sensors: Sequence[str]) -> None:
    """`sensors` are those that the model listens with."""
    audio, key = deployment.values.audio, "audio.second_microphone_pin"
    second = audio.second_microphone_pin
    if deployment.values.i2s:
        return _check_i2s(deployment, sensors)
    for name in audio.given(*I2S_PINS):
        raise deployment.refusal(
            f"audio.{name}",
            'is for I2S microphones. Set sensors.microphone.part to "inmp441" or "ics-43434", or '
            "remove it.",
        )
    if second is None:
        for name in audio.given("spacing_m", "channel_offset_us", "lanes_m"):
            raise deployment.refusal(
                f"audio.{name}", f"is for two microphones. Add {key} = 28, or remove it."
            )
        return
    if "microphone" not in sensors:
        raise deployment.refusal(key, "is given, and the model uses no microphone. Remove it.")
    first = Options.microphone_pin if audio.microphone_pin is None else audio.microphone_pin
    geophone = Options.geophone_pin if audio.geophone_pin is None else audio.geophone_pin
    # An RP2's converter goes through its inputs upwards from the first, and then starts again.
    in_turn = (geophone < first, geophone) < (second < first, second)
    if "geophone" in sensors and deployment.values.board.profile != "portable" and not in_turn:
        raise deployment.refusal(
            key,
            f"is {second}, and the converter would read it before the geophone. Exchange the "
            f"two: the second microphone on {geophone}, and the geophone on {second}.",
        )


def _check_i2s(deployment: Deployment, sensors: Sequence[str]) -> None:
    values, key = deployment.values, "sensors.microphone.part"
    for name in values.audio.given("microphone_pin", "second_microphone_pin", "geophone_pin"):
        why = (
            "is for an analog sensor. I2S microphones take sck_pin, ws_pin and sd_pin. Remove it."
        )
        raise deployment.refusal(f"audio.{name}", why, key)
    if "geophone" in sensors:
        raise deployment.refusal(
            key,
            "is an I2S part, and the model also needs a geophone, which only the ADC can sample. "
            "Start from `wayside init --example geophone`, or train without the geophone.",
        )
    if values.board.profile == "portable":
        why = "is an I2S part, which needs a Pico of some kind. Choose an analog part."
        raise deployment.refusal(key, why, "board.profile")


def as_clocked(part: Profile, switched: bool) -> Profile:
    """An I2S part is in standby whenever its clock stops, unless a pin switches its power off.

    The ledger counts standby all the time, so `on_mw` becomes what listening adds to that.
    """
    if switched:
        origins = part.origins | {"standby_mw": "its rail is off"}
        return Profile(part.title, part.values | {"standby_mw": 0}, origins)
    added_mw = round(max(0, part["on_mw"] - part["standby_mw"]), 3)
    origins = part.origins | {"on_mw": f"{part.origins['on_mw']}; less the standby"}
    return Profile(part.title, part.values | {"on_mw": added_mw}, origins)


def two_of(part: Profile) -> Profile:
    """Both microphones hang on one rail."""
    doubled = {name: 2 * part[name] for name in ("on_mw", "standby_mw")}
    origins = {name: f"twice this: {part.origins[name]}" for name in doubled}
    return Profile(part.title, part.values | doubled, part.origins | origins)
