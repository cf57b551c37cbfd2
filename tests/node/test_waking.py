"""Sleep, the trigger, the clock and the energy count."""

import pytest

from tests.support.nodes import Bench, traffic
from wayside_node.board import SLEEP_SLICE_MS, UNKNOWN_MV


def times_ms(bench):
    return sorted(line["uptime_s"] * 1000 + line["ms"] for line in bench.lines("vehicle"))


def test_no_sleep_comes_near_the_watchdog():
    board = Bench(traffic(50)).run(7200).board
    assert board.longest_sleep_ms == SLEEP_SLICE_MS <= 8388 // 2
    assert board.longest_unfed_ms <= SLEEP_SLICE_MS


def test_uptime_runs_on_across_wraps_of_the_ticks():
    days_30_ms = 30 * 86_400_000
    bench = Bench(traffic(1, days_30_ms), heartbeat_s=3600, flush_s=3600)
    bench.board.sleep_slice_ms = 3_600_000
    bench.run(days_30_ms // 1000 + 20)
    assert times_ms(bench) == [pytest.approx(days_30_ms, abs=1000)]
    assert [hour["length_s"] for hour in bench.logged("hour")[:-1]] == pytest.approx(
        [3600] * 720, abs=1
    )


def test_early_wakes_are_counted_and_change_no_timing():
    bench = Bench(traffic(1, 5000), heartbeat_s=60)
    bench.board.nap_ms = 64
    (beat,) = bench.run(61).lines("heartbeat")
    assert beat["uptime_s"] == 60
    assert 850 < beat["early_wakes"] < 60_000 / 64
    assert Bench(traffic(5), heartbeat_s=60).run(61).lines("heartbeat")[0]["early_wakes"] == 0


def test_a_vehicle_that_stays_loud_is_counted_once_and_that_time_is_not_listening():
    bench = Bench(traffic(10, every_ms=60_000, loud_ms=5000)).run(3700)
    assert len(bench.lines("vehicle")) == 10
    assert 50 <= bench.logged("hour")[0]["deaf_s"] <= 57


def test_the_hold_off_finds_the_next_vehicle_of_an_unbroken_noise():
    bench = Bench(traffic(1, loud_ms=10_000), holdoff_ms=4000).run(40)
    assert times_ms(bench) == pytest.approx([1000, 5200, 9400], abs=100)


def test_a_vehicle_that_leaves_just_before_the_hold_off_ends_is_not_counted_again():
    assert len(Bench(traffic(1, loud_ms=5900)).run(40).lines("vehicle")) == 1


def test_a_stuck_trigger_is_logged_backed_off_and_heard_again_once_it_is_quiet():
    bench = Bench(traffic(1, loud_ms=3_000_000) + traffic(1, 3_400_000))
    asked = []
    triggered = bench.board.triggered
    bench.board.triggered = lambda: asked.append(bench.board.ms) or triggered()
    bench.run(3700)
    assert [error["code"] for error in bench.logged("error")] == ["stuck"]
    assert [time for time in times_ms(bench) if time > 62_000] == [pytest.approx(3_400_000, 1e-4)]
    assert len({time for time in asked if 1_000_000 < time < 1_600_000}) == 600 // 4
    assert bench.logged("hour")[0]["deaf_s"] > 2990


@pytest.mark.parametrize("every_ms", [40_000, 8000, 4300])
def test_traffic_after_a_jam_is_heard_though_no_minute_is_quiet(every_ms):
    bench = Bench(traffic(1, loud_ms=300_000) + traffic(45, 310_000, every_ms, 3000)).run(2200)
    assert [error["code"] for error in bench.logged("error")] == ["stuck"]
    assert sum(time > 300_000 for time in times_ms(bench)) == 45


def test_a_trigger_that_chatters_stays_stuck():
    bench = Bench(traffic(6000, every_ms=100, loud_ms=10)).run(600)
    assert bench.node.watch.trigger.stuck
    assert max(times_ms(bench)) < 62_000


def test_polling_finds_a_vehicle_within_its_interval():
    bench = Bench(traffic(3, 1010), wake="poll", poll_ms=200).run(20)
    assert times_ms(bench) == pytest.approx([1110, 3110, 5110], abs=110)


def test_a_timer_senses_with_no_trigger():
    bench = Bench(wake="timer", poll_ms=20_000).run(75)
    assert times_ms(bench) == pytest.approx([20_000, 40_000, 60_000], abs=50)


def test_the_led_shows_detections_only_at_first():
    bench = Bench(traffic(10, every_ms=20_000), led_s=90).run(300)
    assert (bench.board.blinks, bench.board.lit) == (5, False)


def test_the_energy_count_equals_time_in_each_state():
    bench = Bench(traffic(200), sleep_uw=6000, awake_uw=90_000).run(3000)
    bench.node.plan()
    awake_ms = bench.board.awake_us / 1000
    expected_mj = (awake_ms * 90 + (bench.board.ms - awake_ms) * 6) / 1000
    assert bench.node.gauge.spent_mj == pytest.approx(expected_mj, rel=0.002)


def test_the_count_survives_a_reset_until_the_battery_is_new():
    first = Bench(traffic(5)).run(1210)
    second = Bench(storage=first.storage).run(600)
    status = second.type("status")[1]
    assert status["boot"] == 2
    assert (status["elapsed_s"], status["spent_mj"]) == pytest.approx((1800, 9030), rel=0.01)
    assert second.type("battery new") == ("ok", {"command": "battery"})
    assert Bench(storage=first.storage).node.gauge.save() == [0] * 5


def test_time_on_usb_is_not_counted():
    bench = Bench(traffic(5, 1_500_000)).run(1000)
    bench.board.usb = True
    bench.run(5000).board.usb = False
    status = bench.run(1000).type("status")[1]
    never_on_usb = Bench().run(2000).type("status")[1]
    assert status["elapsed_s"] == 2000
    assert status["spent_mj"] == pytest.approx(never_on_usb["spent_mj"], rel=0.005)
    assert bench.node.gauge.detections == 0


def test_with_no_voltage_the_node_still_counts_and_logs():
    bench = Bench(traffic(5))
    bench.board.voltage_mv = UNKNOWN_MV
    beat = bench.run(700).logged("heartbeat")[0]
    assert (beat["supply_mv"], beat["spent_mj"]) == (0, pytest.approx(3000, rel=0.02))


def test_a_vehicle_with_no_reading_gets_no_label():
    lines = Bench([(1000, 500, None), *traffic(1, 3000)]).run(20).lines("vehicle")
    assert [(line["result"], bool(line["label"])) for line in lines] == [
        ("counted", False),
        ("vehicle", True),
    ]


def test_the_firings_of_a_stuck_trigger_are_withdrawn_and_those_of_a_close_convoy_are_not():
    road = traffic(1, loud_ms=30_000) + traffic(1, 100_000, loud_ms=500_000) + traffic(1, 700_000)
    bench = Bench(road, hold_ms=20_000).run(899)
    bench.node.stop()
    told = [line["uptime_s"] for line in bench.lines("vehicle") if line["result"] != "background"]
    assert sorted(told) == pytest.approx([1, 7, 13, 19, 25, 700], abs=1)
    assert bench.logged("quarter")[0]["heard_s"] == pytest.approx(899 - 440, abs=10)


def test_a_convoy_that_outlasts_stuck_ms_is_not_withdrawn():
    bench = Bench(traffic(1, loud_ms=100_000)).run(200)
    assert [line["result"] for line in bench.lines("vehicle")] == ["vehicle"] * 10
