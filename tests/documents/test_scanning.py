import pytest
from hypothesis import given
from hypothesis import strategies as st

from propto.notes.document import Formula, Heading, Hint, Prose
from propto.notes.load import parse_document
from propto.notes.tokens import tokenize


def parts(text, kind, format="markdown"):
    return [part for part in parse_document(text, format).parts if isinstance(part, kind)]


def formulas(text, format="markdown"):
    """None stands for a formula that was given up."""
    return [
        None if formula.problem else "".join(token.text for token in formula.tokens)
        for formula in parts(text, Formula, format)
    ]


@pytest.mark.parametrize(
    ("typed", "tex"),
    [
        ("β ∝ σ⁻²", r"\beta \propto \sigma^{-2}"),
        ("xᵢⱼ − μ₀", r"x_{ij} - \mu_{0}"),
        ("β̂ + ȳ + x̄", r"\hat{\beta} + \bar{y} + \bar{x}"),
        ("Xᵀ X′", "X^{T} X'"),
        ("𝐗 𝜷 𝑦 ℝ 𝒩", r"\boldsymbol{X} \boldsymbol{\beta} y \mathbb{R} \mathcal{N}"),
        ("½\u00a0x\u200b", r"\frac{1}{2} x"),
        ("a &amp;= b % no", "a &= b"),
        (r"\begin {align*} \uncover<2->{x}", r"\begin{align} \uncover{x}"),
        ("`r df$x`", r"\inlinecode"),
    ],
)
def test_tokens(typed, tex):
    assert [x.text for x in tokenize(typed)] == [x.text for x in tokenize(tex)]


def test_tokens_know_their_place():
    assert [x[:4] for x in tokenize(r"12 \alpha")] == [
        ("1", 0, 1, False),
        ("2", 1, 2, False),
        ("\\alpha", 3, 9, True),
    ]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (r"$a$, $ b $, $$c$$, \(d\), \[e\] and $f$$g$", list("abcdefg")),
        (r"\\(a\\) and \\[b\\]", ["a", "b"]),
        ("$`a`$ and {math}`b`", ["a", "b"]),
        ("```math\na\n```\n```{math}\n:label: x\nb\n```\n:::{math}\nc\n:::", ["a", "b", "c"]),
        ("\\begin{alignat*}{2}\na&=b\n\\end{alignat*}", ["a&=b"]),
        (r"$a \text{ if $b$ is}$", [r"a\text{if$b$is}"]),
        ("> $$\n> a\n> > b\n> $$", ["a>b"]),
        ("> > $$\n> > a\n> > $$", ["a"]),
        ("1. One\n\n    Since $a$,\n\n    $$b$$", ["a", "b"]),
        ("$$\na\n\n= b\n$$", ["a=b"]),
        ("It costs $5, or $10 with $x$, US$3-$4, \\$2.", ["x"]),
        ("```r\nd$x = d$y\n```\n~~~\n$a$\n~~~\n`$b$` ``$c`$`` $d$", ["d"]),
        ("Code:\n\n    echo $a$\n\n<pre>$a$</pre><!-- $b$ --> $c$", ["c"]),
        ("```{note}\n$a$\n```\n$b$\n```{code-cell}\n$c$\n```\n::: {.proof}\n$d$\n:::", list("abd")),
        ("$a = `r d$x`$ and $b$", [r"a=\inlinecode", "b"]),
        ("---\ntitle: $a$\n---\n$b$", ["b"]),
        (r"$y \sim$ i.i.d. Poisson$(a)$, $b$", [r"y\sim\text{Poisson}(a)", "b"]),
        (r"$y \sim$ Beta($f(a)$, 2) and $b$", [r"y\sim\text{Beta}(f(a),2)", "b"]),
        ("$a = 5%$ and $b$", ["a=5", "b"]),
        ("$$a = 1\n\nThen we have\n\n$$b$$", [None, "b"]),
        ("$$a = 1\n\n$$b$$", [None, "b"]),
        ("$$\na = 1\n\nThen we have\n$$\nb\n$$", [None, "b"]),
        ("Let $a = 1 and so we get $b$ and $c$.", [None, "b", "c"]),
        (r"$\frac{a$ and $b$", [r"\frac{a", "b"]),
        (r"\[ a \[ b \]", [None, "b"]),
        (r"$x\_i^\* \\{y\\}$ $n\_obs$ $a\\{b}$", [r"x_i^*\{y\}", r"n\_obs", r"a\\{b}"]),
    ],
)
def test_markdown(text, expected):
    assert formulas(text) == expected
    assert formulas(text.replace("\n", "\r\n")) == expected
    assert formulas(text.replace("\n", "\r")) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("$a$ \\begin{document} $b$ \\end{document} $c$", ["b"]),
        ("% $a$\n50\\% $b % $\n+c$", ["b+c"]),
        (r"\verb|$a$| \begin{verbatim}$b$\end{verbatim} \iffalse $c$ \fi $d$", ["d"]),
        ("<<fit>>=\nd$x + d$y\n@\n$a = \\Sexpr{d$x}$", [r"a=\inlinecode"]),
        (r"\iffalse \ifx ab \fi $a \iff b$ \fi $c$", ["c"]),
        (r"\begin{tabular}{>{$}c<{$}} \mintinline{r}{d$x} $a$", ["a"]),
        (r"a \\[2mm] b \[c\]", ["c"]),
        (r"$\only<1>{a}\only<2>{b} \alt<2>{c}{d}$", ["bc"]),
        (r"\[a \uncover<2->{&=b\\} \onslide<3-> &=c\]", [r"a&=b\\&=c"]),
        (r"\begin{align} a \begin{align} b \end{align}", [None, "b"]),
        ("\\begin{equation} a\n\nThis is prose. \\[b\\]", [None, "b"]),
    ],
)
def test_latex(text, expected):
    assert formulas(text, "latex") == expected


@pytest.mark.parametrize(
    ("text", "format"),
    [
        ("an **odd** [design](/D/x) *matrix* $X$", "markdown"),
        (r"an \textbf{odd}~design\cite{k} \emph{matrix} $X$", "latex"),
    ],
)
def test_prose_loses_its_markup(text, format):
    assert [part.text for part in parts(text, Prose, format)] == ["an odd design matrix "]


def test_headings():
    found = parts("# A {#a}\n\nB\n---\n\n### *C*\n", Heading)
    assert [(x.text, x.level) for x in found] == [("A", 1), ("B", 2), ("C", 3)]
    found = parts(r"\section*{A \emph{b}} \begin{frame}[t]{C} \frametitle{D}", Heading, "latex")
    assert [(x.text, x.level) for x in found] == [("A b", 2), ("C", 4), ("D", 4)]


def test_hints():
    assert [x.text for x in parts("<!-- propto: a --> <!-- b --> $$x % propto: c\n$$", Hint)] == [
        "a",
        "c",
    ]
    assert [x.text for x in parts("%% propto: a\n\\begin{document}", Hint, "latex")] == ["a"]


PIECES = r"$ $$ \[ \] \( { } [ ] \begin{align} \end{align} \def\a \a #1 ``` ` <!-- % x β̂ \\ > #"


@given(
    st.lists(st.sampled_from([*PIECES.split(), " ", "\n", "\n\n"])).map("".join),
    st.sampled_from(["markdown", "latex"]),
)
def test_any_text_gives_parts_that_lie_within_it(text, format):
    for part in parse_document(text, format).parts:
        assert 0 <= part.span.start <= part.span.end <= len(text)
        for token in getattr(part, "tokens", ()):
            assert part.span.start <= token.start < token.end <= part.span.end
