"""What a node's governor is told about its mission and its battery."""

import numpy as np

from wayside.modelfile import Classifier
from wayside.settings.listening import stretch_mj
from wayside.settings.power import DAY_S, Power
from wayside.settings.reader import Deployment
from wayside.settings.sensors import Sensing
from wayside_node.energy.charge import ADC_PERMILLE
from wayside_node.energy.effort import UNLIMITED
from wayside_node.energy.gauge import Gauge
from wayside_node.energy.ledger import Ledger
from wayside_node.energy.time_governor import TimeGovernor
from wayside_node.engine.pool import DEFAULT, Pool
from wayside_node.settings import Budget, Settings

_CURVE_STEPS = 20
_RUSH = 5
_LEAST_HORIZON_S = 7 * DAY_S
_MOST_SUN_STEPS = 24
# A stretch must have so many times the energy of starting it: with a trigger, and without one.
_WORTH_STARTING = (8, 2)


def engine_prices_nj(classifier: Classifier, board: Settings) -> tuple[int, int]:
    """What the node counts for one vehicle's naive Bayes, and for one SPODE."""
    ledger = Ledger(board.awake_uw, board.cpu_mhz)
    pool = Pool(classifier.model, ledger, 1, board.scheduler or DEFAULT, cycles=board.cycles)
    return pool.nb_nj, pool.step_nj


def governor_settings(
    deployment: Deployment, classifier: Classifier, board: Settings, senses: Sensing, supply: Power
) -> Budget:
    values = deployment.values
    budget = _battery_budget(deployment, supply)
    budget.mission_s = round(values.mission.days * DAY_S)
    budget.floor_uw = round(supply.floor_mw * 1000)
    _add_sun(budget, supply)
    if senses.audio:
        budget.listen_uw = max(1, round(supply.sensing_mw * 1000))
        budget.stretch_mj = round(stretch_mj(supply.draw, senses.audio, board))
        budget.least_stretch_mj = budget.stretch_mj * _WORTH_STARTING[supply.always]
        return budget
    nb_nj, step_nj = engine_prices_nj(classifier, board)
    compute_nj = nb_nj + step_nj * min(board.steps, len(classifier.model.parents))
    heavy_uj = [senses.waking_uj[name] for name in supply.heavy_rails]
    budget.vehicles_per_day = round(values.traffic.vehicles_per_day)
    budget.least_uj = min(senses.least_uj, board.sensor_uj)
    budget.light_uj = min(heavy_uj, default=UNLIMITED) - 1
    budget.sensing_uj = min(senses.full_uj, board.sensor_uj)
    budget.compute_uj = min(compute_nj // 1000 + 1, board.allowance_uj)
    budget.stop = values.governor.stop or ("margin" if senses.has_margin else "none")
    return budget


def first_share(node: Settings) -> float:
    """The share of the time for which the firmware's governor will listen, on a new battery."""
    if not (node.governor and node.governor.listen_uw):
        return 1.0
    governor = TimeGovernor(node)
    governor.plan(Gauge())
    return governor.stretch_s / governor.period_s


def _add_sun(budget: Budget, supply: Power) -> None:
    """A battery that the sun fills many times in a mission is planned for a few weeks at a time.

    Any other panel only slows the drain.
    """
    trusted = 1 - budget.reserve_percent / 100
    budget.unmetered_uw = round(supply.unmetered_mw * 1000)
    solar, sunlight_mw = supply.solar, supply.sunlight_mw * trusted
    if not (solar and sunlight_mw):
        return
    horizon_s = max(_LEAST_HORIZON_S, budget.capacity_mj * trusted / sunlight_mw)
    if not supply.pack.cell.rechargeable or horizon_s >= budget.mission_s:
        budget.unmetered_uw -= round(sunlight_mw * 1000)
        return
    days = solar.period_h // 24
    steps = min(days, _MOST_SUN_STEPS)
    budget.horizon_s, budget.sun_step_s = round(horizon_s), days * DAY_S // steps
    joules = [solar.joules_until(step * budget.sun_step_s) for step in range(steps + 1)]
    budget.sun_uw = [
        round(j * trusted / budget.sun_step_s * 1e6) for j in np.diff(joules).tolist()
    ]
    budget.new_mv = 0  # the sun also raises its voltage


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
    budget.new_mv = millivolts(1) * (1000 - ADC_PERMILLE) // 1000
    budget.curve_mv = curve_mv
    budget.spread_permille = round(supply.pack.cell.spread_percent * 10)
    return budget
