"""When a recording began, by what its recorder wrote in it or called it."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone
from pathlib import Path
from typing import NamedTuple

from wayside.audio.decoding import Sound

_GUANO = re.compile(rb"^Timestamp:\s*(\S+( \d\S+)?)", re.MULTILINE)
_AUDIOMOTH = re.compile(
    r"Recorded at (\d\d:\d\d:\d\d)(\.\d+)? (\d\d/\d\d/\d{4}) \(UTC(?:([+-])(\d+)(?::(\d\d))?)?\)"
)
_BEXT_TIME, _BEXT_SAMPLES = slice(320, 338), slice(338, 346)
_NAME = re.compile(
    r"(?<!\d)((?:19|20)\d\d)[-_.]?(\d\d)[-_.]?(\d\d)(?:[-_ T$]| at )?"
    r"(\d\d)[-_.:h]?(\d\d)[-_.:m]?(\d\d)(?:\d{3})?(?!\d)"
)
_SHORT_NAME = re.compile(r"(?<!\d)(\d\d)(\d\d)(\d\d)[-_](\d\d)(\d\d)(\d\d)(?!\d)")
_ZONE_S = 900  # every offset from UTC is a multiple
_PHONE_SLACK_S = 10


class Stamp(NamedTuple):
    time: datetime
    """With no zone if the recorder gave none."""
    source: str


def stamp_of(sound: Sound) -> Stamp | None:
    return next(_stamps(sound), None)


def _stamps(sound: Sound) -> Iterator[Stamp]:
    """The best first. One that is no date, as an unset clock's zeros are not, is passed over."""
    named = stamp_in_name(sound.path)
    with suppress(ValueError):
        if found := _GUANO.search(sound.riff.chunks.get(b"guan", b"")):
            yield Stamp(datetime.fromisoformat(found[1].decode()), "GUANO metadata")
    with suppress(ValueError):
        if moth := _AUDIOMOTH.search(sound.tags.get("comment", "")):
            yield Stamp(_audiomoth(moth), "AudioMoth comment")
    with suppress(ValueError):
        yield Stamp(_broadcast(sound.riff.chunks.get(b"bext", b""), sound.rate_hz), "BWF header")
    with suppress(ValueError):
        written = sound.tags.get("com.apple.quicktime.creationdate", "")
        yield Stamp(datetime.fromisoformat(written), "metadata")
    with suppress(ValueError):
        created = datetime.fromisoformat(sound.tags.get("creation_time", ""))
        if created.tzinfo and named:
            yield _with_zone(named, created, sound.stated_s)
        elif created.tzinfo and created.year > 1970:
            yield Stamp(created, "metadata, which some phones write at the end")
    if named:
        yield named


def stamp_in_name(path: str | Path) -> Stamp | None:
    """As in 20260504_073000, 2026-05-04 07.30.00 or 260504_073000."""
    for pattern, century in ((_NAME, 0), (_SHORT_NAME, 2000)):
        if found := pattern.search(Path(path).stem):
            year, month, day, hour, minute, second = map(int, found.groups())
            with suppress(ValueError):
                return Stamp(datetime(century + year, month, day, hour, minute, second), "name")
    return None


def _audiomoth(found: re.Match[str]) -> datetime:
    clock, fraction, date, sign, hours, minutes = found.groups("")
    ahead = timedelta(hours=int(hours or 0), minutes=int(minutes or 0))
    time = datetime.strptime(f"{date} {clock}", "%d/%m/%Y %H:%M:%S")
    zone = timezone(-ahead if sign == "-" else ahead)
    return time.replace(tzinfo=zone) + timedelta(seconds=float(fraction or 0))


def _broadcast(bext: bytes, rate_hz: int) -> datetime:
    """The samples since midnight are finer than the time, but may be a timecode of their own."""
    digits = b"".join(re.findall(rb"\d", bext[_BEXT_TIME])).decode()
    time = datetime.strptime(digits if len(digits) == 14 else "", "%Y%m%d%H%M%S")
    midnight = time.replace(hour=0, minute=0, second=0)
    later_s = int.from_bytes(bext[_BEXT_SAMPLES], "little") / rate_hz - (time - midnight).seconds
    return time + timedelta(seconds=later_s if abs(later_s) < 2 else 0)


def _with_zone(named: Stamp, created: datetime, length_s: float) -> Stamp:
    """A phone's name for a file is its local start. Its metadata is the start or end, in UTC."""
    ahead_s = (named.time.replace(tzinfo=UTC) - created).total_seconds()
    zones_s = {
        round(each_s / _ZONE_S) * _ZONE_S
        for each_s in (ahead_s, ahead_s + length_s)
        if abs((each_s + _ZONE_S / 2) % _ZONE_S - _ZONE_S / 2) <= _PHONE_SLACK_S
    }
    if len(zones_s) != 1 or abs(zone_s := zones_s.pop()) > 14 * 3600:
        return named
    zone = timezone(timedelta(seconds=zone_s))
    return Stamp(named.time.replace(tzinfo=zone), "name and metadata")
