"""From users' tables to the traffic of each site: a row a vehicle, an event or an interval."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from zoneinfo import available_timezones

import numpy as np

from wayside.dataset import Floats, Ints
from wayside.errors import WaysideError, warn
from wayside.survey import recordings
from wayside.survey.events import one_row_each
from wayside.survey.layout import Layout
from wayside.survey.names import named, outcomes_of
from wayside.survey.options import SurveyOptions
from wayside.survey.repeats import pasted, together
from wayside.survey.roles import Roles, matching, roles_of, seconds_in, without_sums, written_times
from wayside.survey.silences import with_running_periods
from wayside.survey.speed_column import speeds_kmh
from wayside.survey.totals import counts_of, lanes_of, read_totals
from wayside.survey.traffic import PERIOD, UNSURE, Traffic, in_order, single_vehicles
from wayside.tables import Table, read_table
from wayside.tables.table import fold
from wayside.tables.times import DAY_S, HOUR_S, Clock, Written

_STRAY_S = 30 * DAY_S
_MOST_STRAYS = 3
_OFFSET = re.compile(r"UTC([+-])(\d\d):(\d\d)")


@dataclass(frozen=True, eq=False)
class Source:
    """A table whose rows are chosen, and whose columns have their roles."""

    table: Table
    roles: Roles
    written: Written | None
    seconds: Floats | None
    notes: tuple[str, ...]


def source_of(table: Table, layout: Layout, date_order: str | None) -> Source:
    table = layout.chosen_rows(table)
    roles = roles_of(table, layout)
    table, sums = without_sums(table, roles)
    roles = roles_of(table, layout) if sums else roles
    notes = [f"Rows that add up the others are omitted: {sums:,}."] if sums else []
    written = written_times(table, roles, date_order)
    return Source(table, roles, written, seconds_in(table), tuple(notes))


def _with_own_zone(options: SurveyOptions, sources: Sequence[Source]) -> SurveyOptions:
    """With the zone that the tables name, or their commonest offset, if the user gave neither."""
    if options.timezone or options.utc_offset_h is not None:
        return options
    zones, offsets_s = set(), Counter[float]()
    for source in sources:
        table = source.table
        for column in matching(list(table.columns), "time ?zone|tz"):
            zones |= set(column.texts) & available_timezones()
        if source.written:
            own_s = source.written.offset_s
            offsets_s.update(
                dict(zip(*np.unique(own_s[abs(own_s) > 0], return_counts=True), strict=True))
            )
        for cell, count in recordings.cells_in(table, "utc_offset", np.arange(len(table))).items():
            if found := _OFFSET.fullmatch(cell):
                sign = -1 if found[1] == "-" else 1
                offsets_s[sign * (int(found[2]) * HOUR_S + int(found[3]) * 60)] += count
    if len(zones) == 1:
        return replace(options, timezone=zones.pop())
    if len(offsets_s) > 1:
        warn("The times have several offsets from UTC. Give --timezone, so that days are local.")
    offset_s = max(offsets_s, key=offsets_s.__getitem__, default=0)
    return replace(options, utc_offset_h=float(offset_s / HOUR_S)) if offset_s else options


def _strays(written: Written, rows: Ints) -> tuple[Ints, list[str]]:
    """The rows without those few whose dates are far from all others, and what to say of them."""
    days_s, of_row = np.unique(written.day_s[rows], return_inverse=True)
    group = np.cumsum(np.diff(days_s, prepend=days_s[0]) > _STRAY_S)[of_row]
    stray = (np.bincount(group) <= _MOST_STRAYS)[group]
    if not 0 < stray.sum() <= len(rows) / 10:
        return rows, []
    first = rows[stray.argmax()]
    day = np.datetime64(int(written.day_s[first] // DAY_S), "D")
    others = f", with {stray.sum() - 1:,} more such rows" * int(stray.sum() > 1)
    return rows[~stray], [
        f"{written.place(first)}: {day} is far from all other dates, so the row is omitted"
        f"{others}. Correct it if it is a slip."
    ]


def _unread(source: Source, layout: Layout) -> Traffic:
    """All the table's rows as vehicles, without their times."""
    table, roles = source.table, source.roles
    if roles.label is None and layout.named(table, "label") is None:
        warn(
            f"{table.source}: has no column 'label', so its vehicles have no class. If another "
            "column has it, give --column label=NAME."
        )
    labels, codes = named(table, roles.label, "classes")
    classes, outcomes = outcomes_of(labels)
    rows = single_vehicles(len(table))
    rows["outcome"], rows["lane"] = outcomes[codes], lanes_of(table, roles)
    if (confidence := table.find("confidence")) is not None:
        rows["outcome"][(codes < 0) & (confidence.numbers > 0)] = UNSURE
    directions, rows["direction"] = named(table, roles.direction, "directions")
    rows["speed_kmh"], notes = speeds_kmh(table, layout)
    return Traffic("", classes, directions, rows, np.zeros(0, PERIOD), notes=tuple(notes))


