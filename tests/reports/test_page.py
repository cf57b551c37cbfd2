import base64
import re
from xml.etree import ElementTree

from wayside.reports import charts
from wayside.reports.page import Page

ODD = ["<script>alert(1)</script>", '"><img src=x>', "$\\frac$", "_lorry", "\x1b[31m", "トラック"]


def odd_page():
    page = Page(ODD[0], ODD[1])
    page.verdict(ODD[0], ODD[4])
    page.figures([(ODD[1], ODD[0])])
    page.table(ODD, [ODD])
    drawn, axes = charts.figure()
    for name in ODD:
        axes.plot([0, 1], label=charts.label(name))
    axes.legend()
    page.chart(drawn, ODD[1])
    return page.html()


def test_odd_names_stay_text_in_the_page():
    html = odd_page()
    assert "<script" not in html
    assert "<img src=x" not in html
    assert "\x1b" not in html
    assert "&lt;script&gt;" in html
    assert "トラック" in html


def test_odd_names_stay_text_in_a_chart():
    svg = base64.b64decode(re.search(r'base64,([^"]+)"', odd_page())[1])
    texts = {text.strip() for text in ElementTree.fromstring(svg).itertext()}
    assert {ODD[0], ODD[2], "_lorry", "\\x1b[31m", "トラック"} <= texts


def test_the_same_page_gives_the_same_bytes():
    assert odd_page() == odd_page()
