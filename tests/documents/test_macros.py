import json

import pytest

from propto.notes.document import Formula, UnreadableError
from propto.notes.load import load_document, parse_document
from propto.notes.packages import package, usual
from propto.notes.tokens import tokenize


def formulas(document):
    return [part for part in document.parts if isinstance(part, Formula)]


def last(document):
    return [token.text for token in formulas(document)[-1].tokens]


def spelt(latex):
    return [token.text for token in tokenize(latex)]


@pytest.mark.parametrize("format", ["latex", "markdown"])
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (r"\newcommand{\a}[2]{#2^#1} $\a{x}y$", "y^x"),
        (r"\newcommand*\a[2][n]{#2_#1} $\a x \a[k]{y}$", "x_n y_k"),
        (r"\def\a{x} \providecommand{\a}{y} \providecommand{\b}{z} $\a\b$", "xz"),
        (r"\def\a#1,#2.{#2-#1} $\a xy,z.$", "z-xy"),
        (r"\def\E[#1]{E(#1)} $\E[a[b]]$", "E(a[b])"),
        (r"\let\old\exp \renewcommand{\exp}[1]{\old(#1)} $\exp{x}$", r"\exp(x)"),
        (r"\DeclareMathOperator*{\V}{Var} $\V$", r"\operatorname{Var}"),
        (r"\DeclarePairedDelimiter\p{(}{)} $\p*{x}\p[\big]{y}$", r"\left(x\right)\left(y\right)"),
        (r"\DeclarePairedDelimiterX\c[2]{[}{]}{#1\delimsize|#2} $\c{a}{b}$", r"\left[a|b\right]"),
        (r"\NewDocumentCommand\a{o m}{\IfNoValueTF{#1}{#2}{#2_#1}} $\a{x}\a[i]{y}$", "x y_i"),
        (r"\bmdefine\a{\beta} $\a$", r"\boldsymbol{\beta}"),
        (r"$\def\a{x}$ $\newcommand{\b}{y} \a\b$", "xy"),
        (r"\def\be{\begin{equation}} \def\ee{\end{equation}} \be x \ee", "x"),
        (r"\newcommand{\eq}[1]{\begin{align*}#1\end{align*}} \eq{x = 1}", "x=1"),
        (r"\newenvironment{eqs}{\[}{\]} \begin{eqs} x \end{eqs}", "x"),
        (r"\newcommand{\s}{\ensuremath{\sigma}} The \s is", r"{\sigma}"),
        (r"$\pdv[2]{f}{x}$", r"\frac{\partial^{2} f}{\partial x^{2}}"),
        (r"$\pdv{f}{x}{y}$", r"\frac{\partial^2 f}{\partial x \partial y}"),
        (r"$\dv{x} f$", r"\frac{\mathrm{d}}{\mathrm{d} x} f"),
        (r"\usepackage{bm, physics} $\vb*{x}\qty(y)$", r"\mathbf{x}(y)"),
        (r"\newcommand{\a}{\frac{1} $x$", "x"),
        (r"\def\b{\mbox{\boldmath$\beta$}} $\b = 1$", r"\mbox{\boldmath$\beta$} = 1"),
        (r"\def\N{\ifmmode N\else$N$\fi} $x \sim \N(0,1)$", r"x \sim N(0,1)"),
        (r"\newcommand\E[1][]{\ifthenelse{\equal{#1}{}}{E}{E_#1}} $\E x\E[q]$", "Ex E_q"),
        (r"\newcommand\E[1][]{\ifx\relax#1\relax E\else E_#1\fi} $\E x\E[q]$", "Ex E_q"),
        (r"\def\E#1{\if\relax\detokenize{#1}\relax E\else F\fi} $\E{}\E{q}$", "EF"),
        (r"\def\E#1{\ifstrempty{#1}{E}{F}} $\E{}\E{q} \iffalse\ifx ab\fi c\fi$", "EF"),
        (r"\def\indep{\mathpalette\draw{\perp}} $a \indep b$", r"a \perp b"),
        (r"\def\b{\[} \def\e{\]} \def\B{\b} \def\E{\e} \B x \E", "x"),
        (r"\def\d#1{$$#1$$} \d{x = 1}", "x=1"),
        (r"\newenvironment{eqs}{\small\align}{\endalign} \begin{eqs} x \end{eqs}", "x"),
        (r"\NewEnviron{eqs}{\[\BODY\]} \begin{eqs} x \end{eqs}", "x"),
        (r"\def\b{\mbox{\boldmath$\beta$}} where \b is", r"\mbox{\boldmath$\beta$}"),
        (r"\providecommand{\R}{r} $\R$", "r"),
    ],
)
def test_expansion(text, expected, format):
    assert last(parse_document(text, format)) == spelt(expected)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (r"\def\sol#1{{\bf Solution.} #1} \sol{Let $a$ and \[b\] so $c$}", "abc"),
        (r"\uncover<2->{$a$ and $b$} \only<1>{$c$} \invisible<1>{$d$}", "abcd"),
        (r"\def\point#1{$\bullet$ #1} \point{$a$ and $b$}", "ab"),
        (r"\def\hide#1{} \hide{$a$ and \[b\]} \sout{$c$} $d$", "d"),
    ],
)
def test_a_macro_around_text_shows_or_hides_its_formulas(text, expected):
    found = formulas(parse_document(text, "latex"))
    assert [[x.text for x in formula.tokens] for formula in found] == [[x] for x in expected]


