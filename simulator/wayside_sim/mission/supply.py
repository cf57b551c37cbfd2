"""Turning the time that a board spends in each state into a battery's drain."""

from wayside_node.energy.ledger import LISTEN, RADIO, SENSORS, SLEEP, USES
from wayside_sim.mission.scenario import Scenario
from wayside_sim.world.battery import Battery

_STEP = 0.002  # of the battery, at most, between two settlements
_STEP_C = 0.25
_LONGEST_STEP_S = 3600


class Supply:
    """The board adds to the microsecond counts, which is cheap, and calls `settle` when due."""

    def __init__(self, scenario: Scenario) -> None:
        self.draw = draw = scenario.draw
        self.battery = Battery(scenario.pack, draw.minimum_v, scenario.charge)
        self.used_us = [0] * len(USES)
        self.idle_us = self.off_us = 0
        self.sensors_j = 0.0
        self.rails_peak_mw = 0.0
        self.awake_s = 0.0
        self._solar = scenario.solar
        self._midnight_s = scenario.road.start_hour * 3600
        self._settled_s = 0.0
        self._first_j = scenario.pack.stored_j(scenario.charge)
        self._weather, self._mean_c = scenario.weather, scenario.pack.temperature_c
        self._used_j = [0.0] * len(USES)
        self._standby_j = 0.0
        step_j = scenario.pack.stored_j() * _STEP
        sunlight_mw = max(self._solar.power_mw) if self._solar else 0
        resting_w = (draw.sleep_mw + draw.standby_mw + sunlight_mw) / 1000
        self.step_us = max(1000, round(min(_LONGEST_STEP_S, step_j / resting_w) * 1e6))
        busiest_mw = draw.awake_mw + sum(rail.on_mw for rail in draw.rails.values())
        self.awake_step_us = round(step_j / busiest_mw * 1e9)

    @property
    def awake_w(self) -> float:
        return (self.draw.awake_mw + self.draw.standby_mw) / 1000

    def terminal_v(self) -> float:
        """The battery's voltage while the board is awake to read it."""
        pack = self.battery.pack
        return pack.supply_v(self.battery.charge, self.awake_w) + pack.drop_v

    def carries_peak(self) -> bool:
        """Whether the battery held up under the heaviest load since this was last asked."""
        peak_mw, self.rails_peak_mw = self.rails_peak_mw, 0.0
        return self.battery.carries(self.awake_w + peak_mw / 1000)

    def settle(self, now_us: int) -> None:
        """Drain the battery by all that was counted. Time that was not counted drew nothing."""
        draw, used_us = self.draw, self.used_us
        asleep_s = used_us[SLEEP] / 1e6
        awake_s = (sum(used_us) - used_us[SLEEP] + self.idle_us) / 1e6
        used_j = [us * draw.awake_mw / 1e9 for us in used_us]
        used_j[SLEEP] = asleep_s * draw.sleep_mw / 1000
        used_j[LISTEN] += self.idle_us * draw.idle_mw / 1e9
        used_j[RADIO] += used_us[RADIO] * draw.radio_mw / 1e9
        used_j[SENSORS] += self.sensors_j
        for use, joules in enumerate(used_j):
            self._used_j[use] += joules
            used_us[use] = 0
        self.idle_us = 0
        self.sensors_j = 0.0
        self.awake_s += awake_s
        standby_w = draw.standby_mw / 1000
        latched_s, self.off_us = self.off_us / 1e6, 0
        latched_w = draw.latching.off_mw / 1000 if draw.latching else 0.0
        self._standby_j += standby_w * (asleep_s + awake_s) + latched_w * latched_s

        now_s = now_us / 1e6
        dead_s = max(0.0, now_s - self._settled_s - asleep_s - awake_s - latched_s)
        loads = [(0.0, dead_s), (draw.sleep_mw / 1000 + standby_w, asleep_s)]
        if latched_s:
            loads.append((latched_w, latched_s))
        if awake_s:
            loads.append(((sum(used_j) - used_j[SLEEP]) / awake_s + standby_w, awake_s))
        self.battery.drain(loads, self._sunlight_j(now_s) - self._sunlight_j(self._settled_s))
        self._settled_s = now_s
        temperature_c = self._mean_c + self._weather.above_mean_c(self._midnight_s + now_s)
        if abs(temperature_c - self.battery.pack.temperature_c) >= _STEP_C:
            self.battery.warm_to(temperature_c)

    def _sunlight_j(self, time_s: float) -> float:
        return self._solar.joules_until(self._midnight_s + time_s) if self._solar else 0.0

    def energy_j(self) -> dict[str, float]:
        """By use: the ledger's uses, and then what no ledger sees."""
        battery = self.battery
        return dict(zip(USES, self._used_j, strict=True)) | {
            "standby": self._standby_j,
            "isolation": battery.isolation_j,
            "resistance": battery.resistance_j,
            "self_discharge": battery.self_discharge_j,
        }

    def drawn_j(self) -> float:
        """How far the battery's store has fallen, by its voltage curve alone."""
        battery = self.battery
        return self._first_j + battery.thawed_j - battery.pack.stored_j(battery.charge)
