"""Printing a page as its reader would."""

import subprocess

from tests.support.reviews import chromium


def print_to_pdf(page):
    pdf = page.with_suffix(".pdf")
    with chromium() as browser:
        tab = browser.new_page()
        tab.goto(page.resolve().as_uri())
        tab.pdf(path=pdf, prefer_css_page_size=True)
    return pdf


def pictures_of(pdf, dpi):
    """A PNG of each of its pages, in order."""
    subprocess.run(["pdftoppm", "-png", "-r", str(dpi), pdf, pdf.with_suffix("")], check=True)
    return sorted(pdf.parent.glob(f"{pdf.stem}-*.png"))
