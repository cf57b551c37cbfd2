"""What node.toml must get right for a second microphone."""

from collections.abc import Sequence

from wayside.settings.profiles import Profile
from wayside.settings.reader import Deployment
from wayside.settings.schema import Audio
from wayside_node.settings import Options


def finds_passes(audio: Audio) -> bool:
    return audio.detector == "passes" or audio.second_microphone_pin is not None


def check_microphones(deployment: Deployment, sensors: Sequence[str]) -> None:
    """`sensors` are those that the model listens with."""
    audio, key = deployment.values.audio, "audio.second_microphone_pin"
    second = audio.second_microphone_pin
    if second is None:
        for name in audio.given("spacing_m", "lanes_m"):
            raise deployment.refusal(
                f"audio.{name}", f"is for two microphones. Add {key} = 28, or remove it."
            )
        return
    if audio.detector == "level":
        raise deployment.refusal(
            "audio.detector", 'is "level", which has no use for a second microphone. Remove it.'
        )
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


def two_of(part: Profile) -> Profile:
    """Both microphones hang on one rail."""
    doubled = {name: 2 * part[name] for name in ("on_mw", "standby_mw")}
    origins = {name: f"twice this: {part.origins[name]}" for name in doubled}
    return Profile(part.title, part.values | doubled, part.origins | origins)
