"""The page, in headless Chromium, against the real command."""

import json

import numpy as np
import pytest
import soundfile

from tests.support.reviews import chromium, read_rows, serving, settled, write_table, write_video

KEYS = {"light": "1", "heavy": "2"}


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture
def page(browser):
    with browser.new_context() as context:
        opened, errors = context.new_page(), []
        opened.on("pageerror", lambda error: errors.append(error))
        yield opened
        assert errors == []


def press(page, key):
    with page.expect_response("**/key") as answer:
        page.keyboard.press(key)
    settled(page)
    return answer.value.json()


def opened(page, address):
    with page.expect_response("**/start") as answer:
        page.goto(address)
    settled(page)
    return answer.value.json()["view"]


def correct(page, view, truth, until_s):
    """Do as a user who knows the truth would, up to a time. Returns the last view."""
    while view["time_s"] < until_s and not view["hint"].startswith("This is the end"):
        own = None
        for time_s, _, label in truth:
            if time_s == view["time_s"]:
                own = label
            elif view["stop_s"][0] <= time_s < view["stop_s"][1] and not any(
                abs(one["time_s"] - time_s) < 0.2 for one in view["vehicles"]
            ):
                pictures = page.locator("#pictures")
                x = (time_s - view["window_s"][0]) / 40 * pictures.bounding_box()["width"]
                pictures.click(position={"x": x, "y": 50})
                settled(page)
                assert page.inner_text("#what") == "Added: choose its class"
                press(page, KEYS[label])
        shown = page.inner_text("#what")
        if own:
            view = press(page, "Enter" if shown.startswith(own) else KEYS[own])
        else:
            view = press(page, "Enter" if shown.startswith("Nothing was counted") else "x")
    return view


def test_a_corrected_count_outlives_a_kill_and_moves_the_report_to_the_truth(
    page, road, wayside, tmp_path
):
    audit, asked = tmp_path / "audit.csv", []
    page.on("request", lambda request: asked.append(request.url))

    def estimates():
        ran = wayside("report", road.table, "--audit", audit, "--json")
        assert ran.status == 0, ran.err
        return json.loads(ran.out)["sites"][0]["estimates"]

    with serving(road.table, road.sound, "-o", audit) as first:
        opened(page, first)
        press(page, "x")
        view = correct(page, press(page, "u"), road.truth, 240)
        saved = audit.read_text()
    page.keyboard.press("Enter")
    assert "not saved" in page.inner_text("#problem:visible")
    partly = estimates()

    with serving(road.table, road.sound, "-o", audit) as second:
        assert opened(page, second) == view
        assert audit.read_text() == saved
        correct(page, view, road.truth, np.inf)
    rows = [row for row in read_rows(audit) if row["label"] != "background"]
    assert [row["label"] for row in rows] == [label for *_, label in road.truth]
    assert [float(row["time_s"]) for row in rows] == pytest.approx(
        [time_s for time_s, *_ in road.truth], abs=0.1
    )
    assert {row["watched"] for row in rows} == {"0.0..300.0"}
    # The count says 2 heavy and 27 light.
    assert estimates() == {
        "heavy": {"estimate": 10, "low": 10, "high": 10},
        "light": {"estimate": 20, "low": 20, "high": 20},
    }
    for label, true in (("heavy", 10), ("light", 20)):
        assert partly[label]["low"] <= true <= partly[label]["high"]
        assert partly[label]["estimate"] == pytest.approx(true, abs=2)
    assert all(url.startswith((first, second)) for url in asked)


def test_a_video_shows_its_picture_plays_its_sound_and_keeps_a_label_as_text(page, road, tmp_path):
    pictures = [np.full((48, 64, 3), 8 * second, np.uint8) for second in range(30)]
    video = write_video(tmp_path / "v.mp4", soundfile.read(road.sound, 240_000)[0], pictures)
    label = "<img src=x>"
    rows = [(time_s, way, label) for time_s, way, _ in road.truth[:3]]
    table = write_table(tmp_path / "v.csv", "time_s,direction,label", rows)
    page.set_viewport_size({"width": 360, "height": 740})
    with serving(table, video) as address:
        opened(page, address)
        assert page.inner_text("#what") == f"{label}, going right"
        page.wait_for_selector("#stills:visible")
        assert page.evaluate("document.documentElement.scrollWidth") == 360

        page.keyboard.press("Space")
        page.wait_for_selector("#playhead:visible")
        for key in ("d", "Enter", "x", "1"):  # as fast as they can be typed
            page.keyboard.press(key)
        settled(page)
    assert [(row["direction"], row["label"]) for row in read_rows(tmp_path / "v-audit.csv")] == [
        ("left", label),
        ("left", "background"),
        ("right", label),
    ]