@pytest.mark.parametrize("name", [*usual(), *package("physics")])
def test_each_package_macro_expands(name):
    (formula,) = formulas(parse_document(rf"\usepackage{{physics}} ${name}{{a}}{{b}}{{c}}{{e}} d$"))
    assert not {name, "#", "#1", "#2"} & {token.text for token in formula.tokens}
    assert formula.tokens[-1].text == "d"


def test_only_an_argument_used_once_keeps_its_place():
    text = r"\def\a#1#2{#1+#2#2} $\a xy$"
    (formula,) = formulas(parse_document(text))
    places = [(text[x.start : x.end], x.from_macro) for x in formula.tokens]
    assert places == [("x", False), *[(r"\a xy", True)] * 3]


@pytest.mark.parametrize(
    ("body", "problem"),
    [(r"\a", "itself"), (r"x\a{\a}", "itself"), (r"\b", "expands to"), (r"\b\b", "expands to")],
)
def test_a_recursive_macro_costs_one_formula(body, problem):
    first, second = formulas(parse_document(rf"\def\b{{\a}} \def\a{{{body}}} $\a$ $x$"))
    assert problem in first.problem
    assert second.tokens


@pytest.fixture
def project(tmp_path):
    (tmp_path / "course" / ".git").mkdir(parents=True)

    def write(files):
        for name, text in files.items():
            path = tmp_path / "course" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return path

    return write


DEFINITION = r"\newcommand{\a}{x}"
MAIN = r"\documentclass{book} \def\a{x} \include{parts/one} \def\a{y}"


