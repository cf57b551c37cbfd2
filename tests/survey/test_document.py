"""The report, as its reader gets it: on the terminal, on paper, on a phone and in a workbook."""

import html
import re
import shutil
import subprocess
import zipfile
from dataclasses import replace

import numpy as np
import openpyxl
import pandas as pd
import pytest

from tests.support import unavailable
from tests.support.fortnights import CHANGE, fortnight
from tests.support.reviews import chromium
from tests.support.surveys import START, node_site
from wayside import cli
from wayside.logs.site import About
from wayside.reports.survey.document import Document
from wayside.reports.survey.method import for_a_client
from wayside.reports.survey.page import survey_page
from wayside.survey import survey

NAMES = ("--direction-name", "right=To <town>", "--direction-name", "LEFT==Away")
ASKED = ("--speed-limit", "50", "--change", CHANGE, "--title", "Mill & Co", "--author", "Kari")


@pytest.fixture(scope="module")
def rows():
    rows = fortnight(1, drop_kmh=5)
    rows.loc[[0, len(rows) - 1], "time"] = START, START + pd.Timedelta("13D 23:59:59")
    return rows


@pytest.fixture(scope="module")
def table(rows, tmp_path_factory):
    path = tmp_path_factory.mktemp("document") / "lane.csv"
    rows.to_csv(path, index=False)
    return path


@pytest.fixture(scope="module")
def page(table):
    path = table.with_suffix(".html")
    assert cli.run(["report", str(table), *ASKED, *NAMES, "--place", "Oslo", "-o", str(path)]) == 0
    return path


def text_of(page):
    body = page.split("<body>")[1]
    return html.unescape(re.sub("<[^>]*>", " ", body))


def test_the_first_printed_page_has_the_answers_and_a_phone_needs_no_scrolling(rows, page):
    shutil.which("pdftotext") or unavailable("Poppler's pdftotext is not on the PATH")
    pdf = page.with_suffix(".pdf")
    with chromium() as browser:
        tab = browser.new_page(viewport={"width": 360, "height": 700})
        tab.goto(page.as_uri())
        widths = tab.evaluate(
            "[...document.images].filter(i => i.x).map(i => i.width / i.naturalWidth)"
        )
        assert tab.evaluate("document.documentElement.scrollWidth") == 360
        tab.pdf(path=pdf, prefer_css_page_size=True)
    assert 0.75 < min(widths) <= max(widths) < 1  # so their lettering can be read
    assert b"(A4)" in subprocess.check_output(["pdfinfo", pdf])
    printed = subprocess.check_output(["pdftotext", "-raw", pdf, "-"], encoding="utf-8")
    first, *rest = (" ".join(text.split()) for text in printed.split("\f"))
    for said in (
        "Mill & Co Oslo · Prepared by Kari",
        f"{len(rows) / 14:,.0f} vehicles a day",
        f"{(rows.speed_kmh > 50).mean():.0%} of vehicles were over the limit of 50 km/h",
        "The 85th percentile fell",
        *("The average week.", "The average weekday.", "The speeds of"),
    ):
        assert said in first
    assert "Before and after The first day" in rest[0][:50]
    assert "more than 4 seconds behind" in " ".join(rest)


def test_no_client_reads_left_and_right(wayside, table, page, tmp_path):
    assert wayside("report", table, "-o", tmp_path / "plain.html").status == 0
    named, plain = (text_of(one.read_text("utf-8")) for one in (page, tmp_path / "plain.html"))
    assert ("To <town>" in named, "Direction A" in named, "Direction A" in plain) == (1, 0, 1)
    assert not re.search(r"\b(left|right)\b|--[a-z]", named + plain)


def test_a_note_keeps_its_facts_and_loses_its_advice():
    notes = ["Nothing of 'left' came after 1.5 days. Give --hours 7-19 if so. It may be a fault."]
    assert for_a_client(notes) == "Nothing of Direction B came after 1.5 days. It may be a fault."


def test_the_workbooks_charts_draw_on_its_own_figures(wayside, rows, table, tmp_path):
    assert wayside("report", table, *ASKED, *NAMES, "-o", tmp_path / "s.xlsx").status == 0
    book = openpyxl.load_workbook(tmp_path / "s.xlsx")
    assert (book.sheetnames[0], book.active["A1"].value) == ("Overview", "Mill & Co")
    assert not any(cell.data_type == "f" for sheet in book for row in sheet for cell in row)
    sums = []
    with zipfile.ZipFile(tmp_path / "s.xlsx") as parts:
        for number in (1, 2, 3):
            chart = parts.read(f"xl/charts/chart{number}.xml").decode()
            ranges = re.findall(r"<c:val><c:numRef><c:f>'?(.*?)'?!(.*?)</c:f>", chart)
            sums.append(sum(cell.value for name, at in ranges for (cell,) in book[name][at]))
    working = (rows.time.dt.day_of_week < 5).sum()
    assert sums == pytest.approx([len(rows) / 2, working / 10, 1])
    assert any("free flow" in note for _, note in book["Notes"].values)


def test_a_nodes_log_names_the_document_and_its_doubts_come_first():
    about = About(1, "demonstration", title="Mill Lane", place="Oslo", author="Kari")
    site = replace(node_site(np.arange(1, 7200, 60), [0, 1]), about=about)
    first = text_of(survey_page(Document(survey([site]), author="Ola")).html())
    first = " ".join(first.split()).split("vehicles counted")[0]
    assert first.startswith("Mill Lane Oslo · Prepared by Ola")
    assert ("One microphone" in first, "demonstration model" in first) == (True, True)


def test_a_heavy_share_says_when_many_vehicles_had_no_class(wayside, rows, tmp_path):
    labels = ["heavy", "light", "light", "light", *[""] * 6]
    rows[:10].assign(label=labels).to_csv(tmp_path / "few.csv", index=False)
    said = wayside("report", tmp_path / "few.csv").out
    assert "25% of the 4 vehicles with a class were counted as heavy." in said


def test_sites_are_set_side_by_side(wayside, rows, table):
    other = table.with_name("track.csv")
    rows[::2].assign(speed_kmh=rows.speed_kmh + 20).to_csv(other, index=False)
    said = wayside("report", table, other).out
    assert f"The busiest was lane, with {len(rows) / 14:,.0f} a day" in said
    assert "the fastest was track" in said


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (("--speed-limit", "0"), "such as 50"),
        (("--speed-limit", "nan"), "such as 50"),
        (("--change", "2023-05-13"), "no site was counted both before"),
        (("--direction-name", "north"), "right=To town"),
        (("--direction-name", "rigth=North"), "Did you mean 'right'?"),
        (("--direction-name", "right=Up", "--direction-name", "left=Up"), "one name"),
    ],
)
def test_an_option_that_fits_nothing_is_refused(wayside, table, arguments, said):
    ran = wayside("report", table, *arguments)
    assert (ran.status, said in ran.err) == (2, True), ran.err
