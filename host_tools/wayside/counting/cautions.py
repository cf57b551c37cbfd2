"""The warnings about a survey's sound. They are worked out from its rows, so the two agree."""

from collections import Counter
from collections.abc import Iterator, Sequence

from wayside.counting import quality
from wayside.counting.finding import Findings
from wayside.counting.result import Detail
from wayside.counting.setup import Setup
from wayside.counting.stream import Stream

_ADVICE = {
    quality.CLIPPED: "the recording clips at {}, which get no class. Lower the recorder's gain",
    quality.WIND: "wind or another rumble is louder than {}, which get no class. Fit windshields",
    quality.FAINT: "the sound is very faint at {}, and others may be missed. Raise the gain",
}


def cautions_of(
    setup: Setup, parts: Sequence[Findings], details: Sequence[Detail], stream: Stream
) -> Iterator[str]:
    doubts = Counter(word for detail in details for word in detail.doubts)
    yield from _of_pair(setup, parts, details)
    if doubts[quality.COMPRESSED] and setup.pairing.merged_hz:
        yield (
            f"its channels are alike above {setup.pairing.merged_hz:,} Hz, as hard compression "
            "leaves them, so only the sound below is followed. WAV or FLAC is better"
        )
    for word, advice in _ADVICE.items():
        if doubts[word]:
            yield advice.format(f"{doubts[word]:,} of the {len(details):,} vehicles")
    if stream.clipped_s and not doubts[quality.CLIPPED]:
        yield f"it clips for {len(stream.clipped_s):,} s, but at no vehicle that was counted"
    loud_db = max((part.loud_db for part in parts), default=0)
    if stream.heard and not details and loud_db < quality.FAINT_DB:
        yield "the sound is too faint to count. Check the microphone and the recorder's gain"


def _of_pair(setup: Setup, parts: Sequence[Findings], details: Sequence[Detail]) -> Iterator[str]:
    pairing = setup.pairing
    moved_s = [one.time_s for part in parts for one in part.vehicles if one.moved]
    when = "at first " * bool(moved_s)
    if pairing.dead:
        yield f"{when}channel {setup.channels[1 - pairing.lone] + 1} is silent, or hears no road"
    elif pairing.note:
        yield pairing.note if pairing.geometry else when + pairing.note
    if moved_s:
        yield (
            f"the microphones' geometry changes, first at about {min(moved_s):,.0f} s. "
            f"{len(moved_s):,} vehicles were counted with the new one, and have no speed"
        )
    if alone := sum(detail.microphones == 1 for detail in details):
        for fault in dict.fromkeys(fault for part in parts for fault in part.faults):
            yield f"at times {fault}"
        which = "it" if alone == len(details) else f"{alone:,} of the {len(details):,} vehicles"
        yield (
            f"one microphone counted {which}, with no directions or speeds. Such a count is "
            "rough: it can miss a third on a busy road, and other sounds can add half as many"
        )