@pytest.mark.parametrize(
    "files",
    [
        {"m.tex": DEFINITION + "\n% \\def\\a{y}", "n.tex": r"\input{m} $\a$"},
        {"m.tex": r"\input{m}\input n " + DEFINITION, "n.tex": r"\input{m} $\a$"},
        {"p/m.tex": DEFINITION, "n.tex": r"\import{p/}{m} $\a$"},
        {"m.sty": DEFINITION, "n.tex": r"\usepackage[o]{amsmath,m} $\a$"},
        {"m.cls": DEFINITION, "n.tex": r"\documentclass{m} $\a$"},
        {"main.tex": MAIN, "parts/one.tex": r"$\a$"},
        {"m.tex": DEFINITION, "p/n.tex": "% !TEX root = ../m.tex\n$\\a$"},
        {"m.tex": DEFINITION, "p/n.tex": r"\documentclass[../m]{subfiles} $\a$"},
        {"m.Rmd": DEFINITION, "n.Rmd": "```{r, child='m.Rmd'}\n```\n$\\a$"},
        {"m.md": DEFINITION, "n.md": "```{include} m.md\n```\n$\\a$"},
        {"n.md": "---\ntitle: x\nmacros:\n  a: x\n---\n$\\a$"},
        {"index.Rmd": DEFINITION, "n.Rmd": r"$\a$"},
        {"_m.qmd": f"$${DEFINITION}$$", "p/n.qmd": r"{{< include /_m.qmd >}} $\a$"},
        {"_includes/m.html": DEFINITION, "p/n.md": r"{% include m.html %} $\a$"},
        {"m.tex": DEFINITION, "_quarto.yml": "include-in-header: [m.tex]", "p/n.qmd": r"$\a$"},
        {"myst.yml": "project:\n  math:\n    '\\a': {macro: x}", "n.md": r"$\a$"},
        {"n.md": f"---\nheader-includes:\n  - {DEFINITION}\n---\n$\\a$"},
        {"n.md": "---\nmacros:\n  a: x\n---\n$\\a$"},
        {"n.md": "---\nmacros:\n  a: ['#1', 1, x]\n---\n$\\a$"},
    ],
)
def test_macros_come_from_where_tools_keep_them(project, files):
    assert last(load_document(project(files))) == ["x"]


def test_no_file_outside_the_project_is_read(project, tmp_path):
    outside = tmp_path / "outside.tex"
    outside.write_text(DEFINITION)
    (tmp_path / "course" / "link.tex").symlink_to(outside)
    for name in ("../outside", outside, "link"):
        assert last(load_document(project({"n.tex": rf"\input{{{name}}} $\a$"}))) == [r"\a"]
    assert last(parse_document(rf"\input{{{outside}}} $\a$", "latex")) == [r"\a"]


def test_inputs_have_a_deepest_level(project):
    path = project({f"{k}.tex": rf"\input{{{k + 1}}}" for k in range(30, -1, -1)})
    with pytest.raises(UnreadableError, match="more than 16 deep"):
        load_document(path)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "latin-1"])
def test_encodings(project, encoding):
    text = "Café\r\n$a\u00a0× b²$"
    document = load_document(project({"My notes.MD": text.encode(encoding)}))
    assert document.text == text
    assert last(document) == spelt(r"a \times b^{2}")


def test_notebook_positions_count_within_cells(project):
    cells = [("markdown", ["$$\\def\\a{x}\n", "$$ $b"]), ("code", "$c$"), ("markdown", "\n $\\a$")]
    text = json.dumps({"cells": [{"cell_type": kind, "source": s} for kind, s in cells]})
    document = load_document(project({"n.ipynb": text}))
    assert last(document) == ["x"]
    assert document.locate(formulas(document)[-1].span.start) == (2, 2, 3)


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("n.pdf", b"%PDF", "transcript"),
        ("n.JPG", b"", "transcript"),
        ("n.docx", b"PK", "transcript"),
        ("n.md", bytes(range(256)), "binary"),
        ("n.md", b"x" * 5_000_001, "limit of 5 MB"),
        ("n.ipynb", b'{"cells": [{"cell', "not valid JSON"),
        ("n.ipynb", b"[" * 100_000, "not valid JSON"),
        ("n.ipynb", b"[]", "no list of cells"),
        ("n.ipynb", b'{"cells": [{"cell_type": "markdown", "source": 1}]}', "cell 1"),
    ],
    ids=lambda value: "data" if isinstance(value, bytes) else value,
)
def test_unusable_files_say_why(project, name, data, message):
    with pytest.raises(UnreadableError, match=message):
        load_document(project({name: data}))
