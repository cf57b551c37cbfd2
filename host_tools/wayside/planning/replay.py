"""A real node's log as traffic, and a simulated node's as an export."""

import math
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from wayside.errors import WaysideError, warn
from wayside.logs.dating import with_utc
from wayside.logs.exports import as_csv, read_exports
from wayside.settings.power import DAY_S
from wayside_node.store.reader import read_log
from wayside_sim.mission import Outcome
from wayside_sim.world.traffic import NO_VEHICLE, Road


def replayed(road: Road, path: Path, classes: Sequence[str]) -> Road:
    """`road` with the log's vehicles at their times of day, repeated as often as it takes."""
    records = [
        record
        for record in read_exports([path])
        if record["kind"] == "vehicle" and record["result"] != "background"
    ]
    if not records:
        raise WaysideError(f"{path}: holds no vehicle to replay. Name a log from `wayside log`.")
    if len({record["id"] for record in records}) > 1:
        raise WaysideError(f"{path}: holds several nodes' vehicles. Replay one node's log.")
    if all(record["utc"] for record in records):
        times_s = [datetime.fromisoformat(record["utc"]).timestamp() for record in records]
        start_s = min(times_s) - (min(times_s) - road.start_hour * 3600) % DAY_S
        times_s = [time_s - start_s for time_s in times_s]
    else:
        warn(f"{path}: has no dates, so its boots are replayed end to end from the start.")
        times_s, booted_s, boot = [], 0.0, records[0]["boot"]
        for record in records:
            if record["boot"] != boot:
                booted_s, boot = times_s[-1], record["boot"]
            times_s.append(booted_s + record["uptime_s"] + record["ms"] / 1000)
    index = {name: at for at, name in enumerate(classes)}
    # A node stamps a vehicle when it has finished sensing it.
    arrivals = sorted(
        (max(0.0, time_s - record["listened_ms"] / 1000), index.get(record["label"], NO_VEHICLE))
        for time_s, record in zip(times_s, records, strict=True)
    )
    days = math.floor(arrivals[-1][0] / DAY_S) + 1
    return replace(road, replay=arrivals, replay_period_s=days * DAY_S)


def log_of(outcome: Outcome) -> str:
    """The simulated node's flash log as CSV. Its mission starts on 1 January 2001."""
    return as_csv(with_utc(read_log(outcome.files, warn)))
