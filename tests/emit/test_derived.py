import json
import re
from dataclasses import replace
from itertools import pairwise

import pytest

from propto.emit.derived import render
from propto.emit.lines import broken, width
from propto.emit.plain import plain
from propto.expr.build import add_all, exp, multiply_all
from propto.expr.latex import latex
from propto.expr.nodes import Domain, Symbol
from propto.families import table as f
from propto.model.model import ModelError
from propto.reading.formulas import read_expression
from propto.verify.compare import equal
from tests.derive import models as m
from tests.derive.models import MODELS, model


def test_json_has_one_entry_an_unknown():
    entries = json.loads(render(MODELS["n-mixture"][0], "json"))["conditionals"]
    assert {x["variable"]: x["family"] for x in entries} == MODELS["n-mixture"][1]
    assert all(r"\mid \cdot" in x["latex"] for x in entries)


def test_a_conjugate_model_gets_every_closed_form():
    headings = re.findall(r"(?m)^## The (\w+)", render(MODELS["exposure"][0], "markdown"))
    assert headings == ["full", "posterior", "marginal", "predictive"]


def test_assumptions_come_first():
    subject = replace(MODELS["binomial"][0], assumptions=("Beta is read as (alpha, beta).",))
    assert render(subject, "text").split("\n\n")[1] == subject.assumptions[0]


def test_propriety_is_stated_or_said_to_be_open():
    assert "n - p > 0" in render(MODELS["reference"][0], "text")
    assert "at least that the data determine μ" in " ".join(
        render(MODELS["crossed"][0], "text").split()
    )


def test_a_model_without_unknowns_is_refused():
    with pytest.raises(ModelError, match="nothing to derive"):
        render(model((m.a, f.GAMMA(m.b, m.c))), "text")


@pytest.mark.parametrize("format", ["latex", "markdown", "text"])
def test_a_hostile_name_stays_text(format):
    name = Symbol("\\input{x}$<script>\x1b[2J", Domain.POSITIVE)
    subject = model((m.count("y"), f.POISSON(name)), (name, f.GAMMA(m.a, m.b)))
    page = render(replace(subject, assumptions=(r"Read $\write18{x}$ <b>",)), format)
    markup = [r"\input{", "<script>", "<b>", r"$\write"]
    forbidden = ["\x1b", *markup * (format != "text")]
    assert not [text for text in forbidden if text in page]


def test_a_long_formula_is_broken_without_changing_its_value():
    symbols = [Symbol(f"a_{k}") for k in range(9)]
    squares = add_all((x - y) ** 2 for x, y in pairwise(symbols))
    node = multiply_all([*(1 + x**2 for x in symbols), exp(-(symbols[0] * squares) / 2)])
    lines = broken(node, 40)
    assert len(lines) > 3
    assert max(map(width, lines)) < 44 < width(latex(node))
    assert equal(read_expression(" ".join(lines), symbols), node).holds


def test_latex_reads_well_in_a_terminal():
    assert plain(r"\frac{1}{2} (\beta - b_0)^\top \Phi_n^{-1} \sum_{i=1}^n x_i") == (
        "½ (β - b₀)ᵀ Φ_n⁻¹ Σ_(i=1)^n x_i"
    )