def _vehicles(source: Source, every: Traffic, rows: Ints, layout: Layout, clock: Clock) -> Traffic:
    table, written, notes = source.table, source.written, list(every.notes)
    own, seconds = every.vehicles[rows], None if source.seconds is None else source.seconds[rows]
    if written:
        own["time_s"], own["uncertain"] = written.utc(clock.zone, rows)
    else:
        own["time_s"] = seconds
        notes.append("Its times have no date. Give `wayside count` the recording's --start.")
    traffic = replace(every, dated=bool(written))
    if seconds is not None:
        origin_s = recordings.origins_s(own["time_s"], seconds)
        traffic = replace(traffic, origin_s=float(origin_s.min()))
        if recordings.is_count(table):
            own["time_s"] = origin_s + seconds
            traffic = recordings.with_recordings(traffic, table, rows, origin_s)
            notes += traffic.notes[len(every.notes) :]
    if doubtful := own["uncertain"].sum():
        notes.append(
            f"{doubtful:,} vehicles fall in the hour that came twice when the clocks went "
            "back, and the rows' order does not say in which. They stand in the first, marked "
            "as uncertain. Write the times with their offsets to settle it."
        )
    own, said = one_row_each(table, source.roles, layout, rows, own)
    own = in_order(own)
    if (repeats := pasted(own)).any():
        said.append(f"{repeats.sum():,} rows repeat others of the table, and are counted once.")
    return replace(traffic, vehicles=own[~repeats], notes=(*notes, *said))


def _sites(source: Source, name: str, layout: Layout, clock: Clock) -> Iterator[Traffic]:
    table, roles, written = source.table, source.roles, source.written
    if written is None and source.seconds is None:
        raise WaysideError(
            f"{table.source}: has no column 'time', only {', '.join(table.names[:12])}. Give "
            "--column time=NAME, and --column date=NAME if the date has a column of its own."
        )
    counts = counts_of(table, roles, layout, written) if written else []
    every = None if counts else _unread(source, layout)
    sites, site_of = named(table, roles.site, "sites")
    for site in np.unique(site_of):
        own = np.flatnonzero(site_of == site)
        rows, doubts = _strays(written, own) if written else (own, [])
        if every:
            traffic = _vehicles(source, every, rows, layout, clock)
        elif written:
            traffic = read_totals(table, roles, counts, written, clock, rows)
        yield replace(
            traffic,
            name=sites[site] if site >= 0 else name,
            notes=(*source.notes, *traffic.notes),
            doubts=(*doubts, *traffic.doubts),
        )


def _without_a_lone_number(traffic: Traffic) -> Traffic:
    """Totals that all have the direction 1 are not by direction: it says how the counter faced."""
    if len(traffic.directions) != 1 or not traffic.directions[0].isdigit():
        return traffic
    if traffic.vehicles["single"].any():
        return traffic
    vehicles = traffic.vehicles.copy()
    vehicles["direction"] = -1
    return replace(traffic, directions=(), vehicles=vehicles)


def read_tables(
    paths: Sequence[Path], options: SurveyOptions
) -> tuple[list[Traffic], SurveyOptions]:
    """A site for each file, or for each name in a column `site`; and the options with a zone."""
    paths, layout = list({path.resolve(): path for path in paths}.values()), options.layout
    stems = [path.name.removesuffix(".gz").rsplit(".", 1)[0] for path in paths]
    Clock(date_order=options.date_order)  # which checks it
    sources = [source_of(read_table(path), layout, options.date_order) for path in paths]
    options = _with_own_zone(options, sources)
    clock = Clock(options.zone, options.date_order)
    found: dict[tuple[str, str], list[tuple[Traffic, str]]] = {}
    for path, stem in zip(paths, stems, strict=True):
        name = layout.site or (stem if stems.count(stem) == 1 else str(path))
        for site in _sites(sources.pop(0), name, layout, clock):
            key = fold(site.name), "" if site.dated else str(path)
            found.setdefault(key, []).append((site, str(path)))
    sites = [_without_a_lone_number(together(parts, clock.zone)) for parts in found.values()]
    return [with_running_periods(site, options) for site in sites], options
