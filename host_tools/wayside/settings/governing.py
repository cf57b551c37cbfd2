"""What a node's governor is told about its mission and its battery."""

import numpy as np

from wayside.modelfile import Classifier
from wayside.settings.power import DAY_S, Power
from wayside.settings.reader import Deployment
from wayside.settings.sensors import Sensing
from wayside_node.energy.effort import UNLIMITED
from wayside_node.energy.ledger import Ledger
from wayside_node.engine.pool import DEFAULT, Pool
from wayside_node.settings import Budget, Settings

_CURVE_STEPS = 20
_RUSH = 5


def engine_prices_nj(classifier: Classifier, board: Settings) -> tuple[int, int]:
    """What the node counts for one vehicle's naive Bayes, and for one SPODE."""
    ledger = Ledger(board.awake_uw, board.cpu_mhz)
    pool = Pool(classifier.model, ledger, 1, board.scheduler or DEFAULT, cycles=board.cycles)
    return pool.nb_nj, pool.step_nj


def governor_settings(
    deployment: Deployment, classifier: Classifier, board: Settings, senses: Sensing, supply: Power
) -> Budget:
    values = deployment.values
    nb_nj, step_nj = engine_prices_nj(classifier, board)
    compute_nj = nb_nj + step_nj * min(board.steps, len(classifier.model.parents))
    sunlight_mw = supply.sunlight_mw * (1 - values.governor.reserve_percent / 100)
    heavy_uj = [senses.waking_uj[name] for name in supply.heavy_rails]
    budget = _battery_budget(deployment, supply)
    budget.mission_s = round(values.mission.days * DAY_S)
    budget.floor_uw = round(supply.floor_mw * 1000)
    budget.unmetered_uw = round((supply.unmetered_mw - sunlight_mw) * 1000)
    budget.vehicles_per_day = round(values.traffic.vehicles_per_day)
    budget.least_uj = min(senses.least_uj, board.sensor_uj)
    budget.light_uj = min(heavy_uj, default=UNLIMITED) - 1
    budget.sensing_uj = min(senses.full_uj, board.sensor_uj)
    budget.compute_uj = min(compute_nj // 1000 + 1, board.allowance_uj)
    budget.least_listen_ms = senses.least_listen_ms
    budget.stop = values.governor.stop or ("margin" if senses.has_margin else "none")
    return budget


def _battery_budget(deployment: Deployment, supply: Power) -> Budget:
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
    budget = Budget()
    budget.capacity_mj = round(capacity_j * 1000)
    budget.reserve_percent = governor.reserve_percent
    budget.tolerance_permille = round(governor.tolerance_percent * 10)
    budget.empty_mv = millivolts(supply.empty_charge)
    budget.weak_mv = millivolts(weak)
    budget.weak_mj = round(supply.delivered_j(last, weak) * 1000)
    budget.fresh_mv = millivolts(1) if gauge and governor.starts_full else 0
    budget.curve_mv = curve_mv
    budget.spread_permille = round(supply.pack.cell.spread_percent * 10)
    return budget
