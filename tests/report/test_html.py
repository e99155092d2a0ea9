import os
import re
import shutil
import subprocess
from dataclasses import replace

import pytest
from bs4 import BeautifulSoup

from propto.check.results import FileReport
from propto.report import html
from propto.report.mathml import typeset

CHROMIUM = shutil.which("chromium") or shutil.which("google-chrome")


def parsed(markup):
    return BeautifulSoup(str(markup), "html.parser")


def test_the_term_is_marked_and_the_repair_typeset(report):
    page = parsed(html.render([report]))
    assert page.select_one(".finding .term").text == "−τ"
    assert "−bτ" in page.select_one(".repair math").text
    assert [x.text for x in page.select(".step .verdict")] == ["✗ wrong", "? unchecked"]
    assert page.select_one("h3 math").text == "τ"
    assert not page.select("table")


def test_a_folder_opens_with_a_summary(report):
    page = parsed(html.render([report, FileReport("b.pdf", error="a PDF")]))
    rows = [[cell.text for cell in row.select("th, td")] for row in page.select("tbody tr")]
    assert rows == [["my notes.md", "", "", "1", "", "1", ""], ["b.pdf", "could not be used"]]


@pytest.mark.parametrize(
    "latex",
    [
        r"\text{<script>a()</script>}",
        r"\text{&#x3c;img src=x&#x3e;}",
        r"\href{javascript:a()}{x}",
        r"\style{position:fixed}{x} \class{term}{y}",
        r'\color{" onclick="a()}{x} \hspace{" onclick="a()}',
        r"\frac{<img src=x>",
    ],
)
def test_text_stays_text(report, latex):
    step = replace(report.steps[0], latex=latex, message=latex, term_in_latex=None)
    page = parsed(html.render([replace(report, path=latex, steps=(step,))]))
    assert not page.select("script, img, [href]:not([href^='#file-']), [style], [onclick], .term")
    assert page.select_one(".message").text.startswith(latex)


def test_brackets_grow_only_around_tall_content():
    brackets = parsed(typeset(r"f(x) (\frac{a}{b})^2")).select("mo")
    assert [x["stretchy"] for x in brackets] == ["false", "false", "true", "true"]


def test_bold_survives_and_names_stand_apart():
    assert parsed(typeset(r"\boldsymbol{\beta} \boldsymbol{X} \mathbb{1}")).text == "𝜷𝐗𝟙"
    assert [len(parsed(typeset(x)).select("mspace")) for x in (r"n \log x", r"\log(x)")] == [2, 0]


def test_a_value_that_code_fills_in_is_a_blank():
    assert parsed(typeset(r"n = \inlinecode")).text == "n=◻"


def test_a_finding_links_to_the_lines_that_bear_on_it(report):
    declaration = replace(report.steps[1], span=report.steps[0].related[0].span, line=2)
    page = parsed(html.render([replace(report, steps=(declaration, *report.steps))]))
    link = page.select_one(".finding a")
    assert page.select_one(link["href"]).text == link.text == "line 2"


MEASURE = """<script>
const height = (selector) => document.querySelector(selector).getBoundingClientRect().height;
const seen = [height("mfrac") > 1.5 * height("mfrac mi"), height(".step.quiet") > 0];
document.querySelector(".filter").click();
document.title = [...seen, height(".step.quiet") > 0, height(".step.finding") > 0].join();
</script>"""


@pytest.mark.skipif(CHROMIUM is None, reason="needs Chromium")
def test_a_browser_typesets_and_filters(report, tmp_path):
    page = tmp_path / "report.html"
    page.write_text(
        '<!DOCTYPE html><meta charset="utf-8">' + html.fragment(report) + MEASURE, "utf-8"
    )
    flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-sync --dump-dom"
    flags += " --disable-background-networking --disable-component-update"
    flags += " --no-sandbox" * (hasattr(os, "geteuid") and os.geteuid() == 0)
    command = [CHROMIUM, *flags.split(), f"--user-data-dir={tmp_path / 'profile'}", page.as_uri()]
    dom = subprocess.run(command, capture_output=True, check=True, timeout=120).stdout.decode()
    assert re.findall("<title>(.*)</title>", dom) == ["true,true,false,true"]
