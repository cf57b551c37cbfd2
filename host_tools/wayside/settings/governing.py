"""What a node's governor is told about its mission and its battery."""

from typing import Any

import numpy as np

from wayside.modelfile import Classifier
from wayside.settings.power import DAY_S, Power
from wayside.settings.reader import Deployment
from wayside.settings.sensors import Sensing
from wayside_node.energy.effort import UNLIMITED
from wayside_node.energy.ledger import Ledger
from wayside_node.engine.pool import Pool
from wayside_node.engine.schedulers import DEFAULT
from wayside_node.settings import Settings

_CURVE_STEPS = 20
_RUSH = 5


def engine_prices_nj(classifier: Classifier, board: Settings) -> tuple[int, int]:
    """What the node counts for one vehicle's naive Bayes, and for one SPODE."""
    ledger = Ledger(board.awake_uw, board.cpu_mhz)
    pool = Pool(classifier.model, ledger, 1, board.scheduler or DEFAULT, cycles=board.cycles)
    return pool.nb_nj, pool.step_nj


def governor_settings(
    deployment: Deployment, classifier: Classifier, board: Settings, senses: Sensing, supply: Power
) -> dict[str, Any]:
    """The table that `wayside_node.energy.governor` reads."""
    values = deployment.values
    nb_nj, step_nj = engine_prices_nj(classifier, board)
    compute_nj = nb_nj + step_nj * min(board.steps, len(classifier.model.parents))
    sunlight_mw = supply.sunlight_mw * (1 - values.governor.reserve_percent / 100)
    heavy_uj = [senses.waking_uj[name] for name in supply.heavy_rails]
    return _charge_settings(deployment, supply) | {
        "mission_s": round(values.mission.days * DAY_S),
        "floor_uw": round(supply.floor_mw * 1000),
        "unmetered_uw": round((supply.unmetered_mw - sunlight_mw) * 1000),
        "vehicles_per_day": round(values.traffic.vehicles_per_day),
        "least_uj": min(senses.least_uj, board.sensor_uj),
        "light_uj": min(heavy_uj, default=UNLIMITED) - 1,
        "sensing_uj": min(senses.full_uj, board.sensor_uj),
        "compute_uj": min(compute_nj // 1000 + 1, board.allowance_uj),
        "least_listen_ms": senses.least_listen_ms,
        "stop": values.governor.stop or ("margin" if senses.has_margin else "none"),
    }


def _charge_settings(deployment: Deployment, supply: Power) -> dict[str, Any]:
    governor = deployment.values.governor
    last = supply.shutdown_charge
    capacity_j = supply.delivered_j(last)
    if capacity_j * 1000 > UNLIMITED:
        raise deployment.refusal(
            "battery",
            f"holds {capacity_j / 1000:,.0f} kJ, and a node counts up to {UNLIMITED // 10**6:,} "
            "kJ. Use a smaller pack, or set governor.enabled = false.",
        )

    def millivolts(charge: float) -> int:
        return round(supply.terminal_v(charge) * 1000)

    curve_mv = []
    gauge = supply.pack.cell.gauge
    if gauge:
        charges = np.linspace(last, 1, 101).tolist()
        left_j = [supply.delivered_j(last, charge) for charge in charges]
        steps = np.interp(np.linspace(0, capacity_j, _CURVE_STEPS + 1), left_j, charges)
        curve_mv = [millivolts(charge) for charge in steps.tolist()]
    # Between two readings, a rush hour may take several times the mission's mean rate.
    rush = _RUSH * supply.heartbeat_s / (deployment.values.mission.days * DAY_S)
    weak = supply.brown_out_charge(heavy=True)
    weak = min(1.0, weak + min(rush, 0.1)) if weak else 0.0
    return {
        "capacity_mj": round(capacity_j * 1000),
        "reserve_percent": governor.reserve_percent,
        "tolerance_permille": round(governor.tolerance_percent * 10),
        "empty_mv": millivolts(supply.empty_charge),
        "weak_mv": millivolts(weak),
        "weak_mj": round(supply.delivered_j(last, weak) * 1000),
        "fresh_mv": millivolts(1) if gauge and governor.starts_full else 0,
        "curve_mv": curve_mv,
    }
