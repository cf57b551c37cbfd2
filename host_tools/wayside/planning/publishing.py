"""Letting a simulated node send its messages to a real broker."""

import time
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from wayside.errors import WaysideError, warn
from wayside.planning.simulation import Progress, Simulation
from wayside.settings import Deployment, load
from wayside.settings.broker import broker_at
from wayside.settings.schema import WIFI_BOARDS
from wayside.settings.uplinking import board_secrets
from wayside_sim.mission import Outcome, run
from wayside_sim.mission.radio import Publishing

_HOUR_S = 3600


def deployment_for(node_toml: Path, overrides: Iterable[str], url: str) -> Deployment:
    """That node.toml's, with `url` for its broker."""
    try:
        broker_at(url)
    except ValueError as why:
        raise WaysideError(f"--publish {why}") from None
    overrides = list(overrides)
    if load(node_toml, overrides).values.board.profile not in WIFI_BOARDS:
        warn("Its board has no Wi-Fi, so a Pico 2 W is simulated in its place.")
        overrides.append("board.profile=pico2_w")
    return load(node_toml, [*overrides, f"uplink.url={url}"])


def publish(
    simulation: Simulation, seed: int, progress: Progress | None = None, story: bool = False
) -> Outcome:
    """Run a mission that is dated to end within the last hour, so that the node seems alive."""
    deployment = simulation.deployment
    began_s = time.time() - deployment.values.mission.days * 86_400
    publishing = Publishing(board_secrets(deployment, False), int(began_s // _HOUR_S * _HOUR_S))
    outcome = run(replace(simulation.scenario(seed), publishing=publishing), progress, story)
    if publishing.fault:
        warn(f"The node's last call failed, so some quarters were not sent. {publishing.fault}")
    elif not publishing.collected:
        warn(
            "The broker had no collector, so the node kept its quarters. Run `wayside collect` "
            "once, and then publish again."
        )
    return outcome
